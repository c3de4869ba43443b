"""Everything Hammerprice raises on purpose. Each message names the cause and the cure."""

from collections.abc import Sequence
from dataclasses import dataclass

PROBLEMS_SHOWN = 5


@dataclass(frozen=True)
class Problem:
    """One value, or one whole row, that cannot be read."""

    row: int | None  # position among the rows given, from 0
    column: str | None
    message: str
    line: int | None = None  # line of the file, from 1

    def __str__(self) -> str:
        place = []
        if self.line is not None:
            place.append(f"line {self.line}")
        elif self.row is not None:
            place.append(f"row {self.row}")
        if self.column is not None:
            place.append(f"column {self.column}")
        return f"{', '.join(place)}: {self.message}" if place else self.message


class HammerpriceError(Exception):
    """The base of all errors below."""


class UnreadableFile(HammerpriceError):
    """A file or request body is not a table."""


class InvalidRows(HammerpriceError):
    """The table was read, but some of its values make no sense."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__(problems)
        self.problems = tuple(problems)

    def __str__(self) -> str:
        lines = [str(problem) for problem in self.problems[:PROBLEMS_SHOWN]]
        if len(self.problems) > PROBLEMS_SHOWN:
            lines.append(f"... and {len(self.problems) - PROBLEMS_SHOWN} more.")
        return "\n".join(lines)


class InvalidOption(HammerpriceError):
    """An option or a recipe asks for something that cannot be done."""


class TooLarge(HammerpriceError):
    """The input is past a stated limit."""


class UnknownModel(HammerpriceError):
    """The registry has no such model or version."""


class DamagedBundle(HammerpriceError):
    """A version's files are incomplete, altered or of a newer format."""


class UnfitData(HammerpriceError):
    """The sales cannot make a trustworthy model: too few, no target, or a leak."""


class AccessDenied(HammerpriceError):
    """The service wants an API key, or does not accept the one given."""


class ServiceUnavailable(HammerpriceError):
    """The service cannot be reached, stays busy, or does not answer in time."""
