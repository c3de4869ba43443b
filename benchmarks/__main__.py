"""`make bench`: time Hammerprice beside its peers, and print a Markdown table for each subject."""

import argparse
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks import commands, kernels, service
from benchmarks.processes import CACHE
from benchmarks.results import Result, Unavailable, heading
from benchmarks.subjects import FULL_SIZE, Subject, simulated
from hammerprice.errors import HammerpriceError

END_TO_END = {
    "http-1": service.one_row,
    "http-10000": service.many_rows,
    "score": commands.score,
    "train": commands.train,
    "start": service.start,
    "waits": service.waits,
    "help": commands.usage,
    "report": commands.report,
}
WORKS = [*kernels.WORKS, *END_TO_END]
SLOW_WORKS = {"report"}
SUBJECTS = ["textbook", "blend", "auctions"]


def main() -> None:
    options = _parser().parse_args()
    works = options.work or [work for work in WORKS if options.slow or work not in SLOW_WORKS]
    named = options.peer or [peer.library for peer in kernels.PEERS if options.slow or not peer.slow]
    peers = [peer for peer in kernels.PEERS if peer.library in named]
    CACHE.mkdir(exist_ok=True)
    (CACHE / ".gitignore").write_text("*\n")
    for subject in _subjects(options):
        if options.refit:
            shutil.rmtree(subject.folder, ignore_errors=True)
        print(f"\n### {subject.title}\n\n{heading()}")
        for result in _measure(subject, works, peers):
            print(result.line(), flush=True)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    libraries = [peer.library for peer in kernels.PEERS]
    for name, choices in (("subject", SUBJECTS), ("work", WORKS), ("peer", libraries)):
        parser.add_argument(f"--{name}", nargs="+", choices=choices, metavar="NAME", help=", ".join(choices))
    parser.add_argument("--file", type=Path, help="time the default model of your own CSV file of sales")
    parser.add_argument("--target", help="that file's target column")
    parser.add_argument("--sales", type=int, default=FULL_SIZE, help="how many to simulate")
    parser.add_argument("--slow", action="store_true", help="add the peers and works that take minutes")
    parser.add_argument("--refit", action="store_true", help="fit the subjects again, as after a change")
    return parser


def _subjects(options: argparse.Namespace) -> Iterator[Subject]:
    names = options.subject or ([] if options.file else SUBJECTS)
    if "textbook" in names:
        yield Subject("textbook", "The textbook forest, simulated", simulated(options.sales), textbook=True)
    if "blend" in names:
        yield Subject("blend", "The default blend, simulated", simulated(options.sales))
    if "auctions" in names:
        folder = Path(os.environ.get("HAMMERPRICE_REAL_DATA", Path(__file__).parents[2] / "shared" / "data"))
        if (file := folder / "auctions" / "train.csv").exists():
            yield Subject("auctions", "The default blend, real auctions", file.resolve())
        else:
            print("\nThe real auctions are left out. Set HAMMERPRICE_REAL_DATA to the folder of auctions/.")
    if options.file:
        yield Subject("own", options.file.name, options.file.resolve(), options.target)


def _measure(subject: Subject, works: list[str], peers: list[kernels.Peer]) -> Iterator[Result]:
    yield from kernels.measure(subject, works, peers)
    for name, measure in END_TO_END.items():
        try:
            yield from measure(subject) if name in works else ()
        except Unavailable as error:
            yield Result(name, note=str(error))


if __name__ == "__main__":
    try:
        main()
    except (HammerpriceError, FileNotFoundError) as error:
        raise SystemExit(str(error)) from None
