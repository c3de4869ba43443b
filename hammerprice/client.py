"""A served model, with the methods and results of a loaded one."""

import json
import time
from contextlib import suppress
from dataclasses import replace
from datetime import date
from decimal import Decimal
from typing import Any, Literal, Self
from urllib.parse import quote, unquote

import httpx
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from hammerprice.errors import (
    AccessDenied,
    DamagedBundle,
    HammerpriceError,
    InvalidOption,
    InvalidRows,
    Problem,
    ServiceUnavailable,
    TooLarge,
    UnknownModel,
    UnreadableFile,
)
from hammerprice.notebook import Appraiser
from hammerprice.questions import CurveQuestion, Question, RowQuestion
from hammerprice.tables.table import FEW_ROWS, records_of, require_distinct
from hammerprice.tables.writing import concatenated, parquet_bytes
from hammerprice.values import parse_label

PARQUET = "application/vnd.apache.parquet"
BUSY = (429, 502, 503, 504)  # the service's own, and a proxy's while a replica restarts
FIRST_WAIT, LONGEST_WAIT = 0.25, 30.0

_BY_NAME = {error.__name__: error for error in (DamagedBundle, InvalidOption, UnknownModel, UnreadableFile)}
_BY_STATUS: dict[int, type[HammerpriceError]] = {
    401: AccessDenied,
    403: AccessDenied,
    413: TooLarge,
    422: InvalidOption,
    **dict.fromkeys(BUSY, ServiceUnavailable),
}


class Client(Appraiser):
    """Talks to `hammerprice serve`. No request changes anything there, so any may be tried again.

    `timeout` is in seconds, for each request. Tables are sent `chunk_rows` at a time, or fewer if the
    service asks for that, and all chunks of one call are answered by one version of the model.
    """

    def __init__(
        self,
        url: str = "http://localhost:8000",
        *,
        model: str | None = None,
        version: int | None = None,
        api_key: str | None = None,
        timeout: float = 60.0,
        retries: int = 4,
        chunk_rows: int = 10_000,
    ) -> None:
        if not url.startswith(("http://", "https://")):
            raise InvalidOption(f"The address {url!r} must start with http:// or https://.")
        if retries < 0 or chunk_rows < 1:
            raise InvalidOption("retries must be at least 0, and chunk_rows at least 1.")
        headers = {"Authorization": f"Bearer {api_key.strip()}"} if api_key else {}
        self._http = httpx.Client(base_url=url, headers=headers, timeout=timeout)
        self._address = str(self._http.base_url.copy_with(userinfo=b""))
        self._choice = {name: value for name, value in {"model": model, "version": version}.items() if value}
        self._retries, self._chunk_rows = retries, chunk_rows

    def __repr__(self) -> str:
        return f"<Hammerprice client of {self._address}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def _answer(self, frame: pd.DataFrame, question: RowQuestion) -> pa.Table:
        query, size, start = _query(question), self._chunk_rows, 0
        parts: list[pa.Table] = []
        while start < len(frame) or not parts:
            chunk = frame.iloc[start : start + size]
            try:
                response = self._send(question.route, query, chunk, accept=PARQUET)
            except TooLarge:
                if len(chunk) <= 1:
                    raise
                size = len(chunk) // 2
                continue
            except InvalidRows as error:
                moved = [p if p.row is None else replace(p, row=start + p.row) for p in error.problems]
                raise InvalidRows(moved) from None
            query["model"] = unquote(response.headers["Hammerprice-Model"])
            query["version"] = response.headers["Hammerprice-Version"]
            part = pq.ParquetFile(pa.BufferReader(response.content)).read(use_threads=False)
            parts.append(part.set_column(0, "row", pa.array(part["row"].to_numpy() + start)))
            start += len(chunk)
        return concatenated(parts)

    def _curve(self, frame: pd.DataFrame | None, question: CurveQuestion) -> dict[str, Any]:
        return dict(self._send(question.route, _query(question), frame).json())

    def _describe(self, route: Literal["schema", "importance"]) -> dict[str, Any]:
        return dict(self._send(route, {}).json())

    def _search(self, column: str, text: str, limit: int) -> dict[str, Any]:
        return dict(self._send(f"schema/{quote(column, safe='')}", {"q": text, "limit": limit}).json())

    def _send(
        self,
        route: str,
        query: dict[str, Any],
        rows: pd.DataFrame | None = None,
        accept: str = "application/json",
    ) -> httpx.Response:
        method, headers, content = "GET", {"Accept": accept}, None
        if rows is not None:
            method, (headers["Content-Type"], content) = "POST", _body(rows)
        request = self._http.build_request(
            method, route, params=self._choice | query, headers=headers, content=content
        )
        response = self._persist(request)
        if not response.is_success:
            raise _error(response)
        if not response.headers.get("Content-Type", "").startswith(accept):
            raise HammerpriceError(f"{self._address} does not answer as Hammerprice does. Check the address.")
        return response

    def _persist(self, request: httpx.Request) -> httpx.Response:
        """Wait out a service that is busy or restarting. Work that timed out is not asked for again."""
        attempt = 0
        while True:
            wait = FIRST_WAIT * 2**attempt
            try:
                response = self._http.send(request)
                if response.status_code not in BUSY or attempt == self._retries:
                    return response
                if (asked := response.headers.get("Retry-After", "")).isdecimal():
                    wait = int(asked)
            except httpx.TimeoutException as error:
                cure = "Raise timeout, or lower chunk_rows."
                raise ServiceUnavailable(f"{self._address} did not answer in time. {cure}") from error
            except httpx.RequestError as error:
                if attempt == self._retries:
                    cure = "Is `hammerprice serve` running there?"
                    raise ServiceUnavailable(f"Cannot reach {self._address} ({error}). {cure}") from error
            time.sleep(min(wait, LONGEST_WAIT))
            attempt += 1


def _query(question: Question) -> dict[str, Any]:
    return question.model_dump(mode="json", exclude_defaults=True)


def _body(rows: pd.DataFrame) -> tuple[str, bytes]:
    """Parquet where each column has one type. Otherwise JSON, in which each value keeps its own."""
    if not 0 < len(rows) <= FEW_ROWS:
        rows = rows.rename(columns=str)
        require_distinct(rows.columns)
        with suppress(pa.ArrowException, OverflowError):
            return PARQUET, parquet_bytes(pa.Table.from_pandas(rows, preserve_index=False, nthreads=1))
    return "application/json", json.dumps(records_of(rows), default=_as_json).encode()


def _as_json(value: object) -> object:
    return (
        float(value)
        if isinstance(value, Decimal)
        else parse_label(value)
        if isinstance(value, date)
        else str(value)
    )


def _error(response: httpx.Response) -> HammerpriceError:
    is_ours = response.headers.get("Content-Type", "").startswith("application/problem+json")
    problem = response.json() if is_ours else {}
    name = problem.get("type", "").removeprefix("urn:hammerprice:error:")
    if name == InvalidRows.__name__:
        return InvalidRows(
            [Problem(each["row"], each["column"], each["message"]) for each in problem["errors"]]
        )
    kind = _BY_NAME.get(name) or _BY_STATUS.get(response.status_code, HammerpriceError)
    return kind(
        problem.get("detail") or f"The service answered {response.status_code} {response.reason_phrase}."
    )
