"""Run fits side by side in threads, which share the sales and give the same digits as one thread would."""

import warnings
from collections.abc import Callable, Sequence
from typing import TypeVar

from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController

from hammerprice.ensemble.threads import thread_count

T = TypeVar("T")

MOST_AT_ONCE = 5


def side_by_side(jobs: Sequence[Callable[[], T]], done: Callable[[], object] = lambda: None) -> list[T]:
    """The results in the jobs' order. `done` is called as each one ends."""
    pools = ThreadpoolController()

    def run(job: Callable[[], T]) -> T:
        with pools.limit(limits=1, user_api="openmp"):  # this limit belongs to the calling thread
            result = job()
        done()
        return result

    # scikit-learn swaps the process's warning filters in each task, and warns when threads collide there.
    with pools.limit(limits=1, user_api="blas"), warnings.catch_warnings(record=True, action="ignore"):
        parallel = Parallel(n_jobs=min(thread_count(), MOST_AT_ONCE), backend="threading", batch_size=1)
        return list(parallel(map(delayed(run), jobs)))
