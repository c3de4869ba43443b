"""How a model did on sales that it had not seen, as `train` stores it in the bundle."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Importance:
    """What the model loses without one column, or without a set that stand in for one another."""

    name: str
    label: str
    columns: tuple[str, ...]
    permutation: float  # the rise in held-out error when the columns are shuffled
    spread: float  # its standard deviation over the shuffles
    gain: float  # the share of all split gain


@dataclass(frozen=True)
class Evaluation:
    """Every number is finite or None: the manifest is strict JSON."""

    measure: str  # "RMSLE", "RMSE" or "error rate"
    error: float | None
    baseline: float | None
    importance: tuple[Importance, ...] = ()
