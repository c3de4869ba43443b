"""A bundle of every released format must open and answer as it did. Never rewrite the folders here.

Each holds a model of 200 simulated sales, some rows, and the answers that its own release gave for them.
"""

import json
from pathlib import Path

import pytest

from hammerprice.answers.answering import answer
from hammerprice.answers.dependence import partial_dependence
from hammerprice.answers.descriptions import describe_importance, describe_schema
from hammerprice.bundle import FORMAT
from hammerprice.questions import ComparablesQuestion, CurveQuestion, ExplainQuestion, PriceQuestion
from hammerprice.registry import Registry

BUNDLES = Path(__file__).parent / "bundles"


def answers_of(model, rows):
    questions = {
        "predict": PriceQuestion(quantile=[0.25]),
        "path": ExplainQuestion(top=5),
        "shapley": ExplainQuestion(method="shapley", top=5),
        "comparables": ComparablesQuestion(k=2),
    }
    documents = {name: answer(model, rows, question).document() for name, question in questions.items()}
    documents["pdp"] = partial_dependence(
        model, None, CurveQuestion(feature=["YearMade"], points=8)
    ).document()
    return json.loads(
        json.dumps(documents | {"schema": describe_schema(model), "importance": describe_importance(model)})
    )


def facts(document, path=""):
    """Every value by its path, but for sentences, whose wording is free to improve."""
    if not isinstance(document, dict | list):
        return {} if path.endswith(("message", "summary")) else {path: document}
    parts = document.items() if isinstance(document, dict) else enumerate(document)
    return {place: value for key, part in parts for place, value in facts(part, f"{path}/{key}").items()}


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_released_bundle_gives_the_answers_that_it_gave(number):
    folder = BUNDLES / f"format-{number}"
    kept = json.loads((folder / "answers.json").read_text())
    expected, found = facts(kept["answers"]), facts(answers_of(Registry(folder).load(), kept["rows"]))
    for place, value in expected.items():
        assert found[place] == (pytest.approx(value, rel=1e-9) if isinstance(value, float) else value), place
