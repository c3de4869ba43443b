"""The past sales most like each lot, which is how the trade justifies a price."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from hammerprice.answers.results import Answers, Record, id_array, text_array
from hammerprice.arrays import Integers
from hammerprice.errors import InvalidOption
from hammerprice.lots import read_id
from hammerprice.model import Model, Rows
from hammerprice.parts.history import Neighbours
from hammerprice.questions import ComparablesQuestion


@dataclass(frozen=True)
class Comparables(Answers):
    neighbours: Neighbours

    def _records(self) -> list[Record]:
        schema, history = self.model.schema, self.model.history
        rows, places = np.nonzero(self.neighbours.sales >= 0)
        chosen = self.neighbours.sales[rows, places]
        found = (history.ids[chosen], history.targets[chosen], self.neighbours.similarity[rows, places])
        sales: list[Record] = [
            {
                "id": read_id(id_.decode()),
                "date": None,
                "price": price,
                "similarity": share,
                "differences": {},
            }
            for id_, price, share in zip(*(part.tolist() for part in found), strict=True)
        ]
        theirs, ours = history.cells[chosen], self.prepared.completed.cells[rows]
        shown = (theirs != ours) & ~(np.isnan(theirs) & np.isnan(ours))
        date = None if schema.date_column is None else schema.position(schema.date_column)
        if date is not None:
            shown[:, date] = True
        for sale, at, cell in zip(
            *(part.tolist() for part in (*shown.nonzero(), theirs[shown])), strict=True
        ):
            column = schema.columns[at]
            if at == date:
                sales[sale]["date"] = column.show(cell)
            else:
                sales[sale]["differences"][column.name] = column.show(cell)
        records: list[Record] = [{"id": None, "comparables": []} for _ in range(len(self.prepared.lots))]
        for row, record in zip(rows.tolist(), sales, strict=True):
            records[row]["comparables"].append(record)
        return records

    def _columns(self) -> tuple[Integers, Mapping[str, Any]]:
        found = [record["comparables"] for record in self._records()]
        sales = [sale for each in found for sale in each]
        differences = [
            "; ".join(
                f"{name}={'' if value is None else value}" for name, value in sale["differences"].items()
            )
            for sale in sales
        ]
        return np.repeat(np.arange(len(found)), [len(each) for each in found]), {
            "sale_id": id_array([sale["id"] for sale in sales]),
            "date": text_array([sale["date"] for sale in sales]),
            **{
                name: np.array([sale[name] for sale in sales], np.float64) for name in ("price", "similarity")
            },
            "differences": text_array(differences),
        }


def find_comparables(model: Model, rows: Rows, question: ComparablesQuestion) -> Comparables:
    if not model.history.has_sales:
        raise InvalidOption("This model holds no past sales. Train it with keep_sales = true in the recipe.")
    prepared = model.prepare(rows, question)
    leaves = model.ensemble.leaves(prepared.matrix)
    grouped = model.schema.group_column is not None
    neighbours = model.history.nearest(prepared.completed.cells, leaves, question.k, grouped=grouped)
    return Comparables(model, prepared, neighbours)
