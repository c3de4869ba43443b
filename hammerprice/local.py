"""A model opened from the registry, answering in this process."""

from pathlib import Path
from typing import Any, Literal

import orjson
import pandas as pd
import pyarrow as pa

from hammerprice.answers.answering import answer
from hammerprice.answers.dependence import partial_dependence
from hammerprice.answers.descriptions import describe_importance, describe_schema, search_labels
from hammerprice.model import Model, Rows
from hammerprice.notebook import Appraiser
from hammerprice.questions import CurveQuestion, RowQuestion
from hammerprice.registry import Registry
from hammerprice.tables.table import FEW_ROWS, Table, records_of


class LocalModel(Appraiser):
    def __init__(self, model: Model) -> None:
        self.model = model

    def __repr__(self) -> str:
        return f"<Hammerprice model {self.model.name}, version {self.model.version}>"

    def _answer(self, frame: pd.DataFrame, question: RowQuestion) -> pa.Table:
        return answer(self.model, _rows(frame), question).table()

    def _curve(self, frame: pd.DataFrame | None, question: CurveQuestion) -> dict[str, Any]:
        rows = None if frame is None else _rows(frame)
        return partial_dependence(self.model, rows, question).document()

    def _describe(self, route: Literal["schema", "importance"]) -> dict[str, Any]:
        describe = describe_schema if route == "schema" else describe_importance
        # Through JSON: the caller gets a copy of its own, with the very types that a Client gives.
        return dict(orjson.loads(orjson.dumps(describe(self.model))))

    def _search(self, column: str, text: str, limit: int) -> dict[str, Any]:
        return search_labels(self.model, column, text, limit)


def _rows(frame: pd.DataFrame) -> Rows:
    return records_of(frame) if 0 < len(frame) <= FEW_ROWS else Table.from_frame(frame)


def load(
    model: str | None = None, *, version: int | None = None, models: Path | str | None = None
) -> LocalModel:
    """Open a model's live version, or the one given. The name may be left out when there is only one.

    `models` is the registry: by default HAMMERPRICE_MODELS, or else the folder `models`.
    """
    return LocalModel(Registry(models).load(model, version))
