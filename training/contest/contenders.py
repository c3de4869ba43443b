"""Who runs in `compare`. A learner is one entry here."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from training.contest import network, textbook
from training.contest.heats import Fitted, fit_served
from training.preparing.fold import Fold
from training.recipe import Recipe


@dataclass(frozen=True)
class Contender:
    """One that `train --learner` takes bears that name here too."""

    fit: Callable[[Fold, Recipe], Fitted]
    needs: str = ""  # a library that is an extra
    most_sales: int | None = None  # it learns from no more


@dataclass(frozen=True)
class Team:
    """Contenders' scores, weighed together."""

    members: tuple[str, ...]
    weights: tuple[float, ...] | None = None  # None: learned from their predictions in earlier heats


CONTENDERS: dict[str, Contender | Team] = {
    "blend": Contender(partial(fit_served, "blend")),
    "forest": Contender(partial(fit_served, "forest")),
    "extra-trees": Contender(partial(fit_served, "extra-trees")),
    "boosted": Contender(partial(fit_served, "boosted")),
    "lightgbm": Contender(partial(fit_served, "lightgbm"), needs="lightgbm"),
    "xgboost": Contender(partial(fit_served, "xgboost"), needs="xgboost"),
    "segments": Contender(textbook.fit_segments),
    "tree": Contender(textbook.fit_tree),
    "ridge": Contender(textbook.fit_ridge, most_sales=textbook.LINEAR_SALES),
    "lasso": Contender(textbook.fit_lasso, most_sales=textbook.LINEAR_SALES),
    "knn": Contender(textbook.fit_neighbours, most_sales=textbook.NEIGHBOUR_SALES),
    "svr": Contender(textbook.fit_support_vectors, most_sales=textbook.SUPPORT_SALES),
    "network": Contender(network.fit_network, needs="torch"),
    "embedded-forest": Contender(network.fit_embedded_forest, needs="torch"),
    "network+forest": Team(("network", "forest"), weights=(0.5, 0.5)),
    "stack": Team(("forest", "extra-trees", "boosted", "ridge", "knn", "svr")),
}
