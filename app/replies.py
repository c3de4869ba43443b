"""Responses: documents as JSON, and every error as an RFC 9457 problem."""

from collections.abc import Mapping
from http import HTTPStatus

import orjson
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from hammerprice import errors
from hammerprice.answers.results import problem_record

JSON, CSV, PARQUET = "application/json", "text/csv", "application/vnd.apache.parquet"
PROBLEM = "application/problem+json"
PROBLEM_TYPE = "urn:hammerprice:error:"  # followed by the name of the error
ERRORS_LISTED = 1_000
CLIENT_GONE = 499  # as nginx logs it; nobody receives it


class Unauthorized(errors.HammerpriceError):
    """The request has no valid API key."""


class UnexpectedHost(errors.HammerpriceError):
    """The request names a host that the service does not answer to."""


class SlowUpload(errors.HammerpriceError):
    """The body did not arrive in time."""


class UnsupportedBody(errors.HammerpriceError):
    """The body is wrapped in a way that the service does not undo."""


class Busy(errors.HammerpriceError):
    """The service cannot take the request now, but may soon."""


STATUSES: dict[type[Exception], int] = {
    errors.UnreadableFile: 400,
    Unauthorized: 401,
    UnexpectedHost: 403,
    errors.UnknownModel: 404,
    SlowUpload: 408,
    errors.DamagedBundle: 409,
    errors.TooLarge: 413,
    UnsupportedBody: 415,
    errors.InvalidRows: 422,
    errors.InvalidOption: 422,
    Busy: 503,
}
EXPECTED_ERRORS = (*STATUSES, HTTPException, ClientDisconnect)
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 408: {"Connection": "close"}, 503: {"Retry-After": "1"}}


def json_reply(document: object) -> Response:
    return Response(orjson.dumps(document), media_type=JSON)


def problem_reply(error: Exception) -> Response:
    if isinstance(error, ClientDisconnect):
        return Response(status_code=CLIENT_GONE)
    if isinstance(error, HTTPException):
        name = HTTPStatus(error.status_code).phrase.replace(" ", "")
        return _problem(error.status_code, name, f"{error.detail}. /docs lists the routes.", error.headers)
    kind = next((kind for kind in STATUSES if isinstance(error, kind)), None)
    if kind is None:
        return _problem(500, "InternalError", "The service failed. Its log holds the cause.", None)
    problems = error.problems if isinstance(error, errors.InvalidRows) else ()
    return _problem(STATUSES[kind], kind.__name__, str(error), _HEADERS.get(STATUSES[kind]), problems)


async def handle_error(_request: Request, error: Exception) -> Response:
    return problem_reply(error)


def _problem(
    status: int,
    name: str,
    detail: str,
    headers: Mapping[str, str] | None,
    problems: tuple[errors.Problem, ...] = (),
) -> Response:
    document = {
        "type": PROBLEM_TYPE + name,
        "title": HTTPStatus(status).phrase,
        "status": status,
        "detail": detail,
        "errors": [problem_record(each) for each in problems[:ERRORS_LISTED]],
    }
    return Response(orjson.dumps(document), status, headers, PROBLEM)
