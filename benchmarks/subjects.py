"""The models that are timed. Each thing made from one is kept on disk for the next run."""

import hashlib
import json
import shutil
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.ensemble import VotingRegressor

from benchmarks.processes import CACHE, peer_python, run
from benchmarks.results import Unavailable
from hammerprice.arrays import Integers, Matrix
from hammerprice.ensemble import Ensemble, Member
from hammerprice.model import Model
from hammerprice.registry import Registry
from training import compiling
from training.fitting import fit_linear
from training.learners import LEARNERS, LINEUPS, learner_name
from training.pipeline import train
from training.preparing.fold import prepare_fold, score_of
from training.recipe import ForestRecipe
from training.sales import Sales, load_sales
from training.simulator import simulate_sales

FULL_SIZE = 412_698
LOTS = 100_000
TEXTBOOK = ForestRecipe(trees=40, rows_per_tree=200_000, features_per_split=0.5, leaf_size=5)
ROUNDS, BOOSTED_ROWS = 300, 50_000
LEAST_CORRELATION = 0.9


@dataclass(frozen=True)
class Subject:
    name: str
    title: str
    file: Path  # of sales
    target: str | None = None
    textbook: bool = False  # the textbook forest instead of the default learner

    @cached_property
    def folder(self) -> Path:
        with self.file.open("rb") as file:
            digest = hashlib.file_digest(file, lambda: hashlib.sha256(str(self.target).encode())).hexdigest()
        return CACHE / "subjects" / f"{self.name}-{digest[:8]}"

    @cached_property
    def registry(self) -> Path:
        return _made(self.folder / "models", lambda to: Registry(to).publish(self.name, train(self._sales())))

    @cached_property
    def model(self) -> Model:
        return Registry(self.registry).load()

    @cached_property
    def lots(self) -> pd.DataFrame:
        """Rows of the file in a random order, without their target."""
        frame = pd.read_csv(self.file, keep_default_na=False, na_values=[""], low_memory=False)
        frame = frame.drop(columns=self.model.schema.target.column.name)
        return frame.iloc[_shuffled(len(frame))]

    def records(self, first: int, count: int) -> list[dict[str, Any]]:
        return list(json.loads(self.lots[first : first + count].to_json(orient="records")))

    @cached_property
    def matrix(self) -> Matrix:
        """Encoded rows of the file, in a random order."""
        return np.asarray(joblib.load(self.learner("trees") / "matrix.joblib"))

    def learner(self, kind: str) -> Path:
        """A folder with one fitted learner, in the forms that its peers and `compiled` read.

        `trees` is the mean of the subject's tree learners. `lightgbm` and `xgboost` are those libraries' own.
        """
        return _made(self.folder / kind, self._fit_trees if kind == "trees" else self._fit_booster)

    def compiled(self, kind: str) -> Ensemble:
        """Memory-mapped, as a served model is."""
        files = self.learner(kind).glob("*.npy")
        return Ensemble.from_arrays({file.stem: np.load(file, mmap_mode="r") for file in files})

    def fit_plain(self, to: Path) -> float:
        """Fit the textbook forest with pandas and scikit-learn alone. Gives the seconds in `fit`."""
        schema = self.model.schema
        if schema.target.is_yes_no:
            raise Unavailable("the plain pipeline predicts numbers only")
        kinds = {column.name: column.kind for column in schema.columns}
        told = json.dumps([schema.target.column.name, schema.target.link, kinds])
        script = (peer_python("scikit-learn"), "-m", "benchmarks.peers.plain")
        return float(run([*script, "fit", self.file, to, told]))

    @cached_property
    def plain(self) -> Path:
        return _made(self.folder / "plain.joblib", self.fit_plain)

    def _sales(self) -> Sales:
        sales = load_sales([self.file], target=self.target)
        if not self.textbook:
            return sales
        free = {
            name: told.model_copy(update={"monotone": None}) for name, told in sales.recipe.columns.items()
        }
        return sales.under(learner="forest", forest=TEXTBOOK, target_statistics=False, columns=free)

    def _fit_trees(self, to: Path) -> None:
        """As training fits them. A bundle keeps no estimator that a peer could read."""
        sales = self._sales()
        if sales.schema.target.is_yes_no:
            raise Unavailable("the peers are set up for numbers, not for a yes/no target")
        lineup, fold = LINEUPS[learner_name(sales)], prepare_fold(sales)
        head_start = lineup.shares[0] and lineup.shares[0] * score_of(fit_linear(fold), fold.matrix)
        fold.matrix[:, np.isnan(fold.matrix).all(axis=0)] = 0
        named = [(name, LEARNERS[name].build(fold, sales.recipe)) for name in lineup.trees]
        mean = VotingRegressor(named).fit(fold.matrix, fold.target - head_start)
        mean.estimators_[0].n_jobs = 1
        members = [LEARNERS[name].compile(each) for name, each in mean.named_estimators_.items()]
        _keep(to, fold.matrix.shape[1], mean if len(members) > 1 else mean.estimators_[0], members)
        joblib.dump(fold.matrix[_shuffled(fold.n_sales)], to / "matrix.joblib")

    def _fit_booster(self, to: Path) -> None:
        try:
            import lightgbm
            import xgboost
        except (ImportError, OSError) as error:
            raise Unavailable(f"needs the `boosters` extra: {error}") from None
        rows = self.matrix[:BOOSTED_ROWS]
        target = self.compiled("trees").score(rows).score
        if to.name == "lightgbm":
            light = lightgbm.train({"num_leaves": 63, "verbose": -1}, lightgbm.Dataset(rows, target), ROUNDS)
            _keep(to, rows.shape[1], light, [compiling.compile_lightgbm(light)])
        else:
            extreme = xgboost.train({"max_depth": 6, "eta": 0.1}, xgboost.DMatrix(rows, target), ROUNDS)
            _keep(to, rows.shape[1], extreme, [compiling.compile_xgboost(extreme)])


def simulated(rows: int) -> Path:
    return _made(CACHE / f"sales-{rows}.csv", lambda to: simulate_sales(rows).to_csv(to, index=False))


def require_alike(ours: Any, plain: Any) -> None:
    """The plain pipeline has features of its own, so its prices can be close to ours but not equal."""
    if len(ours) != len(plain) or not np.corrcoef(ours, plain)[0, 1] >= LEAST_CORRELATION:
        raise Unavailable("its prices are not like ours")


def _shuffled(rows: int) -> Integers:
    """LOTS of the rows in a random order. Too few repeat."""
    return np.resize(np.random.default_rng(0).permutation(rows), LOTS)


def _keep(folder: Path, width: int, estimator: Any, members: list[Member]) -> None:
    folder.mkdir()
    joblib.dump(estimator, folder / "estimator.joblib")
    joblib.dump([asdict(member) for member in members], folder / "members.joblib")
    for name, array in Ensemble.blend(width, members, [1 / len(members)] * len(members)).to_arrays().items():
        np.save(folder / name, array)


def _made(path: Path, make: Callable[[Path], object]) -> Path:
    """`path`, made first if it is not there. What an interrupted run left is never mistaken for it."""
    if not path.exists():
        print(f"Making {path}", file=sys.stderr)
        scratch = path.with_name(f".making-{path.name}")
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir(parents=True)
        make(scratch / path.name)
        (scratch / path.name).rename(path)
        scratch.rmdir()
    return path
