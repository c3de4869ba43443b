"""The caller's own rows, handed back beside their prices."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from hammerprice.answers.predictions import Predictions
from hammerprice.answers.results import Record
from hammerprice.errors import InvalidOption
from hammerprice.model import Rows
from hammerprice.schema import Value
from hammerprice.tables.table import Table
from hammerprice.values import name_key

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True)
class Echoed(Predictions):
    rows: Rows

    def records(self) -> list[Record]:
        return [each | {"given": given} for each, given in zip(super().records(), self._given(), strict=True)]

    def table(self) -> "pa.Table":
        if not isinstance(self.rows, Table):
            raise InvalidOption("A table can echo only the columns of a file. Send one, or ask for JSON.")
        return after_own_columns(self.rows, added_columns(super().table()))

    def _given(self) -> list[dict[str, Value]]:
        """Each row's cells that are not blank, as they were read. Sent again, they get the same answer."""
        schema, lots = self.model.schema, self.prepared.lots
        given: list[dict[str, Value]] = [{} for _ in range(len(lots))]
        for column, cells in zip(schema.columns, lots.cells.T, strict=True):
            rows = np.flatnonzero(~np.isnan(cells))
            for row, cell in zip(rows.tolist(), cells[rows].tolist(), strict=True):
                given[row][column.name] = column.show(cell)
        for row, labels in lots.unseen.items():
            given[row].update((schema.names[at], label) for at, label in labels.items())
        return given


def added_columns(answer: "pa.Table") -> dict[str, "pa.Array"]:
    """What an answer adds to a file that holds its own ids. `line` comes last."""
    added = {name: answer[name] for name in answer.column_names if name not in ("row", "line", "id")}
    return added | ({"line": answer["line"]} if "line" in answer.column_names else {})


def after_own_columns(table: Table, added: dict[str, "pa.Array"]) -> "pa.Table":
    """The file's own columns as it wrote them, then the added ones."""
    import pyarrow as pa

    from hammerprice.tables.arrow import arrow_array

    own = {_clear_of(added, table, name): arrow_array(raw) for name, raw in table.columns.items()}
    return pa.table(own | added)


def _clear_of(added: Iterable[str], table: Table, name: str) -> str:
    """A column of the file steps aside for an added one of the same name: `low` becomes `input_low`."""
    taken, free = set(map(name_key, added)), name
    while name_key(free) in taken or (free != name and table.find(free)):
        free = f"input_{free}"
    return free
