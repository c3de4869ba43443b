"""Copies of sales with columns blanked. From these, learners and intervals meet rows that omit some."""

import numpy as np

from hammerprice.arrays import Cells
from hammerprice.schema import Schema

ASKED_SHARE = 0.4  # of the copies: those that hold only what a person usually knows
KEPT_SHARES = (0.4, 0.6)  # of a beta distribution: often next to none, and often all but a few
ANSWERED = 0.9
NAMED_SHARE = 0.3  # of the other copies: those that may keep a key, which gives most of the rest away
POSTPONED_DAYS = 365
BASE_RECOGNISED = 0.6  # about how often an unseen model's name gives its base model away


def masked(schema: Schema, cells: Cells, random: np.random.Generator) -> Cells:
    """Each row keeps either the usual answers, or a random share of its columns.

    The date always stays: completion would put the last sale's in its place, beside an old price.
    """
    chances = np.tile(random.beta(*KEPT_SHARES, (len(cells), 1)), len(schema.columns))
    chances[np.ix_(random.random(len(cells)) > NAMED_SHARE, np.isin(schema.names, schema.key_columns))] = 0
    if schema.ask_for:
        asked = np.isin(schema.names, schema.ask_for) * ANSWERED
        for base in schema.key_columns[1:][-1:]:
            asked[schema.position(base)] = max(asked[schema.position(base)], BASE_RECOGNISED)
        chances[random.random(len(cells)) < ASKED_SHARE] = asked
    if schema.date_column:
        chances[:, schema.position(schema.date_column)] = 1
    return np.where(random.random(cells.shape) < chances, cells, np.nan)


def training_copies(schema: Schema, cells: Cells, random: np.random.Generator) -> Cells:
    """Masked. One that is mostly blank and names no kind of lot also moves to a day of the following year.

    One day's lots are alike, so a learner would take a lot that says little for one of that very day's.
    This way it is priced by what the whole year before it sold.
    """
    copies = masked(schema, cells, random)
    if schema.date_column is None:
        return copies
    at = schema.position(schema.date_column)
    days, blank = copies[:, at], np.isnan(copies)
    vague = blank[:, np.isin(schema.names, schema.key_columns)].all(axis=1) & (blank.mean(axis=1) > 0.5)
    latest = np.minimum(days + POSTPONED_DAYS, days.max())
    earliest = np.maximum(latest - POSTPONED_DAYS, days.min())  # the last year's share that year evenly
    copies[vague, at] = random.uniform(earliest, latest).round()[vague]
    return copies
