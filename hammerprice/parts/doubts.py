"""What was assumed about each lot, and what about it deserves a warning."""

import math
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TypedDict

import numpy as np

from hammerprice.arrays import Cells, Floats, Integers, Mask
from hammerprice.jit import kernel, routine
from hammerprice.lots import Lots
from hammerprice.parts.census import kin_columns
from hammerprice.parts.completion import Completed, Completion
from hammerprice.parts.features import DAYS_A_YEAR, Rule
from hammerprice.parts.manifest import Manifest
from hammerprice.schema import Schema, Value
from hammerprice.suggestions import did_you_mean
from hammerprice.values import format_day, quote
from hammerprice.wording import spoken

STALE_AFTER_DAYS = 183
RARELY_BLANK = 0.02
IMPORTANT_SHARE = 0.05
MAX_UNKNOWN_NAMED = 10
YEARS_AHEAD = 1  # next year's model is on sale this year

# What the kernel found in a cell. To CONFLICT it adds the place of the key that the cell contradicts.
PLAIN, FILLED, UNUSUAL, MISSING, STALE, EARLY, AMBIGUOUS, UNMADE, CONFLICT = range(9)


class Doubt(TypedDict):
    code: str
    column: str | None
    message: str


@dataclass(frozen=True)
class Doubts:
    """Rows with nothing to say have no entry."""

    assumed: dict[int, dict[str, Value]]
    warnings: dict[int, list[Doubt]]
    grave: Mask  # (rows,): confidence is low whatever the interval says


class Inspector:
    def __init__(self, manifest: Manifest, completion: Completion) -> None:
        self.schema = schema = manifest.schema
        self.completion = completion
        self.sale_days = manifest.sale_days or (math.nan, math.nan)
        self.numbers = [at for at, column in enumerate(schema.columns) if column.kind == "number"]
        keys = [schema.position(name) for name in schema.key_columns]
        asked = [at for at in keys if schema.names[at] in schema.ask_for]
        self._kin = kin_columns(schema)
        self._watched = (
            np.array(self.numbers, np.int64),
            np.array(_expected_columns(manifest), np.int64),
            np.array([*asked, *(at for at in keys if at not in asked)], np.int64),
            np.array(self._kin, np.int64),
        )
        self._pairs = _known_pairs(manifest, self._kin)
        self._date = -1 if schema.date_column is None else schema.position(schema.date_column)
        self._made = next((each.columns[1] for each in manifest.features if each.rule == Rule.AGE), -1)
        self._ever_new = {at for at, tally in enumerate(manifest.census) if tally.ever_new} - set(keys)
        # Finding the nearest of thousands of labels costs more than a prediction.
        self._unseen = lru_cache(16_384)(partial(_unseen_label, schema))
        self._unknown = lru_cache(256)(partial(_unknown_column, schema))

    def inspect(self, lots: Lots, completed: Completed) -> Doubts:
        found = np.zeros(lots.cells.shape, np.uint8)
        doubts = Doubts({}, {}, np.zeros(len(lots), np.bool_))
        known = (self.completion.low, self.completion.high, self.completion.ambiguous)
        arguments = (
            completed.cells,
            completed.profile,
            known,
            self._watched,
            self._pairs,
            self._date,
            self._made,
        )
        if _inspect(lots.cells, *arguments, self.sale_days, found, doubts.grave):
            self._describe_findings(found, completed, doubts)
        for row, labels in lots.unseen.items():
            for at, label in labels.items():
                if self.schema.columns[at].kind == "number":
                    doubts.warnings.setdefault(row, []).append(_blanked_number(self.schema, at, label))
                    doubts.grave[row] = True
                elif at not in self._ever_new:
                    doubts.warnings.setdefault(row, []).append(self._unseen(at, label))
        for row, names in lots.unknown_columns.items():
            doubts.warnings.setdefault(row, []).extend(map(self._unknown, names[:MAX_UNKNOWN_NAMED]))
        return doubts

    def _describe_findings(self, found: Integers, completed: Completed, doubts: Doubts) -> None:
        places = np.divmod(np.flatnonzero(found > PLAIN), found.shape[1])  # far quicker than `nonzero`
        findings = (*places, found[places], completed.cells[places])
        for row, at, finding, cell in zip(*(part.tolist() for part in findings), strict=True):
            column = self.schema.columns[at]
            if finding == FILLED:
                doubts.assumed.setdefault(row, {})[column.name] = column.show(cell)
            else:
                code, message = self._warning(finding, at, completed.cells[row], int(completed.profile[row]))
                doubts.warnings.setdefault(row, []).append(
                    Doubt(code=code, column=column.name, message=message)
                )

    def _warning(self, finding: int, at: int, lot: Floats, profile: int) -> tuple[str, str]:
        column, cell = self.schema.columns[at], float(lot[at])
        value = spoken(column.show(cell))
        first, last = self.sale_days
        if finding == MISSING:
            return (
                "missing_value",
                f"{column.label} is blank, though it matters. Give it if you can.",
            )
        if finding == STALE:
            return "stale_model", (
                f"{value} is {round((cell - last) / 30.44)} months after the last sale that the model knows "
                f"({format_day(last)}), and prices may have moved. Train on newer sales."
            )
        if finding == EARLY:
            return (
                "unusual_value",
                f"{value} is long before the first known sale ({format_day(first)}). Check it.",
            )
        if finding == AMBIGUOUS:
            return "ambiguous_name", (
                f"{value} names lots of several kinds, and the commonest was assumed. "
                f"Give {self.schema.group_column} to settle it."
            )
        if finding >= UNMADE:
            other = self._made if finding == UNMADE else self._kin[finding - CONFLICT]
            rival = self.schema.columns[other]
            clash = "is years before" if finding == UNMADE else "is in no past sale with"
            return "conflicting_values", (
                f"{column.label} {value} {clash} {rival.label} {spoken(rival.show(float(lot[other])))}. "
                "Check both."
            )
        too_high = cell > self.completion.high[profile, self.numbers.index(at)]
        return "unusual_value", (
            f"{column.label} is {value}, far {'above' if too_high else 'below'} similar sales. Check it."
        )


