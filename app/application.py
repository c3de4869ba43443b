"""The service, put together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from fastapi import FastAPI
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp

from app.access import Access
from app.appraising import Appraising
from app.describing import Describing
from app.desk import Desk
from app.gate import Gate
from app.logs import AccessLog
from app.metrics import Metrics
from app.pages import page_routes
from app.replies import EXPECTED_ERRORS, handle_error
from app.settings import Settings
from app.shelf import Shelf
from hammerprice.answers.descriptions import describe_importance, describe_schema
from hammerprice.questions import ComparablesQuestion, ExplainQuestion, PriceQuestion

EXPOSED = (
    "Hammerprice-Model",
    "Hammerprice-Version",
    "Hammerprice-Skipped-Lines",
    "Retry-After",
    "X-Request-ID",
)


def create_app(settings: Settings) -> ASGIApp:
    """Returns once the models are loaded and their kernels are warm."""
    access, shelf = Access(settings), Shelf(settings)
    shelf.open()
    desk, metrics = Desk(settings, shelf), Metrics(shelf)
    access_log = AccessLog() if settings.access_log else None

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        watching = asyncio.create_task(shelf.watch())
        yield
        watching.cancel()
        if access_log:
            access_log.flush()

    api = FastAPI(
        openapi_url=None,  # it depends on the model served: see app.openapi
        redirect_slashes=False,
        lifespan=lifespan,
        exception_handlers=dict.fromkeys((*EXPECTED_ERRORS, Exception), handle_error),
    )
    api.router.routes += [
        *_routes(Appraising(settings, desk, metrics), Describing(desk, metrics)),
        *page_routes(),
    ]
    gated = Gate(api, access, metrics, access_log)
    if not settings.cors_origins:
        return gated
    return CORSMiddleware(gated, settings.cors_origins, ("GET", "POST"), ("*",), expose_headers=EXPOSED)


def _routes(appraising: Appraising, describing: Describing) -> list[BaseRoute]:
    """Plain routes: injecting dependencies and validating responses would cost more than a prediction."""
    return [
        Route("/predict", partial(appraising.rows, PriceQuestion), methods=["POST"]),
        Route("/explain", partial(appraising.rows, ExplainQuestion), methods=["POST"]),
        Route("/comparables", partial(appraising.rows, ComparablesQuestion), methods=["POST"]),
        Route("/pdp", appraising.curve, methods=["GET", "POST"]),
        Route("/importance", partial(describing.model, describe_importance)),
        Route("/schema", partial(describing.model, describe_schema)),
        Route("/schema/{column:path}", describing.labels),
        Route("/models", describing.models),
        Route("/health", describing.health),
        Route("/ready", describing.ready),
        Route("/metrics", describing.metrics),
        Route("/openapi.json", describing.openapi),
    ]
