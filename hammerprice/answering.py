"""From any question about rows to its answer."""

from hammerprice.answers import Answers
from hammerprice.comparables import find_comparables
from hammerprice.echo import Echoed
from hammerprice.explanations import explain
from hammerprice.model import Model, Rows
from hammerprice.predictions import predict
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
