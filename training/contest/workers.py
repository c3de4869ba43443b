"""Where fits run: in processes of this machine, or on a Dask cluster. Each has one core either way."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits

from hammerprice.ensemble.threads import set_threads, thread_count
from hammerprice.errors import InvalidOption, ServiceUnavailable, TooLarge
from training.extras import require

T = TypeVar("T")

PATIENCE = 10  # seconds, for the scheduler to answer and for a first worker to join
WORKER_DIED = "A worker died, most likely for lack of memory."


@dataclass(frozen=True)
class Workers:
    count: int
    backend: dict[str, Any]  # for joblib's `parallel_config`

    def run(self, jobs: Iterable[Callable[[], T]], done: Callable[[], object] = lambda: None) -> list[T]:
        """The results in the jobs' order. `done` is called as each one is collected."""
        results = []
        with parallel_config(**self.backend):
            parallel = Parallel(self.count, batch_size=1, max_nbytes=None, return_as="generator")
            for result in parallel(map(delayed(_on_one_core), jobs)):
                results.append(result)
                done()
        return results


@contextmanager
def hire_workers(scheduler: str | None = None) -> Iterator[Workers]:
    if scheduler is None:
        try:
            yield Workers(thread_count(), {"backend": "loky"})
        except BrokenProcessPool as error:
            raise TooLarge(f"{WORKER_DIED} Run fewer at once: set HAMMERPRICE_THREADS=1.") from error
    else:
        with _connected(scheduler) as client:
            yield Workers(sum(client.nthreads().values()), {"backend": "dask", "client": client})


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    distributed = require("distributed")
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "Sending large graph")  # a job carries its training sales
        try:
            client = stack.enter_context(distributed.Client(address, timeout=PATIENCE))
            client.wait_for_workers(1, timeout=PATIENCE)
            client.run(__import__, __name__)
        except (ValueError, KeyError) as error:
            raise InvalidOption(f"{address!r} is no scheduler's address. Give tcp://HOST:PORT.") from error
        except (OSError, distributed.exceptions.WorkerStartTimeoutError) as error:
            raise ServiceUnavailable(
                f"No Dask scheduler with a worker answers at {address}. Start them, or leave out --scheduler."
            ) from error
        except ImportError as error:
            raise ServiceUnavailable(f"Install Hammerprice on every Dask worker: {error}.") from error
        try:
            yield client
        except distributed.KilledWorker as error:
            raise TooLarge(f"{WORKER_DIED} Give the Dask workers more.") from error


def _on_one_core(job: Callable[[], T]) -> T:
    """So that workers do not fight over cores, and a thread's clock sees all of a fit."""
    threads = thread_count()
    set_threads(1)
    try:
        with parallel_config(backend="sequential"), threadpool_limits(1):
            return job()
    finally:
        set_threads(threads)
