"""The one layer around every request: it names it, lets it in, counts it and logs it."""

import re
import secrets
from itertools import count
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.access import Access
from app.logs import AccessLog, log
from app.metrics import Metrics
from app.replies import problem_reply
from app.visits import SCOPE_KEY, Visit

METHODS = ("POST", "GET", "HEAD", "OPTIONS")
_REQUEST_ID = re.compile(rb"[\w.-]{1,64}")


class Gate:
    def __init__(self, app: ASGIApp, access: Access, metrics: Metrics, access_log: AccessLog | None) -> None:
        self._app, self._access, self._metrics, self._access_log = app, access, metrics, access_log
        self._id_prefix, self._numbers = secrets.token_hex(6), count(1)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started = perf_counter()
        scope[SCOPE_KEY] = visit = self._visit(scope)

        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                visit.status = message["status"]
                marks = ((b"x-request-id", visit.id.encode()), (b"x-content-type-options", b"nosniff"))
                message["headers"] = [*message["headers"], *marks]
            await send(message)

        refusal = self._access.refusal(scope["path"], visit.headers)
        try:
            await (self._app if refusal is None else problem_reply(refusal))(scope, receive, send_marked)
        except Exception:  # FastAPI has answered with a 500, and raises again for the log
            log.exception("A request failed.", extra={"request_id": visit.id})
        finally:
            visit.seconds = perf_counter() - started
            if "route" in scope:
                visit.route = scope["route"].path
            self._metrics.count_visit(visit)
            if self._access_log:
                self._access_log.write(visit)

    def _visit(self, scope: Scope) -> Visit:
        headers = dict(scope["headers"])
        given = headers.get(b"x-request-id")
        if given and _REQUEST_ID.fullmatch(given):
            id_ = given.decode()
        else:
            id_ = f"{self._id_prefix}-{next(self._numbers)}"
        return Visit(id_, headers, scope["method"] if scope["method"] in METHODS else "other")
