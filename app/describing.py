"""The routes that tell what is served, and how the service is doing."""

import asyncio
from collections.abc import Callable

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.requests import Request
from starlette.responses import Response

from app.desk import Desk
from app.metrics import Metrics
from app.queries import LabelSearch, Options, read_query
from app.replies import Busy, json_reply
from app.shelf import Holding
from hammerprice.answers.descriptions import describe_versions, search_labels
from hammerprice.answers.results import Record
from hammerprice.errors import HammerpriceError, InvalidOption
from hammerprice.model import Model


class Describing:
    def __init__(self, desk: Desk, metrics: Metrics) -> None:
        self._desk, self._shelf, self._metrics = desk, desk.shelf, metrics

    async def model(self, describe: Callable[[Model], Record], request: Request) -> Response:
        choice, _ = read_query(request, Options)
        served = await self._desk.served(request, choice)
        return await self._desk.remembered(
            request, (served.stamp, describe), lambda _: describe(served.model)
        )

    async def labels(self, request: Request) -> Response:
        choice, search = read_query(request, LabelSearch)
        model = (await self._desk.served(request, choice)).model
        return json_reply(search_labels(model, request.path_params["column"], search.q, search.limit))

    async def models(self, request: Request) -> Response:
        if request.scope["query_string"]:
            raise InvalidOption("This route takes no option: it lists every model.")
        holdings = self._shelf.holdings
        key = tuple(
            (name, each.versions, each.live and each.live.stamp, each.refusal and each.refusal.reason)
            for name, each in holdings.items()
        )
        return await self._desk.remembered(
            request, key, lambda _: {"models": [self._describe(*each) for each in holdings.items()]}
        )

    def _describe(self, name: str, holding: Holding) -> Record:
        """`live` is the version that answers here, which a refusal keeps from following the registry."""
        live = holding.live and holding.live.model.version
        try:
            versions = describe_versions(self._shelf.registry, name)
        except HammerpriceError:  # its pointer is damaged, and the refusal says so
            versions = []
        versions = [each | {"live": each["version"] == live} for each in versions]
        refused = {"refused": holding.refusal.reason} if holding.refusal else {}
        return {"name": name, "live": live, "versions": versions, **refused}

    async def openapi(self, request: Request) -> Response:
        from app.openapi import describe_api  # its models take a while to build, and few ask

        choice, _ = read_query(request, Options)
        names = [model.name for model in self._shelf.live_models()]
        choice = choice.model_copy(update={"model": choice.model or next(iter(names), None)})
        served = await self._desk.served(request, choice)
        key = (served.stamp, describe_api, *names)
        return await self._desk.remembered(request, key, lambda _: describe_api(served.model, names))

    async def health(self, _request: Request) -> Response:
        return json_reply({"status": "alive"})

    async def ready(self, _request: Request) -> Response:
        if not self._shelf.live_models():
            raise Busy("No model is loaded. The log says why.")
        return json_reply({"status": "ready"})

    async def metrics(self, _request: Request) -> Response:
        return Response(
            await asyncio.to_thread(self._metrics.exposition), media_type=CONTENT_TYPE_PLAIN_0_0_4
        )
