"""The kernels beside other libraries, on the same trees and the same encoded rows, with one thread each."""

import json
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from tempfile import NamedTemporaryFile
from typing import Any

import numpy as np

from benchmarks.peers.libraries import Curve
from benchmarks.processes import ONE_THREAD, peer_python, run
from benchmarks.results import Result, Unavailable
from benchmarks.subjects import Subject
from benchmarks.timing import batches, median_seconds
from hammerprice.arrays import Floats, Matrix
from hammerprice.ensemble import Ensemble, threads

POINTS = 50
PEER_SECONDS = 600
TOLERANCE = 1e-5  # of the scores' size: some peers sum in float32


@dataclass(frozen=True)
class Work:
    title: str
    kind: str
    rows: int


@dataclass(frozen=True)
class Peer:
    title: str
    library: str  # its function in peers/libraries.py
    environment: str
    targets: dict[str, float | None]  # by work
    learner: str = "trees"
    slow: bool = False  # takes minutes, and runs only when asked to
    takes_blanks: bool = True
    averages: bool = False  # gives a partial dependence without its single-row curves


WORKS = {
    "predict-1": Work("Predict 1 encoded row", "predict", 1),
    "predict-10000": Work("Predict 10,000 encoded rows", "predict", 10_000),
    "path": Work("Path contributions, 1,000 rows", "path", 1_000),
    "shapley-1": Work("Shapley values, 1 row", "shapley", 1),
    "shapley-64": Work("Shapley values, 64 rows", "shapley", 64),
    "pdp": Work(f"PDP and ICE, 1,000 rows x {POINTS} points", "pdp", 1_000),
}
PREDICTING: dict[str, float | None] = {"predict-1": 2, "predict-10000": 4}
BOOSTING: dict[str, float | None] = {"shapley-1": 2, "shapley-64": 2}
PEERS = (
    Peer("ONNX Runtime", "onnx_runtime", "onnx", PREDICTING),
    Peer("Treelite", "treelite", "treelite", PREDICTING),
    Peer("tl2cgen", "tl2cgen", "treelite", PREDICTING, slow=True),
    Peer("YDF", "ydf", "ydf", PREDICTING, takes_blanks=False),
    Peer("scikit-learn", "scikit_learn", "scikit-learn", {**PREDICTING, "pdp": 30}),
    Peer("shap", "shap", "shapley", {"path": 3, "shapley-1": None}),
    Peer("treeinterpreter", "treeinterpreter", "treeinterpreter", {"path": None}, slow=True),
    Peer("shapiq", "shapiq", "shapley", {"shapley-1": 3, "shapley-64": 12}),
    Peer("LightGBM, on its own model", "lightgbm", "boosters", BOOSTING, learner="lightgbm"),
    Peer("XGBoost, on its own model", "xgboost", "boosters", BOOSTING, learner="xgboost"),
    Peer("woodelf", "woodelf", "woodelf", {"pdp": 2}, slow=True, averages=True),
)


def measure(subject: Subject, names: Collection[str], peers: Collection[Peer]) -> Iterator[Result]:
    """In the order of WORKS. A peer does all its works in one process, as loading a model can take long."""
    results: list[Result] = []
    for peer in peers:
        chosen = [name for name in peer.targets if name in names]
        try:
            results += _contest(subject, peer, chosen) if chosen else []
        except Unavailable as error:
            results += [Result(WORKS[name].title, peer=peer.title, note=str(error)) for name in chosen]
    return (result for work in WORKS.values() for result in results if result.work == work.title)


def _contest(subject: Subject, peer: Peer, names: list[str]) -> list[Result]:
    python, ensemble = peer_python(peer.environment), subject.compiled(peer.learner)
    matrix = subject.matrix if peer.takes_blanks else np.nan_to_num(subject.matrix)
    works, curve = [WORKS[name] for name in names], _hardest_curve(ensemble, matrix)
    calls = _calls(ensemble, curve)
    expected = [calls[work.kind](matrix[: work.rows]) for work in works]
    expected = [answer.mean(axis=0) if peer.averages else answer for answer in expected]
    tolerance = TOLERANCE * np.abs(ensemble.score(matrix[:1_000]).score).max()
    told = {"curve": curve, "tasks": [(work.kind, work.rows, tolerance) for work in works]}
    with NamedTemporaryFile(suffix=".npz") as tasks:
        np.savez(tasks.name, *expected, matrix=matrix, told=json.dumps(told))
        command = [python, "-m", "benchmarks.peers.libraries", peer.library, subject.learner(peer.learner)]
        outcomes = json.loads(
            run([*command, tasks.name], seconds=PEER_SECONDS, **ONE_THREAD).splitlines()[-1]
        )
    results = []
    for name, work, outcome in zip(names, works, outcomes, strict=True):
        ours = _on_one_thread(calls[work.kind], batches(matrix, work.rows)[1:])
        theirs, note = (None, outcome) if isinstance(outcome, str) else (outcome, "")
        size = f"{ensemble.n_trees} trees, {ensemble.n_nodes:,} nodes"
        note = note or (size if peer.takes_blanks else "blanks set to 0 on both sides")
        results.append(Result(work.title, ours, peer.title, theirs, peer.targets[name], note))
    return results


def _calls(ensemble: Ensemble, curve: Curve) -> dict[str, Callable[[Matrix], Floats]]:
    features, grid = np.array([curve[0]]), np.array(curve[1], np.float32)
    return {
        "predict": lambda rows: ensemble.score(rows).score,
        "path": ensemble.path_contributions,
        "shapley": ensemble.shapley_values,
        "pdp": lambda rows: ensemble.vary(rows, features, np.tile(grid, (len(rows), 1, 1))),
    }


def _hardest_curve(ensemble: Ensemble, matrix: Matrix) -> Curve:
    """Of the features with many values, the one that the trees lean on most, and so fork on most."""
    distinct = np.array([len(np.unique(column)) for column in matrix[:10_000].T])
    feature = int(np.argmax(ensemble.split_gains() + (distinct >= POINTS / 2)))
    low, high = np.nanquantile(matrix[:, feature], [0.01, 0.99])
    return feature, np.linspace(low, high, POINTS, dtype=np.float32).tolist()


def _on_one_thread(call: Callable[[Any], object], inputs: list[Any]) -> float:
    threads.set_threads(1)
    try:
        return median_seconds(call, inputs)
    finally:
        threads.set_threads(None)
