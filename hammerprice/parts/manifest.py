"""Everything about a model that is not an array."""

from dataclasses import dataclass
from typing import Any

from hammerprice.parts.census import Tally
from hammerprice.parts.evaluation import Evaluation
from hammerprice.parts.features import Feature
from hammerprice.schema import Schema, Value


@dataclass(frozen=True)
class Provenance:
    """How a model came to be."""

    learner: str
    recipe: dict[str, Any]
    data_digest: str
    libraries: dict[str, str]
    trained_at: str  # ISO 8601, UTC
    simulated: bool = False


@dataclass(frozen=True)
class Manifest:
    provenance: Provenance
    evaluation: Evaluation
    sales: int
    example: dict[str, Value]
    schema: Schema
    features: tuple[Feature, ...]
    census: tuple[Tally, ...]  # one for each of the schema's columns

    @property
    def sale_days(self) -> tuple[float, float] | None:
        """The days of the first and last training sales."""
        if self.schema.date_column is None:
            return None
        tally = self.census[self.schema.position(self.schema.date_column)]
        return None if tally.least is None or tally.most is None else (tally.least, tally.most)
