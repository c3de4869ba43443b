"""Why a lot fetches what it does: contributions that lead from the typical price to its own."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from hammerprice.answers.results import Answers, Record, text_array
from hammerprice.arrays import Floats, Integers
from hammerprice.model import Model, Rows
from hammerprice.questions import ExplainQuestion
from hammerprice.schema import Value
from hammerprice.wording import summary

REST, REST_LABEL = "(other)", "Everything else"
REASONS_IN_SUMMARY = 3
LEAST_REASON = 0.05  # of the largest contribution


@dataclass(frozen=True)
class Explanations(Answers):
    question: ExplainQuestion
    prediction: Floats
    base: float
    contributions: Floats  # (rows, entries), on the score's scale
    order: Integers  # (rows, entries): largest contribution first
    cells: Floats  # (rows, entries): what each entry stood at
    worth: Floats  # (rows,): the amount that one unit of contribution stands for

    def document(self) -> Record:
        return {"model": self.model.identity, "method": self.question.method, "results": self.records()}

    def amounts(self) -> dict[str, Floats]:
        """Each entry's amount in every row, by the entry's name."""
        amounts = np.ascontiguousarray(self.contributions.T * self.worth)
        return dict(zip(self.model.entries.names, amounts, strict=True))

    def _records(self) -> list[Record]:
        names, labels = self._names
        order, shares = self._lines()
        factors = np.exp(shares) if self.model.schema.target.link == "log" else np.full(shares.shape, None)
        parts = (self.prediction, self.worth, order, shares, factors, self.cells)
        records = []
        for row, (prediction, worth, entries, own, times, cells) in enumerate(
            zip(*(p.tolist() for p in parts), strict=True)
        ):
            values = self._values(row, entries, cells)
            contributions = [
                {
                    "feature": names[entry],
                    "label": labels[entry],
                    "value": value,
                    "contribution": share,
                    "factor": factor,
                    "amount": share * worth,
                }
                for entry, value, share, factor in zip(entries, values, own, times, strict=True)
            ]
            sentence = self._summary(row, cells)
            records.append(
                {
                    "id": None,
                    "prediction": prediction,
                    "base": self.base,
                    "summary": sentence,
                    "contributions": contributions,
                }
            )
        return records

    def _columns(self) -> tuple[Integers, Mapping[str, Any]]:
        (names, labels), (order, shares) = self._names, self._lines()
        rows = np.arange(len(order)).repeat(order.shape[1])
        factor = {"factor": np.exp(shares.ravel())} if self.model.schema.target.link == "log" else {}
        summaries = [self._summary(row, cells) for row, cells in enumerate(self.cells.tolist())]
        return rows, {
            "prediction": self.prediction[rows],
            "base": np.full(len(rows), self.base),
            "feature": text_array(names).take(order.ravel()),
            "label": text_array(labels).take(order.ravel()),
            "value": self._value_texts(order),
            "contribution": shares.ravel(),
            **factor,
            "amount": (shares * self.worth[:, None]).ravel(),
            "summary": text_array(summaries).take(rows),
        }

    @property
    def _names(self) -> tuple[list[str], list[str]]:
        """Each entry's name and label, and last those of the rest."""
        return [*self.model.entries.names, REST], [*self.model.entries.labels, REST_LABEL]

    def _lines(self) -> tuple[Integers, Floats]:
        """(rows, lines): each line's entry and contribution, largest first. The rest is one entry more."""
        order, top = self.order, self.question.top
        shares = self.contributions[np.arange(len(order))[:, None], order]
        if top is None or top >= order.shape[1]:
            return order, shares
        order, shares[:, top] = order[:, : top + 1].copy(), shares[:, top:].cumsum(axis=1)[:, -1]
        order[:, top] = self.order.shape[1]
        return order, shares[:, : top + 1].copy()

    def _values(self, row: int, entries: list[int], cells: list[float]) -> list[Value]:
        columns, unseen = self.model.entries.columns, self._unseen(row)
        return [
            None if at == len(columns) else unseen.get(at) or columns[at].show(cells[at]) for at in entries
        ]

    def _unseen(self, row: int) -> dict[int, str]:
        """The row's unseen labels, by entry."""
        labels, sources = self.prepared.lots.unseen.get(row), self.model.entries.sources
        return {at: labels[own] for at, own in enumerate(sources.tolist()) if own in labels} if labels else {}

    def _value_texts(self, order: Integers) -> Any:
        """What `_values` gives, for all lines at once: each distinct cell of an entry is shown once."""
        values: list[Value] = [None]
        places = np.zeros((len(order), len(self.model.entries.columns) + 1), np.int64)
        for at, column in enumerate(self.model.entries.columns):
            distinct, inverse = np.unique(self.cells[:, at], return_inverse=True)
            places[:, at] = len(values) + inverse
            values += map(column.show, distinct.tolist())
        for row in self.prepared.lots.unseen:
            for at, label in self._unseen(row).items():
                places[row, at] = len(values)
                values.append(label)
        return text_array(values).take(np.take_along_axis(places, order, axis=1).ravel())

    def _summary(self, row: int, cells: list[float]) -> str:
        entries = self.order[row, :REASONS_IN_SUMMARY].tolist()
        shares, worth = [self.contributions.item(row, at) for at in entries], self.worth.item(row)
        reasons = [
            (self.model.entries.labels[at], value, share * worth)
            for at, value, share in zip(entries, self._values(row, entries, cells), shares, strict=True)
            if abs(share) > max(LEAST_REASON * abs(shares[0]), 1e-12)
        ]
        return summary(self.model.schema.target, self.prediction.item(row), self.base, reasons)


def explain(model: Model, rows: Rows, question: ExplainQuestion) -> Explanations:
    prepared = model.prepare(rows, question)
    ensemble, target = model.ensemble, model.schema.target
    attribute = ensemble.shapley_values if question.method == "shapley" else ensemble.path_contributions
    contributions = model.entries.fold(attribute(prepared.matrix))
    score = ensemble.score(prepared.matrix).score
    base = float(target.from_score(np.array(ensemble.base)))
    prediction, worth = target.from_score(score), np.ones(len(score))
    if target.link == "log":
        # The logarithmic mean of prediction and base, (p - b) / (ln p - ln b), which is b where they meet.
        rise = score - ensemble.base
        worth = base * np.divide(np.expm1(rise), rise, out=worth, where=rise != 0)
    elif (stopped := prediction != score).any():  # at zero, so the contributions shrink to lead there
        contributions[stopped] *= base / (base - score[stopped, None])
    order = (-np.abs(contributions)).argsort(axis=1, kind="stable")
    cells = model.entries.cells(prepared.completed.cells, prepared.matrix)
    return Explanations(model, prepared, question, prediction, base, contributions, order, cells, worth)
