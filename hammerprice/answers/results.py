"""One result for each row, in the two shapes that callers take: JSON records and a table."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from hammerprice.arrays import Integers
from hammerprice.errors import Problem
from hammerprice.model import Model, Prepared

if TYPE_CHECKING:
    import pyarrow as pa

Record = dict[str, Any]


def problem_record(problem: Problem) -> Record:
    line = {} if problem.line is None else {"line": problem.line}
    return {"row": problem.row, **line, "column": problem.column, "message": problem.message}


@dataclass(frozen=True)
class Answers(ABC):
    model: Model
    prepared: Prepared

    @abstractmethod
    def _records(self) -> list[Record]:
        """Each row's own fields, in a new dictionary that starts with an `id` still to be set."""

    @abstractmethod
    def _columns(self) -> tuple[Integers, Mapping[str, Any]]:
        """For each line of the table, the row that it belongs to; and the table's own columns."""

    def document(self) -> Record:
        return {"model": self.model.identity, "results": self.records()}

    def records(self) -> list[Record]:
        lots, doubts = self.prepared.lots, self.prepared.doubts
        records = self._records()
        for row, (id_, record) in enumerate(zip(lots.ids, records, strict=True)):
            record["id"] = id_
            record["assumed"] = doubts.assumed.get(row, {})
            record["warnings"] = doubts.warnings.get(row, [])
        for row, problems in self._problems().items():
            records[row] = {"id": lots.ids[row], "errors": [problem_record(each) for each in problems]}
        if lots.lines is not None:
            for record, line in zip(records, lots.lines.tolist(), strict=True):
                record["line"] = line
        return records

    def table(self) -> "pa.Table":
        """`row`, `line` (for a file) and `id`, the answer's own columns, then the row's notes as text.

        A bad row keeps one line, empty but for its place and `error`.
        """
        import pyarrow as pa

        lots, doubts, problems = self.prepared.lots, self.prepared.doubts, self._problems()
        rows, own = self._columns()
        assumed = {
            row: "; ".join(f"{k}={v}" for k, v in each.items()) for row, each in doubts.assumed.items()
        }
        warned = {row: " ".join(w["message"] for w in each) for row, each in doubts.warnings.items()}
        errors = {
            row: " ".join(f"{p.column}: {p.message}" if p.column else p.message for p in each)
            for row, each in problems.items()
        }
        notes = {"assumed": self._texts(assumed).take(rows), "warnings": self._texts(warned).take(rows)}
        answer = pa.table({**own, **notes})
        if problems:
            bad = np.isin(rows, list(problems))
            kept = np.flatnonzero(~bad | (np.diff(rows, prepend=-1) > 0))
            answer, rows = answer.take(pa.array(kept, mask=bad[kept])), rows[kept]
        place = {"row": rows} | ({} if lots.lines is None else {"line": lots.lines[rows]})
        columns = dict(zip(answer.column_names, answer.columns, strict=True))
        ids = id_array(list(lots.ids)).take(rows)
        return pa.table({**place, "id": ids, **columns, "error": self._texts(errors).take(rows)})

    def _texts(self, by_row: Mapping[int, str]) -> "pa.Array":
        import pyarrow as pa

        return pa.array(map(by_row.get, range(len(self.prepared.lots))), pa.string())

    def _problems(self) -> dict[int, list[Problem]]:
        by_row: dict[int, list[Problem]] = {}
        for problem in self.prepared.lots.problems:
            by_row.setdefault(problem.row or 0, []).append(problem)
        return by_row


def id_array(ids: list[Any]) -> "pa.Array":
    """Whole numbers where all are, and otherwise text."""
    import pyarrow as pa

    if {type(each) for each in ids} <= {int, type(None)}:
        return pa.array(ids, pa.int64())
    return text_array(ids)


def text_array(values: list[Any]) -> "pa.Array":
    import pyarrow as pa

    return pa.array([None if each is None else str(each) for each in values], pa.string())
