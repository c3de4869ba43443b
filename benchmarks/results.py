"""A measured line, and the table of them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

HEADINGS = ("Work", "Hammerprice", "Beside", "Its time", "Times as fast", "Target", "Met", "Note")


class Unavailable(Exception):
    """A contestant cannot be installed, cannot take the model, or gives other answers."""


@dataclass(frozen=True)
class Result:
    """Times are in seconds. `target` is the least `theirs / ours`."""

    work: str
    ours: float | None = None
    peer: str = ""
    theirs: float | None = None
    target: float | None = None
    note: str = ""
    within_limits: bool = True  # of memory

    def line(self) -> str:
        ratio = self.theirs / self.ours if self.ours and self.theirs else None
        met = ""
        if ratio and self.target:
            met = "yes" if ratio >= self.target and self.within_limits else "**no**"
        times = (duration(self.ours), self.peer, duration(self.theirs))
        return _line((self.work, *times, _rounded(ratio), _rounded(self.target), met, self.note))


def beside(work: str, ours: float, peer: str, time_peer: Callable[[], float], target: float) -> Result:
    try:
        return Result(work, ours, peer, time_peer(), target)
    except Unavailable as error:
        return Result(work, ours, peer, note=str(error))


def heading() -> str:
    return f"{_line(HEADINGS)}\n{_line('---' for _ in HEADINGS)}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    scale, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms") if seconds < 1 else (1, "s")
    return f"{_rounded(seconds * scale)} {unit}"


def _rounded(number: float | None) -> str:
    return "" if number is None else f"{float(f'{number:.3g}'):,g}"


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cell.replace('|', '/') for cell in cells)} |"
