"""Price every row of a file into another file, a chunk at a time."""

from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa

from hammerprice.answers.echo import added_columns, after_own_columns
from hammerprice.answers.explanations import explain
from hammerprice.answers.predictions import Predictions, predict
from hammerprice.arrays import Mask
from hammerprice.ensemble.threads import thread_count
from hammerprice.errors import PROBLEMS_SHOWN, InvalidOption, Problem, UnreadableFile
from hammerprice.model import Model
from hammerprice.questions import ExplainQuestion, PriceQuestion
from hammerprice.schema import Column
from hammerprice.tables.arrow import arrow_array
from hammerprice.tables.lookup import Lookup
from hammerprice.tables.reading import read_chunks
from hammerprice.tables.table import SkippedLine, Table

Chunk = TypeVar("Chunk")


@dataclass
class Totals:
    """What the chunks so far came to. Only the first few problems and skipped lines are kept."""

    rows: int = 0
    bad_rows: int = 0
    warned_rows: int = 0
    skipped_lines: int = 0
    expected_total: float = 0.0
    problems: list[Problem] = field(default_factory=list)
    skipped: list[SkippedLine] = field(default_factory=list)

    def add(self, table: Table, predictions: Predictions) -> None:
        problems = predictions.prepared.lots.problems
        bad = {problem.row or 0 for problem in problems}
        for problem in problems[: PROBLEMS_SHOWN - len(self.problems)]:
            row = self.rows + (problem.row or 0)
            self.problems.append(Problem(row, problem.column, problem.message, problem.line))
        self.skipped += table.skipped[: PROBLEMS_SHOWN - len(self.skipped)]
        self.rows += len(table)
        self.bad_rows += len(bad)
        self.warned_rows += len(predictions.prepared.doubts.warnings.keys() - bad)
        self.skipped_lines += len(table.skipped)
        self.expected_total += float(np.delete(predictions.mean, list(bad)).sum())


@dataclass(frozen=True)
class Scorer:
    model: Model
    question: PriceQuestion
    explanation: ExplainQuestion | None = None  # adds `base`, and each column's amount
    submission: bool = False  # only the id and the prediction, as Kaggle takes them
    lookup: Path | None = None
    totals: Totals = field(default_factory=Totals)

    def tables(self, source: Path, progress: Callable[[float], None] | None = None) -> Iterator[pa.Table]:
        """One line for each row of the file, in its order."""
        chunks = read_chunks(source, expected=self.model.schema.known_names, progress=progress)
        with closing(chunks), closing(_ahead(chunks)) as coming:
            yield from _ahead(self._priced(source, coming))

    def _priced(self, source: Path, chunks: Iterator[Table]) -> Iterator[pa.Table]:
        lookup = None
        for table in chunks:
            if self.lookup:
                lookup = lookup or Lookup.read(self.lookup, table)
            filled = lookup.fill(table, self._columns())[0] if lookup else table
            predictions = predict(self.model, self._without_ids(filled), self.question)
            self.totals.add(table, predictions)
            yield self._submission(table, predictions) if self.submission else self._full(table, predictions)
        if not self.totals.rows:
            raise UnreadableFile(f"{source}: There are no rows below the header.")

    def _without_ids(self, table: Table) -> Table:
        """They are copied with the file's own columns, so reading them would be work for nothing."""
        ids = table.find(self.model.schema.id_column or "")
        return replace(table, columns={name: raw for name, raw in table.columns.items() if name != ids})

    def _columns(self) -> list[Column]:
        day_first, decimal = self.question.day_first, self.question.decimal
        return [column.read_as(day_first, decimal) for column in self.model.schema.columns]

    def _full(self, table: Table, predictions: Predictions) -> pa.Table:
        added = added_columns(predictions.table())
        if self.explanation:
            explained = explain(self.model, predictions.prepared.lots, self.explanation)
            amounts = {f"amount_{name}": amount for name, amount in explained.amounts().items()}
            amounts = {"base": np.full(len(table), explained.base), **amounts}
            added |= {name: pa.array(amount, mask=_bad(predictions)) for name, amount in amounts.items()}
        return after_own_columns(table, added)

    def _submission(self, table: Table, predictions: Predictions) -> pa.Table:
        schema = self.model.schema
        if schema.id_column is None:
            raise InvalidOption(
                "A submission needs an id column, and the model has none. Train it with --id."
            )
        if (ids := table.find(schema.id_column)) is None:
            raise InvalidOption(f"A submission needs the id column {schema.id_column!r}. Add it to the file.")
        target, answer = schema.target.column, predictions.prediction
        if schema.target.is_yes_no:
            answer = np.array(target.labels)[(answer > 0.5).astype(int)]
        answers = pa.array(answer, mask=_bad(predictions))
        return pa.table({schema.id_column: arrow_array(table.columns[ids]), target.name: answers})


def _ahead(items: Iterator[Chunk]) -> Generator[Chunk]:
    """Make the next item while this one is used. Reading, pricing and writing all release the GIL."""
    if thread_count() == 1:
        yield from items
        return
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


def _bad(predictions: Predictions) -> Mask:
    lots = predictions.prepared.lots
    return np.isin(np.arange(len(lots)), [problem.row or 0 for problem in lots.problems])