def _expected_columns(manifest: Manifest) -> list[int]:
    """Important, rarely blank, with no stand-in, and asked of the caller. Key columns are watched as one."""
    schema, importance = manifest.schema, manifest.evaluation.importance
    least = IMPORTANT_SHARE * sum(max(each.permutation, 0) for each in importance)
    important = {each.columns for each in importance if each.permutation > least}
    asked = [name for name in schema.ask_for or schema.names if name not in schema.key_columns]
    positions = [schema.position(name) for name in asked if (name,) in important]
    census = manifest.census
    return [at for at in positions if census[at].blank_share < RARELY_BLANK and not census[at].ever_new]


def _known_pairs(manifest: Manifest, kin: list[int]) -> tuple[Integers, Floats]:
    """`partners[starts[place, broader, code] : starts[place, broader, code + 1]]` are the codes of
    `kin[broader]` that sales had beside that code of `kin[place]`."""
    codes = np.arange(1 + max((len(manifest.schema.columns[at].labels) for at in kin), default=0))
    starts, partners = np.empty((len(kin), len(kin), len(codes)), np.int64), list[int]()
    for place, broader in np.ndindex(len(kin), len(kin)):
        pairs = sorted(manifest.census[kin[place]].goes_with.get(manifest.schema.names[kin[broader]], ()))
        starts[place, broader] = len(partners) + np.searchsorted([code for code, _ in pairs], codes)
        partners += [other for _, other in pairs]
    return starts, np.array(partners, np.float64)


def _blanked_number(schema: Schema, at: int, text: str) -> Doubt:
    column = schema.columns[at]
    message = f"{column.label} {quote(text)} is too low to be true, so it was taken as blank. Check it."
    return Doubt(code="unusual_value", column=column.name, message=message)


def _unseen_label(schema: Schema, at: int, label: str) -> Doubt:
    column = schema.columns[at]
    message = f"{column.label} {quote(label)} is in no past sale.{column.suggest(label)}"
    return Doubt(code="unseen_category", column=column.name, message=message)


def _unknown_column(schema: Schema, name: str) -> Doubt:
    message = f"The model has no column {quote(name)}, so it was not used.{did_you_mean(name, schema.names)}"
    return Doubt(code="unknown_column", column=name, message=message)


@routine
def _mark_conflict(lot: Floats, kin: Integers, pairs: tuple[Integers, Floats], found: Integers) -> None:
    """Only the first, since one wrong key contradicts all the others."""
    starts, partners = pairs
    for place in range(len(kin)):
        for broader in range(place + 1, len(kin)):
            code, other = lot[kin[place]], lot[kin[broader]]
            if code >= 0 and other >= 0:
                first, end = starts[place, broader, int(code)], starts[place, broader, int(code) + 1]
                fits = first == end  # nothing is known of what the label goes with
                for at in range(first, end):
                    fits |= partners[at] == other
                if not fits:
                    found[kin[broader]] = CONFLICT + place
                    return


@kernel
def _inspect(
    given: Cells,
    cells: Cells,
    profiles: Integers,
    known: tuple[Floats, Floats, Mask],
    watched: tuple[Integers, Integers, Integers, Integers],
    pairs: tuple[Integers, Floats],
    date: int,
    made: int,
    sale_days: tuple[float, float],
    found: Integers,
    grave: Mask,
) -> bool:
    """Marks `found` (rows, columns) and `grave` (rows,). Returns whether there is any mark at all."""
    (low, high, ambiguous), (numbers, expected, keys, kin) = known, watched
    marked = False
    for row in range(len(cells)):
        profile = profiles[row]
        for at in range(len(numbers)):
            if given[row, numbers[at]] < low[profile, at] or given[row, numbers[at]] > high[profile, at]:
                found[row, numbers[at]] = UNUSUAL
        for column in expected:
            if math.isnan(cells[row, column]):
                found[row, column] = MISSING
        named = -1
        for column in keys[::-1]:
            if not math.isnan(given[row, column]):
                named = column
        if named < 0 and len(keys):
            found[row, keys[0]] = MISSING
        if named >= 0 and ambiguous[profile] and cells[row, named] >= 0:
            found[row, named] = AMBIGUOUS
        _mark_conflict(given[row], kin, pairs, found[row])
        dated = date >= 0 and made >= 0 and found[row, made] == PLAIN
        if dated and given[row, made] > 1970 + given[row, date] / DAYS_A_YEAR + YEARS_AHEAD:
            found[row, date] = UNMADE
        if date >= 0 and given[row, date] > sale_days[1] + STALE_AFTER_DAYS:
            found[row, date] = STALE
        if date >= 0 and given[row, date] < sale_days[0] - STALE_AFTER_DAYS:
            found[row, date] = EARLY
        worst = PLAIN
        for column in range(cells.shape[1]):
            filled = math.isnan(given[row, column]) & (not math.isnan(cells[row, column]))
            found[row, column] = FILLED if filled else found[row, column]
            worst = max(worst, found[row, column])
        grave[row], marked = worst > FILLED, marked or worst > PLAIN
    return marked
