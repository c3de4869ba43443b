"""Where long work runs: a few threads, taken in turns, with a bound on what may wait for them."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar, TypeVarTuple

from starlette.requests import ClientDisconnect, Request

from app.replies import Busy
from app.settings import MEGABYTE, Settings
from hammerprice.errors import TooLarge
from hammerprice.tables.limits import CURE

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

FULL = "The service is busy with other large requests. Try again in a moment."


class Pool:
    """Its counts belong to the event loop: no other thread changes them."""

    def __init__(self, settings: Settings) -> None:
        self.threads = ThreadPoolExecutor(settings.pool_threads, thread_name_prefix="pool")
        self.memory = self.free_memory = settings.pool_memory_mb * MEGABYTE
        self.free_places = settings.pool_places

    @contextmanager
    def place(self, request: Request) -> Iterator["Place"]:
        if not self.free_places:
            raise Busy(FULL)
        place = Place(self, request)
        self.free_places -= 1
        try:
            yield place
        finally:
            self.free_places += 1
            self.free_memory += place.held
            place.leave()


class Place:
    """One request's place in the pool. Each step queues anew, so a short request overtakes a long one."""

    def __init__(self, pool: Pool, request: Request) -> None:
        self.held = 0
        self._pool, self._request = pool, request
        self._departure: asyncio.Future[Any] | None = None

    def hold(self, size: int) -> None:
        """Count bytes that the request keeps until it is answered."""
        if self.held + size > self._pool.memory:
            raise TooLarge(f"The request needs more than {self._pool.memory // MEGABYTE:,} MB. {CURE}")
        if size > self._pool.free_memory:
            raise Busy(FULL)
        self.held += size
        self._pool.free_memory -= size

    async def run(self, step: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        """The body must have been read by now. A step that has not begun is dropped if the client goes."""
        if self._departure is None:
            self._departure = asyncio.create_task(self._wait_for_departure())
        job = self._pool.threads.submit(step, *arguments)
        result = asyncio.wrap_future(job)
        await asyncio.wait((result, self._departure), return_when=asyncio.FIRST_COMPLETED)
        if self._departure.done() and job.cancel():
            raise ClientDisconnect
        try:
            value = await result
        finally:
            del job, result  # with an error's traceback they would form a cycle, which would keep the body
        self.check_client()
        return value

    def check_client(self) -> None:
        """A long step may call this from its thread."""
        if self._departure is not None and self._departure.done():
            raise ClientDisconnect

    def leave(self) -> None:
        if self._departure is not None:
            self._departure.cancel()

    async def _wait_for_departure(self) -> None:
        while (await self._request.receive())["type"] != "http.disconnect":
            pass
