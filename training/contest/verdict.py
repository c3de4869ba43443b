"""Whether a search's winner beats the default, on sales that were set aside before it began."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from hammerprice.errors import UnfitData
from training.contest.heats import Heat, prepare_heats, served_opinions, weights_from
from training.contest.workers import Workers
from training.judging.chance import BEYOND_CHANCE, resampled_errors
from training.judging.metrics import error_of, measure_of
from training.judging.splits import Split, make_splits, split_at
from training.learners import LINEUPS, learner_name
from training.recipe import Recipe
from training.sales import Sales

FEWEST_SALES = 50


@dataclass(frozen=True)
class Verdict:
    measure: str
    sales: int
    winner: float  # errors
    default: float
    uncertainty: float  # the standard error of their difference
    is_default: bool  # nothing that the search tried did better in its own heats
    looks: int  # how many winners these sales have judged

    @property
    def sentence(self) -> str:
        untouched = f"{self.sales:,} sales that the search never touched"
        if self.is_default:
            return (
                f"The search found nothing better than the default, whose {self.measure} is "
                f"{_figure(self.default)} on {untouched}. Keep the default."
            )
        gain = self.default - self.winner
        if abs(gain) <= BEYOND_CHANCE * self.uncertainty:
            outcome = "Chance could explain that, so tuning has not been shown to help."
        else:
            outcome = (
                "The winner beats the default." if gain > 0 else "The winner is worse. Keep the default."
            )
        again = f" These sales have now judged {self.looks} winners, and each look flatters a little more."
        return (
            f"On {untouched}, the winner's {self.measure} is {_figure(self.winner)} and the default's is "
            f"{_figure(self.default)}: a gap of {_figure(abs(gain), 2)} ± {_figure(self.uncertainty, 2)}. "
            f"{outcome}{again * (self.looks > 1)}"
        )


def _figure(value: float, digits: int = 4) -> str:
    return np.format_float_positional(value, digits, fractional=False, trim="-")


def set_aside(sales: Sales) -> Split:
    """The search gets only the training side. The other is the last two backtests, or else one fold."""
    if len(sales) < FEWEST_SALES:
        raise UnfitData(f"{len(sales)} sales are too few to tune on. Give at least {FEWEST_SALES}.")
    splits = make_splits(sales)
    if sales.days is None or not splits[0].in_time:
        return splits[-1]
    return split_at(sales.days, int(splits[-2:][0].test[0]), len(sales))


def judge(
    sales: Sales, aside: Split, winner: Recipe, heats: Sequence[Heat], workers: Workers, looks: int
) -> Verdict:
    """Both are fitted on the search's sales, and blended by weights from its `heats`."""
    default = sales.recipe.model_copy(update={"learner": learner_name(sales)})
    (final,) = prepare_heats(sales, [aside], workers)
    scores = []
    for recipe in [default] if winner == default else [winner, default]:
        lineup = LINEUPS[recipe.learner or ""]
        weighing = heats if lineup.weights is None and len(lineup.names) > 1 else []
        opinions, *earlier = workers.run(
            partial(served_opinions, each, recipe) for each in [final, *weighing]
        )
        scores.append(opinions @ weights_from(lineup, earlier, heats))
    target, days = sales.schema.target, None if sales.days is None else sales.days[aside.test]
    resampled = resampled_errors(target, np.array(scores), final.actual, days)
    return Verdict(
        measure_of(target),
        len(aside.test),
        error_of(target, scores[0], final.actual),
        error_of(target, scores[-1], final.actual),
        float(np.std(resampled[0] - resampled[-1])),
        winner == default,
        looks,
    )
