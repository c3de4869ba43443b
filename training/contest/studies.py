"""The file that remembers a search's trials, so that running it again goes on where it stopped."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import optuna
from filelock import FileLock, Timeout
from optuna import pruners, samplers
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import TrialState

from hammerprice.errors import InvalidOption
from training.sales import Sales

SAMPLERS: dict[str, Callable[[int], samplers.BaseSampler]] = {
    "tpe": lambda seed: samplers.TPESampler(seed=seed),
    "random": samplers.RandomSampler,
    "grid": samplers.RandomSampler,  # never asked: the search queues the grid's points
}
PRUNERS: dict[str, Callable[[], pruners.BasePruner]] = {
    "median": lambda: pruners.MedianPruner(n_startup_trials=3),
    "halving": lambda: pruners.SuccessiveHalvingPruner(min_resource=1, reduction_factor=2),
    "none": pruners.NopPruner,
}


@contextmanager
def open_study(
    path: Path, sales: Sales, learners: Sequence[str], sampler: str, pruner: str
) -> Iterator[optuna.Study]:
    """Other sales, or another recipe or set of learners, get a study of their own in the same file."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    name = hashlib.sha256(repr((sales.digest, sales.recipe.model_dump(), learners)).encode()).hexdigest()
    with _held(path):
        try:
            storage = JournalStorage(JournalFileBackend(str(path)))
            study = optuna.create_study(
                storage=storage, study_name=name, pruner=PRUNERS[pruner](), load_if_exists=True
            )
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InvalidOption(f"Cannot use {path} as a study: {error}. Remove it to start anew.") from error
        # A seed used again would propose the same trials again.
        study.sampler = SAMPLERS[sampler]((sales.recipe.seed + len(study.trials)) % 2**32)
        for cut_short in study.get_trials(states=[TrialState.RUNNING]):
            study.tell(cut_short.number, state=TrialState.FAIL)
            if cut_short.params:
                study.enqueue_trial(cut_short.params, cut_short.user_attrs)
        yield study


@contextmanager
def _held(path: Path) -> Iterator[None]:
    lock = FileLock(path.with_name(f".{path.name}.held"))
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise InvalidOption(f"Another search is using {path}. Wait for it, or give another -o.") from error
    try:
        yield
    finally:
        lock.release()
