"""Fills a row's blanks with what its key columns say about the machine, in training and serving alike."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hammerprice.arrays import Arrays, Cells, Floats, Integers, Mask, frozen
from hammerprice.errors import DamagedBundle
from hammerprice.jit import kernel
from hammerprice.lots import Lots
from hammerprice.schema import UNSEEN, Schema
from hammerprice.values import label_key

STRANGER = 0  # the profile of a lot that no key places; it fills nothing but the date


@dataclass(frozen=True)
class Completed:
    cells: Cells
    profile: Integers  # (rows,)


@dataclass(frozen=True)
class Completion:
    """A profile describes like machines: those that share one label of one key column, and a group.

    A row takes the profile of the first of `keys` that has one for its label and group.
    """

    schema: Schema
    keys: Integers  # (keys, 2): a category column, and the row of `profile_of` for its first label
    profile_of: Integers  # (all keys' labels, 1 + groups): for a row with no group, then in each; or STRANGER
    fills: Floats  # (profiles, columns): what a blank becomes; NaN where it stays blank
    seen: Floats  # (profiles,): how many training sales it stands on
    ambiguous: Mask  # (profiles,): chosen for a row with no group, though other groups have the label too
    low: Floats  # (profiles, number columns): below this a value is unusual for such machines
    high: Floats

    @classmethod
    def from_arrays(cls, schema: Schema, arrays: Arrays) -> "Completion":
        """`arrays["keys"]` lists the key columns' positions. The group column may be the last of them."""
        columns = [int(at) for at in arrays["keys"]]
        if not all(0 <= at < len(schema.columns) and schema.columns[at].kind == "category" for at in columns):
            raise DamagedBundle("A key of the profiles is not one of the model's categories.")
        starts = np.cumsum([0, *(len(schema.columns[at].labels) for at in columns)])
        completion = cls(
            schema,
            frozen(np.column_stack([columns, starts[:-1]]), np.int64),
            frozen(arrays["profile_of"], np.int32),
            frozen(arrays["fills"], np.float64),
            frozen(arrays["seen"], np.float64),
            frozen(arrays["ambiguous"], np.bool_),
            frozen(arrays["low"], np.float64),
            frozen(arrays["high"], np.float64),
        )
        if not completion._fits(int(starts[-1])):
            raise DamagedBundle("The profiles do not fit the model's columns.")
        return completion

    def to_arrays(self) -> Arrays:
        tables = ("profile_of", "fills", "seen", "ambiguous", "low", "high")
        return {"keys": self.keys[:, 0]} | {name: getattr(self, name) for name in tables}

    def _fits(self, key_labels: int) -> bool:
        columns, profiles = self.schema.columns, len(self.seen)
        groups = len(columns[self.group].labels) if self.group >= 0 else 0
        numbers = sum(column.kind == "number" for column in columns)
        return (
            profiles > STRANGER
            and self.profile_of.shape == (key_labels, 1 + groups)
            and self.fills.shape == (profiles, len(columns))
            and self.seen.shape == self.ambiguous.shape == (profiles,)
            and self.low.shape == self.high.shape == (profiles, numbers)
            and bool(np.all((self.profile_of >= 0) & (self.profile_of < profiles)))
            and self.schema.holds(self.fills)
        )

    @cached_property
    def group(self) -> int:
        return -1 if self.schema.group_column is None else self.schema.position(self.schema.group_column)

    @cached_property
    def _fillable(self) -> Mask:
        return np.asarray(~np.isnan(self.fills).all(axis=0))

    def reacts_to(self, column: int, values: Floats) -> Mask:
        """For each value, whether setting the column to it could change what is filled in."""
        steers = column == self.group or column in self.keys[:, 0]
        return np.asarray(steers | (self._fillable[column] & np.isnan(values)))

    def complete(self, cells: Cells, bases: Floats | None = None) -> Completed:
        """`bases`, from `recognise`, stand in for a blank base model beside an unseen name."""
        completed = Completed(cells.copy(), np.empty(len(cells), np.int32))
        if bases is not None:
            name, base = self._name_and_base
            wanted = (cells[:, name] == UNSEEN) & np.isnan(cells[:, base])
            np.copyto(completed.cells[:, base], bases, where=wanted)
        _complete(completed.cells, self.keys, self.group, self.profile_of, self.fills, completed.profile)
        return completed

    def recognise(self, lots: Lots) -> Floats | None:
        """For each lot with an unseen model name, the base model that starts it. None if there is none."""
        if not lots.unseen or len(self.schema.key_columns) < 2:
            return None
        name, base = self._name_and_base
        bases = np.full(len(lots), np.nan)
        for row, labels in lots.unseen.items():
            if name in labels:
                bases[row] = base_of(labels[name], self.schema.columns[base].codes)
        return bases

    @cached_property
    def _name_and_base(self) -> tuple[int, ...]:
        return tuple(map(self.schema.position, self.schema.key_columns[-2:]))


def base_of(name: str, bases: dict[str, float]) -> float:
    """The longest known base that starts the name and cuts no number: 310SJ is a 310, not a 31."""
    name = label_key(name)
    for end in range(len(name), 0, -1):
        cuts_a_number = name[end - 1].isdigit() and name[end : end + 1].isdigit()
        cuts_off_the_number = not any(map(str.isdigit, name[:end])) and end < len(name)
        if name[:end] in bases and not cuts_a_number and not cuts_off_the_number:
            return bases[name[:end]]
    return math.nan


@kernel
def _complete(
    cells: Cells, keys: Integers, group: int, profile_of: Integers, fills: Floats, profiles: Integers
) -> None:
    for row in range(len(cells)):
        within = int(cells[row, group]) + 1 if group >= 0 and cells[row, group] > UNSEEN else 0
        profile = STRANGER
        for key in range(len(keys)):
            code = cells[row, keys[key, 0]]
            if profile == STRANGER and code > UNSEEN:
                profile = profile_of[keys[key, 1] + int(code), within]
        profiles[row] = profile
        for column in range(cells.shape[1]):
            if math.isnan(cells[row, column]):
                cells[row, column] = fills[profile, column]
