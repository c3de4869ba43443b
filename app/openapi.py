"""The OpenAPI document, written for one model: its own columns, and examples that work."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from importlib.metadata import version

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from app import shapes
from app.access import PROBES
from app.queries import Choice, LabelSearch, Options
from app.replies import CSV, JSON, PARQUET, PROBLEM, STATUSES
from hammerprice.answers.descriptions import LABELS_LISTED
from hammerprice.answers.results import Record
from hammerprice.model import Model
from hammerprice.questions import (
    ComparablesQuestion,
    CurveQuestion,
    ExplainQuestion,
    PriceQuestion,
    RowQuestion,
)
from hammerprice.schema import Column

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
SCHEMAS = "#/components/schemas/"
FILE = {"schema": {"type": "string", "format": "binary"}}
ABOUT = (
    "What will this lot fetch, how sure is that, why, and what would change it. The body is the rows and "
    "nothing else; options go in the query. Leave out what you do not know: null and a missing key are blank."
)


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    name: str
    summary: str
    answer: type[BaseModel] | None  # None for plain text
    options: type[BaseModel] | None = None  # None where no model is asked


OPERATIONS = (
    Operation("post", "/predict", "predict", "What each lot will fetch", shapes.Predictions, PriceQuestion),
    Operation("post", "/explain", "explain", "Why it fetches that", shapes.Explanations, ExplainQuestion),
    Operation("get", "/pdp", "pdp", "A column's effect over recent sales", shapes.Dependence, CurveQuestion),
    Operation("post", "/pdp", "what_if", "A column's effect on your rows", shapes.Dependence, CurveQuestion),
    Operation(
        "post", "/comparables", "comparables", "Similar sales", shapes.Comparisons, ComparablesQuestion
    ),
    Operation("get", "/importance", "importance", "What the model leans on", shapes.Importances, Options),
    Operation("get", "/schema", "schema", "The columns that the model accepts", shapes.Schema, Options),
    Operation("get", "/schema/{column}", "labels", "Search a column's labels", shapes.Labels, LabelSearch),
    Operation("get", "/models", "models", "Every model, its versions and their errors", shapes.Models),
    Operation("get", "/health", "health", "Whether the process answers", shapes.Status),
    Operation("get", "/ready", "ready", "Whether a model is loaded", shapes.Status),
    Operation("get", "/metrics", "metrics", "Prometheus metrics", None),
)


def describe_api(model: Model, names: Sequence[str]) -> Record:
    """`names` are all the models served."""
    answers: list[type[BaseModel]] = [shapes.Problem, *(each.answer for each in OPERATIONS if each.answer)]
    _, schemas = models_json_schema(
        [(each, "validation") for each in answers], ref_template=SCHEMAS + "{model}"
    )
    paths: dict[str, Record] = {}
    for operation in OPERATIONS:
        paths.setdefault(operation.path, {})[operation.method] = _operation(operation, model, names)
    simulated = " **This model learned from simulated sales.**" if model.manifest.provenance.simulated else ""
    return {
        "openapi": "3.1.0",
        "info": {
            "title": f"Hammerprice: {model.name}",
            "version": version("hammerprice"),
            "description": ABOUT + simulated,
        },
        "paths": paths,
        "components": {
            "schemas": {"Row": _row(model), **schemas["$defs"]},
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(operation: Operation, model: Model, names: Sequence[str]) -> Record:
    described: Record = {
        "operationId": operation.name,
        "summary": operation.summary,
        "parameters": list(_parameters(operation, model, names)),
        "responses": _responses(operation),
    }
    if operation.path not in PROBES:
        described["security"] = [{"key": []}, {}]  # a key is needed only where keys are set
    if operation.method == "post":
        described["requestBody"] = _body(model)
    return described


def _parameters(operation: Operation, model: Model, names: Sequence[str]) -> Iterator[Record]:
    if operation.options is None:
        return
    schema = model.schema
    if "{column}" in operation.path:
        categories = [column.name for column in schema.columns if column.kind == "category"]
        choices = {"type": "string", "enum": categories or schema.names}
        yield {"name": "column", "in": "path", "required": True, "schema": choices}
    own = operation.options.model_json_schema()
    for name, field in (own["properties"] | Choice.model_json_schema()["properties"]).items():
        parameter = _parameter(name, field, required=name in own.get("required", ()))
        if name == "feature":
            parameter["schema"]["items"] = {"type": "string", "enum": schema.names}
            parameter["example"] = [_curve_example(model)]
        if name == "model" and len(names) > 1:
            parameter |= {
                "required": True,
                "schema": {"type": "string", "enum": names},
                "example": model.name,
            }
        yield parameter


def _parameter(name: str, field: Record, *, required: bool) -> Record:
    """In a query, an option is not set to null: it is left out."""
    schema = field["anyOf"][0] if "anyOf" in field else field
    schema = {key: value for key, value in schema.items() if key not in ("title", "description")}
    return {
        "name": name,
        "in": "query",
        "required": required,
        "description": field["description"],
        "schema": schema,
    }


def _curve_example(model: Model) -> str:
    numbers = [name for name in model.manifest.example if model.schema[name].kind == "number"]
    return (*numbers, *model.schema.names)[0]


def _responses(operation: Operation) -> Record:
    content = {JSON: _reference(operation.answer.__name__)} if operation.answer else {"text/plain": {}}
    if operation.options and issubclass(operation.options, RowQuestion):
        content |= {CSV: {"schema": {"type": "string"}}, PARQUET: FILE}
    responses: Record = {"200": {"description": "The answer.", "content": content}}
    failures = {503} if operation.path in PROBES else set(STATUSES.values())
    for status in sorted(failures - (set() if operation.method == "post" else {400, 408, 415})):
        responses[str(status)] = {
            "description": HTTPStatus(status).phrase,
            "content": {PROBLEM: _reference("Problem")},
        }
    return responses


def _reference(name: str) -> Record:
    return {"schema": {"$ref": SCHEMAS + name}}


def _body(model: Model) -> Record:
    example, row = model.manifest.example, {"$ref": SCHEMAS + "Row"}
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows([example, example.values()])
    return {
        "required": True,
        "description": "One row, a list of rows, or a file. Any may be compressed with gzip.",
        "content": {
            JSON: {"schema": {"anyOf": [row, {"type": "array", "items": row}]}, "example": example},
            CSV: {"schema": {"type": "string"}, "example": text.getvalue()},
            PARQUET: FILE,
            XLSX: FILE,
        },
    }


def _row(model: Model) -> Record:
    schema = model.schema
    properties = {column.name: _column(column) for column in schema.columns}
    if schema.id_column is not None:
        properties[schema.id_column] = {
            "type": ["string", "number", "null"],
            "description": "Echoed as `id`.",
        }
    return {"type": "object", "description": "One lot.", "minProperties": 1, "properties": properties}


def _column(column: Column) -> Record:
    if column.kind == "date":
        return {"title": column.label, "type": ["string", "null"], "format": "date"}
    if column.kind == "number":
        return {"title": column.label, "type": ["number", "string", "null"]}
    # Examples and not an enum: a label that no sale had is answered too, with a warning.
    labels = column.labels[:LABELS_LISTED]
    return {"title": column.label, "type": ["string", "number", "boolean", "null"], "examples": labels}
