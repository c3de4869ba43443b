"""What every route starts from: the model chosen, the pool, and documents made before."""

import asyncio
from collections.abc import Callable, Hashable

import orjson
from cachetools import LRUCache
from starlette.requests import Request
from starlette.responses import Response

from app.pool import Place, Pool
from app.queries import Choice
from app.replies import JSON
from app.settings import MEGABYTE, Settings
from app.shelf import Served, Shelf
from app.visits import visit_of

KEY_BYTES = 4_096  # allowed for each entry's key, so that small documents cannot pile up unbounded


class Desk:
    def __init__(self, settings: Settings, shelf: Shelf) -> None:
        self.shelf, self.pool = shelf, Pool(settings)
        self._documents = LRUCache[Hashable, bytes](settings.cache_mb * MEGABYTE, _weight)

    async def served(self, request: Request, choice: Choice) -> Served:
        served = self.shelf.at_hand(choice)
        if served is None:
            with self.pool.place(request):
                # Not as one of the place's steps: the body may not have been read yet.
                served = await asyncio.wrap_future(self.pool.threads.submit(self.shelf.pin, choice))
        visit_of(request).model = served.model.identity
        return served

    async def remembered(self, request: Request, key: Hashable, make: Callable[[Place], object]) -> Response:
        """The JSON document for a key, made in the pool unless it is among the most recently used."""
        body = self._documents.get(key)
        if body is None:
            with self.pool.place(request) as place:
                body = await place.run(lambda: orjson.dumps(make(place)))
            if _weight(body) <= self._documents.maxsize:
                self._documents[key] = body
        return Response(body, media_type=JSON)


def _weight(body: bytes) -> int:
    return len(body) + KEY_BYTES
