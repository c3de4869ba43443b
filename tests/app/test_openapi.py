"""The OpenAPI document is true to the service."""

import subprocess
import sys
from pathlib import Path

import pytest

from app import shapes
from app.replies import STATUSES
from app.settings import Settings

DOCS = Path(__file__).parents[2] / "docs"
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


@pytest.fixture(scope="module")
def document(service):
    return service.http.get("/openapi.json").json()


def test_a_row_is_described_by_the_models_own_columns(document, model):
    assert list(document["components"]["schemas"]["Row"]["properties"]) == [*model.schema.names, "SalesID"]


def test_every_example_works_as_it_stands(service, document):
    tried = 0
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            query = {each["name"]: each["example"] for each in operation["parameters"] if "example" in each}
            bodies = operation.get("requestBody", {}).get("content", {})
            requests = (
                [{"json": bodies["application/json"]["example"]}, {"content": bodies["text/csv"]["example"]}]
                if bodies
                else [{}]
            )
            for request in requests:
                service.http.request(
                    method, path.format(column="state"), params=query, **request
                ).raise_for_status()
                tried += 1
    assert tried == 16


@pytest.mark.parametrize(
    ("path", "shape"),
    [
        ("/predict?on_error=keep&quantile=0.2&echo=true", shapes.Predictions),
        ("/explain?on_error=keep&top=2", shapes.Explanations),
        ("/comparables?on_error=keep", shapes.Comparisons),
    ],
)
def test_answers_to_an_untidy_file_have_the_shape_described(service, path, shape):
    body = "A title\nYearMade,state,colour\n2001,Texsa,red\nold,Ohio,blue\n"
    answer = shape.model_validate_json(service.http.post(path, content=body).content, strict=True)
    assert answer.skipped
    assert isinstance(answer.results[1], shapes.BadRow)


def test_schemathesis_finds_no_failure_and_no_answer_off_its_schema(service, tmp_path):
    command = [
        sys.executable,
        "-m",
        "schemathesis.cli",
        "run",
        f"{service.url}/openapi.json",
        "--checks",
        CHECKS,
    ]
    options = [
        "--phases",
        "examples,fuzzing",
        "--max-examples",
        "15",
        "--seed",
        "0",
        "--suppress-health-check",
        "all",
    ]
    done = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Tested: 12" in done.stdout


def test_the_manual_names_every_setting_and_error():
    manual = "".join((DOCS / page).read_text("utf-8") for page in ("api.md", "deployment.md"))
    names = [*(name.upper() for name in Settings.model_fields), *(error.__name__ for error in STATUSES)]
    assert [name for name in names if f"`{name}`" not in manual] == ["DEMO_MODELS"]  # which --or-demo sets
