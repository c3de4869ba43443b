"""From any question about rows to its answer."""

from hammerprice.answers.comparables import find_comparables
from hammerprice.answers.echo import Echoed
from hammerprice.answers.explanations import explain
from hammerprice.answers.predictions import predict
from hammerprice.answers.results import Answers
from hammerprice.model import Model, Rows
from hammerprice.questions import ComparablesQuestion, ExplainQuestion, PriceQuestion, RowQuestion


def answer(model: Model, rows: Rows, question: RowQuestion) -> Answers:
    match question:
        case PriceQuestion(echo=True):
            return Echoed(**vars(predict(model, rows, question)), rows=rows)
        case PriceQuestion():
            return predict(model, rows, question)
        case ExplainQuestion():
            return explain(model, rows, question)
        case ComparablesQuestion():
            return find_comparables(model, rows, question)
    raise TypeError(f"Nothing answers a {type(question).__name__}.")
