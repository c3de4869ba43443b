"""Accuracy on the real files, beside the peers: `python -m benchmarks.accuracy FOLDER`.

FOLDER holds auctions/train.csv, auctions/later.csv, houses/train.csv and titanic/train.csv.
"""

import json
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
import typer

from benchmarks import promises
from benchmarks.processes import HAMMERPRICE, peer_python, run
from benchmarks.promises import Figure, read_text
from benchmarks.results import Unavailable
from hammerprice.arrays import Floats
from hammerprice.model import Model
from hammerprice.parts.evaluation import Accuracy
from hammerprice.registry import Registry
from hammerprice.tables.table import Table
from training.judging.audit import audit
from training.judging.metrics import Outcomes, accuracy_of

PEERS = ("textbook forest", "quantile-forest", "LightGBM", "CatBoost")


def main(
    folder: Path, peers: Annotated[bool, typer.Option(help="Install and run the peers.")] = True
) -> None:
    past, future = ((folder / "auctions" / name).resolve() for name in ("train.csv", "later.csv"))
    later = read_text(future)
    with TemporaryDirectory() as models:
        started = time.perf_counter()
        run([*HAMMERPRICE, "train", past, "--models", models])
        seconds, model = time.perf_counter() - started, Registry(models).load()
        ours = audit(model, Table.from_frame(later)).overall
        for figure in promises.auction_figures(model, later):
            _show_figure(figure)
    _show_figure(promises.house_error(read_text(folder / "houses" / "train.csv")))
    _show_figure(promises.titanic_error(read_text(folder / "titanic" / "train.csv")))
    print(f"\n{'':20}{'RMSLE':>8}{'In 90%':>8}{'Interval score':>16}{'Seconds':>9}")
    _show("hammerprice train", ours, seconds)
    for peer in PEERS if peers else ():
        _show_peer(peer, model, past, future, np.log(later["SalePrice"].to_numpy(float)))


def _show_peer(name: str, model: Model, past: Path, future: Path, actual: Floats) -> None:
    try:
        answer = json.loads(
            run([peer_python("accuracy"), "-m", "benchmarks.peers.pricing", name, past, future])
        )
    except Unavailable as error:
        print(f"{name:20}{error}")
        return
    score, zeros = np.array(answer["score"]), np.zeros(len(actual))
    ends = [answer.get(end, zeros + np.nan) for end in ("low", "high")]
    outcomes = Outcomes(actual, score, zeros, zeros, np.column_stack(ends * 2), zeros)
    _show(name, accuracy_of(model.schema.target, outcomes), answer["seconds"])


def _show(name: str, found: Accuracy, seconds: float) -> None:
    interval = "" if found.coverage_90 is None else f"{found.coverage_90:8.1%}{found.interval_score:16.3f}"
    print(f"{name:20}{found.error:8.4f}{interval:24}{seconds:9.1f}", flush=True)


def _show_figure(figure: Figure) -> None:
    print(
        f"{figure.name:52}{figure.value:8.4f}  {figure.target}{'' if figure.met else '  MISSED'}", flush=True
    )


if __name__ == "__main__":
    typer.run(main)
