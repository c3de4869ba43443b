"""Columns that may be known only after the sale: by their values, or by where they are blank."""

from dataclasses import dataclass

import numpy as np

from hammerprice.arrays import Floats, Integers
from training.judging.leaks import FEWEST_FILLED, named_leaks
from training.sales import Sales

SUSPECT = 0.78  # R²: below a leak, and above every honest column of the real files
TELLING_BLANK = 0.05  # R²
BEYOND_CHANCE = 16  # sales x R², which is about a squared z-score: four standard errors
STRONGEST = 10


@dataclass(frozen=True)
class Strength:
    column: str
    explained: float
    verdict: str  # "leak", "suspect" or ""


@dataclass(frozen=True)
class Blank:
    columns: tuple[str, ...]  # all blank in the very same sales
    share: float
    explained: float  # of what sets apart the sales of one kind
    effect: float  # on the score, of being blank


def strongest_columns(sales: Sales, strengths: Floats) -> list[Strength]:
    """Every suspect, and the strongest others to compare them with."""
    verdicts = dict.fromkeys(named_leaks(sales, strengths, SUSPECT), "suspect")
    verdicts |= dict.fromkeys(named_leaks(sales, strengths), "leak")
    ranked = sorted(zip(sales.schema.names, strengths.tolist(), strict=True), key=lambda each: -each[1])
    return [
        Strength(name, strength, verdicts.get(name, ""))
        for place, (name, strength) in enumerate(ranked)
        if strength and (place < STRONGEST or name in verdicts)
    ]


def telling_blanks(sales: Sales) -> list[Blank]:
    """Among sales of one kind, since a blank that only says "not a bulldozer" is no news."""
    schema = sales.schema
    kind = next(iter(schema.key_columns), schema.group_column)
    codes = sales.cells[:, schema.position(kind)] if kind else np.zeros(len(sales))
    kinds = np.unique(codes, return_inverse=True)[1]
    score = _within(kinds, schema.target.to_score(sales.target))
    patterns: dict[bytes, list[str]] = {}
    for name, blank in zip(schema.names, np.isnan(sales.cells).T, strict=True):
        if FEWEST_FILLED <= blank.sum() <= len(blank) - FEWEST_FILLED:
            patterns.setdefault(blank.tobytes(), []).append(name)
    found, least = [], max(TELLING_BLANK, BEYOND_CHANCE / len(sales))
    for pattern, names in patterns.items():
        blank = np.frombuffer(pattern, bool)
        signal = _within(kinds, blank.astype(np.float64))
        if signal.any() and score.any():
            effect = float(signal @ score / (signal @ signal))
            explained = effect * float(signal @ score / (score @ score))
            if explained >= least:
                found.append(Blank(tuple(names), float(blank.mean()), explained, effect))
    return sorted(found, key=lambda each: -each.explained)


def _within(kinds: Integers, values: Floats) -> Floats:
    return np.asarray(values - (np.bincount(kinds, values) / np.bincount(kinds))[kinds])
