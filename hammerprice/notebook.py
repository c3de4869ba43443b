"""A model in a notebook: DataFrames in and out. A loaded model and a `Client` share these methods."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

import numpy as np
import pandas as pd

from hammerprice.questions import (
    ComparablesQuestion,
    CurveQuestion,
    ExplainQuestion,
    PriceQuestion,
    RowQuestion,
)
from hammerprice.values import DecimalMark

if TYPE_CHECKING:
    import pyarrow as pa

Lot = Mapping[str, object]
Frame = pd.DataFrame | pd.Series | Lot | Sequence[Lot]


class ReadingOptions(TypedDict, total=False):
    day_first: bool | None
    decimal: DecimalMark | None


class RowOptions(ReadingOptions, total=False):
    on_error: Literal["fail", "keep"]


class Appraiser(ABC):
    """Results carry the index of the frame given."""

    @abstractmethod
    def _answer(self, frame: pd.DataFrame, question: RowQuestion) -> "pa.Table":
        """The answer's table, whose `row` is a position in the frame."""

    @abstractmethod
    def _curve(self, frame: pd.DataFrame | None, question: CurveQuestion) -> dict[str, Any]: ...

    @abstractmethod
    def _describe(self, route: Literal["schema", "importance"]) -> dict[str, Any]: ...

    @abstractmethod
    def _search(self, column: str, text: str, limit: int) -> dict[str, Any]: ...

    def predict(
        self,
        rows: Frame,
        *,
        level: float = 0.9,
        quantiles: Sequence[float] = (),
        **options: Unpack[RowOptions],
    ) -> pd.DataFrame:
        """One line a lot: prediction, low, high, tree_std, confidence, mean, assumed and warnings."""
        return self._ask(rows, PriceQuestion.ask(level=level, quantile=quantiles, **options))

    def explain(
        self,
        rows: Frame,
        *,
        method: Literal["path", "shapley"] = "path",
        top: int | None = None,
        **options: Unpack[RowOptions],
    ) -> pd.DataFrame:
        """One line for each contribution of each lot, largest first."""
        return self._ask(rows, ExplainQuestion.ask(method=method, top=top, **options))

    def comparables(self, rows: Frame, *, k: int = 10, **options: Unpack[RowOptions]) -> pd.DataFrame:
        """One line for each of the k past sales most like each lot, nearest first."""
        return self._ask(rows, ComparablesQuestion.ask(k=k, **options))

    def pdp(
        self,
        feature: str | Sequence[str],
        rows: Frame | None = None,
        *,
        grid: Sequence[object] = (),
        grid2: Sequence[object] = (),
        points: int | None = None,
        ice: int = 0,
        centre: bool = False,
        where: Mapping[str, object] | None = None,
        **options: Unpack[ReadingOptions],
    ) -> pd.DataFrame:
        """One line for each grid point: average, low, high, support and any single-row curves."""
        conditions = [
            f"{column}:{_text(value)}"
            for column, allowed in (where or {}).items()
            for value in (allowed if isinstance(allowed, list | tuple | set) else [allowed])
        ]
        question = CurveQuestion.ask(
            feature=[feature] if isinstance(feature, str) else feature,
            grid=[_text(value) for value in grid],
            grid2=[_text(value) for value in grid2],
            **{"points": points, "ice": ice, "centre": centre, "where": conditions, **options},
        )
        return _curve_frame(self._curve(None if rows is None else _frame(rows), question))

    def importance(self) -> pd.DataFrame:
        """What the model leans on: permutation importance with its spread, beside split gain."""
        return pd.DataFrame(self._describe("importance")["importance"])

    def schema(self) -> dict[str, Any]:
        """The columns that the model accepts, with an example row."""
        return self._describe("schema")

    def labels(self, column: str, text: str = "", *, limit: int = 20) -> pd.DataFrame:
        """A column's labels that hold the text, with their counts and group."""
        return pd.DataFrame(self._search(column, text, limit)["labels"], columns=["label", "count", "group"])

    def _ask(self, rows: Frame, question: RowQuestion) -> pd.DataFrame:
        frame = _frame(rows)
        table = self._answer(frame, question)
        unwanted = ("row", "line", "error") if question.on_error == "fail" else ("row", "line")
        wanted = table.select([name for name in table.column_names if name not in unwanted])
        answer: pd.DataFrame = wanted.to_pandas(use_threads=False)
        answer.index = frame.index[table["row"].to_numpy()]
        return answer


def _frame(rows: Frame) -> pd.DataFrame:
    if isinstance(rows, pd.DataFrame):
        return rows
    if isinstance(rows, pd.Series):
        return rows.to_frame().T
    return pd.DataFrame([rows] if isinstance(rows, Mapping) else list(rows), dtype=object)


def _text(value: Any) -> str:
    return "" if pd.isna(value) else str(value)


def _curve_frame(curve: dict[str, Any]) -> pd.DataFrame:
    axes = np.meshgrid(*(np.array(grid, object) for grid in curve["grid"]), indexing="ij")
    frame = pd.DataFrame(
        {name: axis.ravel().tolist() for name, axis in zip(curve["features"], axes, strict=True)}
    )
    measures = {
        "average": curve["average"],
        "low": curve["band"]["low"],
        "high": curve["band"]["high"],
        "support": curve["support"],
        **{f"ice_{number}": line for number, line in enumerate(curve["ice"], 1)},
    }
    return pd.concat([frame, pd.DataFrame({name: np.ravel(each) for name, each in measures.items()})], axis=1)
