"""How a model did on sales that it had not seen, as `train` stores it in the bundle.

Errors are on the score's scale: under the log link, 0.1 is about 10%. Every number is finite or None,
since the manifest is strict JSON.
"""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Accuracy:
    """How well one set of sales was priced."""

    label: str  # which set: "All", a group, a month such as "2011-06", a backtest's period, a grade
    sales: int
    error: float
    baseline: float  # the error of always answering the training sales' median
    bias: float  # the mean of predicted minus actual
    tree_std: float  # its mean
    median_miss: float | None  # as a share of the actual value; None unless all of those are above zero
    coverage_80: float | None  # the share of sales inside the 80% interval; None where there is no interval
    coverage_90: float | None
    interval_score: float | None  # of the 90% interval: its width, plus 20 times any miss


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
    measure: str  # "RMSLE", "RMSE" or "error rate"
    error: float | None  # None for a model that was never judged
    baseline: float | None
    importance: tuple[Importance, ...] = ()  # largest first
    method: str = ""  # a sentence on which sales were held out
    overall: Accuracy | None = None  # the sales that `error` speaks of; the `by_` slices divide them
    folds: tuple[Accuracy, ...] = ()
    by_group: tuple[Accuracy, ...] = ()
    by_month: tuple[Accuracy, ...] = ()
    by_confidence: tuple[Accuracy, ...] = ()
    weights: dict[str, float] = field(default_factory=dict)  # each learner's share of the blend
    out_of_bag: float | None = None  # only for a plain forest that no target statistic leaks into
