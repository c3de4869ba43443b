"""Why a lot fetches what it does: contributions that lead from the typical price to its own."""

import math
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
    worth: Floats  # (rows,): the amount that one unit of contribution stands for

    def document(self) -> Record:
        return {"model": self.model.identity, "method": self.question.method, "results": self.records()}

    def amounts(self) -> dict[str, Floats]:
        """Each entry's amount in every row, by the entry's name."""
        names = (column.name for column in self.model.entries.columns)
        return dict(zip(names, np.ascontiguousarray(self.contributions.T * self.worth), strict=True))

    def _records(self) -> list[Record]:
        entries, target, prepared = self.model.entries, self.model.schema.target, self.prepared
        columns, is_log, top = entries.columns, target.link == "log", self.question.top
        parts = (
            self.prediction,
            self.worth,
            self.contributions,
            np.argsort(-np.abs(self.contributions), axis=1, kind="stable"),
            entries.cells(prepared.completed.cells, prepared.matrix),
        )
        records = []
        for row, (prediction, worth, shares, order, cells) in enumerate(
            zip(*(p.tolist() for p in parts), strict=True)
        ):
            values = self._values(row, cells)
            lines = [(columns[at].name, columns[at].label, values[at], shares[at]) for at in order[:top]]
            if len(lines) < len(order):
                lines.append((REST, REST_LABEL, None, sum(shares[at] for at in order[top:])))
            reasons = [
                (columns[at].label, values[at], shares[at] * worth)
                for at in order[:REASONS_IN_SUMMARY]
                if abs(shares[at]) > max(LEAST_REASON * abs(shares[order[0]]), 1e-12)
            ]
            contributions = [
                {
                    "feature": name,
                    "label": label,
                    "value": value,
                    "contribution": share,
                    "factor": math.exp(share) if is_log else None,
                    "amount": share * worth,
                }
                for name, label, value, share in lines
            ]
            sentence = summary(target, prediction, self.base, reasons)
            records.append(
                {
                    "prediction": prediction,
                    "base": self.base,
                    "summary": sentence,
                    "contributions": contributions,
                }
            )
        return records

    def _values(self, row: int, cells: list[float]) -> list[Value]:
        entries = self.model.entries
        values = [column.show(cell) for column, cell in zip(entries.columns, cells, strict=True)]
        for column, label in self.prepared.lots.unseen.get(row, {}).items():
            for entry in np.flatnonzero(entries.sources == column):
                values[entry] = label
        return values

    def _columns(self) -> tuple[Integers, Mapping[str, Any]]:
        records = self._records()
        lines = [line for record in records for line in record["contributions"]]
        rows = np.repeat(np.arange(len(records)), [len(record["contributions"]) for record in records])
        return rows, {
            "prediction": self.prediction[rows],
            "base": np.full(len(rows), self.base),
            **{name: text_array([line[name] for line in lines]) for name in ("feature", "label", "value")},
            **{
                name: np.array([line[name] for line in lines], np.float64)
                for name in ("contribution", "factor", "amount")
                if name != "factor" or self.model.schema.target.link == "log"
            },
            "summary": text_array([record["summary"] for record in records]).take(rows),
        }


def explain(model: Model, rows: Rows, question: ExplainQuestion) -> Explanations:
    prepared = model.prepare(rows, question)
    ensemble, target = model.ensemble, model.schema.target
    attribute = ensemble.shapley_values if question.method == "shapley" else ensemble.path_contributions
    contributions = model.entries.fold(attribute(prepared.matrix))
    score = ensemble.score(prepared.matrix).score
    base = float(target.from_score(np.array(ensemble.base)))
    worth = np.ones(len(score))
    if target.link == "log":
        # The logarithmic mean of prediction and base, (p - b) / (ln p - ln b), which is b where they meet.
        rise = score - ensemble.base
        worth = base * np.divide(np.expm1(rise), rise, out=worth, where=rise != 0)
    return Explanations(model, prepared, question, target.from_score(score), base, contributions, worth)
