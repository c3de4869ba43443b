"""The commands, from launch to exit, with every core on both sides."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.processes import HAMMERPRICE, metered, peer_python, run
from benchmarks.results import Result, beside
from benchmarks.subjects import Subject, require_alike
from benchmarks.timing import median_seconds

SCORE_GIGABYTES, TRAIN_GIGABYTES = 1, 3


def score(subject: Subject) -> Iterator[Result]:
    with TemporaryDirectory() as folder:
        outputs = Path(folder, "ours.csv"), Path(folder, "plain.csv")
        command = [*HAMMERPRICE, "score", subject.file, "-o", outputs[0], "--models", subject.registry]
        ours, peak = sorted(metered(command) for _ in range(3))[1]

        def plain() -> float:
            script = [peer_python("scikit-learn"), "-m", "benchmarks.peers.plain", "score", subject.plain]
            seconds = median_seconds(run, [[*script, subject.file, outputs[1]]])
            require_alike(*(pd.read_csv(output, usecols=["prediction"])["prediction"] for output in outputs))
            return seconds

        result = beside("`score`, the whole file, CSV to CSV", ours, "pandas + scikit-learn", plain, 3)
    yield _with_memory(result, peak, SCORE_GIGABYTES)


def train(subject: Subject) -> Iterator[Result]:
    """Timed once, being long."""
    if subject.textbook:
        return
    with TemporaryDirectory() as folder:
        options = ["--models", folder, *_target(subject)]
        ours, peak = metered([*HAMMERPRICE, "train", subject.file, "--name", "whole", *options])
        peer, title = "fitting the textbook forest", "Default `train`"
        result = beside(title, ours, peer, lambda: subject.fit_plain(Path(folder, "plain")), 1 / 6)
        yield _with_memory(result, peak, TRAIN_GIGABYTES)

        tenth = Path(folder, "tenth.csv")
        pd.read_csv(subject.file, dtype=str, keep_default_na=False)[::10].to_csv(tenth, index=False)
        command = [*HAMMERPRICE, "train", tenth, "--name", "tenth", *options]
        yield beside(title, ours, "our `train` on a tenth of the rows", lambda: metered(command)[0], 1 / 13)


def report(subject: Subject) -> Iterator[Result]:
    if not subject.textbook:
        with TemporaryDirectory() as folder:
            page = Path(folder, "report.html")
            seconds, peak = metered([*HAMMERPRICE, "report", subject.file, "-o", page, *_target(subject)])
        yield Result("`report`", seconds, note=f"{peak:.2f} GB")


def usage(_: Subject) -> Iterator[Result]:
    yield Result("`--help`", median_seconds(run, [[*HAMMERPRICE, "--help"]]))


def _target(subject: Subject) -> list[str]:
    return ["--target", subject.target] if subject.target else []


def _with_memory(result: Result, peak: float, limit: float) -> Result:
    note = "; ".join(filter(None, [f"{peak:.2f} GB of at most {limit}", result.note]))
    return replace(result, note=note, within_limits=peak < limit)
