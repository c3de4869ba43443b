"""What is known about one request while it is served. The log and the metrics are made from it."""

from dataclasses import dataclass

from starlette.requests import Request

SCOPE_KEY = "hammerprice.visit"


@dataclass(slots=True)
class Visit:
    id: str
    headers: dict[bytes, bytes]
    method: str
    route: str = "other"  # the route's pattern, never the caller's own text
    status: int = 500
    seconds: float = 0.0
    model: dict[str, object] | None = None  # only its identity: an idle connection keeps its last visit
    rows: int = 0


def visit_of(request: Request) -> Visit:
    visit: Visit = request.scope[SCOPE_KEY]
    return visit
