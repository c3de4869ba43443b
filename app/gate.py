"""The one layer around every request: it names it, lets it in, counts it and logs it."""

import re
import secrets
from itertools import count
from time import perf_counter

from fastapi import FastAPI
from starlette.requests import Request
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.access import Access
from app.logs import AccessLog, log
from app.metrics import Metrics
from app.replies import EXPECTED_ERRORS, problem_reply
from app.visits import SCOPE_KEY, Visit

METHODS = ("POST", "GET", "HEAD", "OPTIONS")
_REQUEST_ID = re.compile(rb"[\w.-]{1,64}")


class Gate:
    def __init__(self, api: FastAPI, access: Access, metrics: Metrics, access_log: AccessLog | None) -> None:
        self._api, self._access, self._metrics, self._access_log = api, access, metrics, access_log
        self._id_prefix, self._numbers = secrets.token_hex(6), count(1)
        routes = [route for route in api.routes if isinstance(route, Route)]
        self._patterns: dict[object, str] = {route.endpoint: route.path_format for route in routes}
        self._posted = {route.path: route.endpoint for route in routes if "POST" in (route.methods or ())}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._api(scope, receive, send)
            return
        started = perf_counter()
        scope[SCOPE_KEY] = visit = self._visit(scope)

        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                visit.status = message["status"]
                marks = ((b"x-request-id", visit.id.encode()), (b"x-content-type-options", b"nosniff"))
                message["headers"] = [*message["headers"], *marks]
            await send(message)

        try:
            responder = await self._responder(visit, scope, receive)
            await responder(scope, receive, send_marked)
        except Exception:  # FastAPI has answered with a 500, and raises again for the log
            _log_failure(visit)
        finally:
            visit.seconds = perf_counter() - started
            visit.route = self._patterns.get(scope.get("endpoint"), visit.route)
            self._metrics.count_visit(visit)
            if self._access_log:
                self._access_log.write(visit)

    async def _responder(self, visit: Visit, scope: Scope, receive: Receive) -> ASGIApp:
        """Rows go straight to their route: FastAPI's own layers would cost a third of a prediction."""
        try:
            self._access.check(scope["path"], visit.headers)
            if visit.method != "POST" or scope["path"] not in self._posted:
                return self._api
            scope["endpoint"] = endpoint = self._posted[scope["path"]]
            reply: ASGIApp = await endpoint(Request(scope, receive))
        except Exception as error:
            if not isinstance(error, EXPECTED_ERRORS):
                _log_failure(visit)
            reply = problem_reply(error)
        return reply

    def _visit(self, scope: Scope) -> Visit:
        headers = dict(scope["headers"])
        given = headers.get(b"x-request-id")
        if given and _REQUEST_ID.fullmatch(given):
            id_ = given.decode()
        else:
            id_ = f"{self._id_prefix}-{next(self._numbers)}"
        return Visit(id_, headers, scope["method"] if scope["method"] in METHODS else "other")


def _log_failure(visit: Visit) -> None:
    log.exception("A request failed.", extra={"request_id": visit.id})
