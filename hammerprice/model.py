"""A trained model: its parts, and the way that a row takes through them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from hammerprice.arrays import Cells, Floats, Matrix
from hammerprice.ensemble import Ensemble
from hammerprice.lots import LotReader, Lots
from hammerprice.parts.census import take_census
from hammerprice.parts.completion import Completed, Completion
from hammerprice.parts.doubts import Doubts, Inspector
from hammerprice.parts.entries import Entries
from hammerprice.parts.evaluation import Evaluation
from hammerprice.parts.example import example_row
from hammerprice.parts.features import Features
from hammerprice.parts.grids import Surveyor
from hammerprice.parts.history import INDEXED_TREES, History
from hammerprice.parts.intervals import Calibration
from hammerprice.parts.manifest import Manifest, Provenance
from hammerprice.questions import Question, RowQuestion
from hammerprice.schema import Schema, Value
from hammerprice.tables.table import Table

Rows = Sequence[object] | Table | Lots  # records as JSON gives them, a file's table, or rows already read
INDEXING_ROWS = 50_000


@dataclass(frozen=True)
class Prepared:
    """Lots, ready for the ensemble."""

    lots: Lots
    completed: Completed
    matrix: Matrix
    doubts: Doubts


@dataclass(frozen=True, eq=False)
class Model:
    manifest: Manifest
    completion: Completion
    features: Features
    ensemble: Ensemble
    calibration: Calibration | None  # None where there is no interval: a yes/no target, an imported forest
    history: History
    name: str = "unpublished"
    version: int = 0
    _readers: dict[object, LotReader] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def assemble(
        cls,
        *,
        provenance: Provenance,
        evaluation: Evaluation,
        completion: Completion,
        features: Features,
        ensemble: Ensemble,
        calibration: Calibration | None,
        cells: Cells,
        targets: Floats | None,
        ids: list[Value] | None,
    ) -> "Model":
        """`cells` are the training sales as given, oldest first. Without `targets`, none of them is kept."""
        schema = completion.schema
        if targets is None:
            history = History.without_sales(schema, cells)
        else:
            parts = np.split(cells, range(INDEXING_ROWS, len(cells), INDEXING_ROWS))
            matrices = (features.derive(completion.complete(part).cells) for part in parts)
            leaves = np.concatenate(
                [ensemble.leaves(matrix)[:, :INDEXED_TREES].copy() for matrix in matrices]
            )
            history = History.of_sales(schema, cells, targets, ids, leaves)
        census = take_census(schema, cells)
        example = example_row(schema, cells, census, real=targets is not None)
        manifest = Manifest(provenance, evaluation, len(cells), example, schema, features.definitions, census)
        return cls(manifest, completion, features, ensemble, calibration, history)

    @property
    def schema(self) -> Schema:
        return self.manifest.schema

    @cached_property
    def identity(self) -> dict[str, object]:
        """How every answer names the model that gave it."""
        marked = {"simulated": True} if self.manifest.provenance.simulated else {}
        return {"name": self.name, "version": self.version, **marked}

    @cached_property
    def entries(self) -> Entries:
        return Entries.of(self.schema, self.features.definitions)

    @cached_property
    def surveyor(self) -> Surveyor:
        return Surveyor(self.schema, self.history)

    @cached_property
    def _inspector(self) -> Inspector:
        return Inspector(self.manifest, self.completion)

    def read(self, rows: Rows, question: Question) -> Lots:
        """Raises InvalidRows for a bad value, unless the question keeps bad rows."""
        if isinstance(rows, Lots):
            lots = rows
        else:
            options = (question.day_first, question.decimal)
            if options not in self._readers:
                tallies = zip(self.schema.columns, self.manifest.census, strict=True)
                whole = {column.name for column, tally in tallies if column.kind == "number" and tally.whole}
                self._readers[options] = LotReader(
                    self.schema, day_first=options[0], decimal=options[1], whole=whole
                )
            lots = self._readers[options].read(rows)
        keeps = lots.problems and isinstance(question, RowQuestion) and question.on_error == "keep"
        return lots if keeps else lots.checked()

    def prepare(self, rows: Rows, question: Question) -> Prepared:
        lots = self.read(rows, question)
        completed = self.completion.complete(lots.cells, self.completion.recognise(lots))
        matrix = self.features.derive(completed.cells)
        return Prepared(lots, completed, matrix, self._inspector.inspect(lots, completed))
