"""The routes that take rows: /predict, /explain, /comparables, and /pdp."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any
from urllib.parse import quote

import orjson
from starlette.requests import Request
from starlette.responses import Response

from app.bodies import BodyReader, RawRows
from app.desk import Desk
from app.formats import AS_JSON, Format, format_for
from app.metrics import Metrics
from app.pool import Place
from app.queries import read_query
from app.replies import ERRORS_LISTED, JSON
from app.settings import Settings
from app.visits import visit_of
from hammerprice.answers.answering import answer
from hammerprice.answers.dependence import partial_dependence
from hammerprice.answers.results import Answers
from hammerprice.errors import InvalidRows, Problem, TooLarge
from hammerprice.lots import Lots
from hammerprice.model import Model, Rows
from hammerprice.questions import (
    ComparablesQuestion,
    CurveQuestion,
    ExplainQuestion,
    PriceQuestion,
    Question,
    RowQuestion,
)
from hammerprice.tables.limits import CURE
from hammerprice.tables.table import SkippedLine, Table

# An answer has a line for each price, contribution or comparable sale. Python's work grows with the lines.
QUICK_ROWS, QUICK_LINES = 32, 256  # so few are answered on the event loop, in a millisecond or two
LINES_AT_ONCE = 12_500
ECHO_LINES = 5  # about what a row costs to hand back
SHAPLEY_ROWS_AT_ONCE = 64
SKIPPED_NAMED = 100


class Appraising:
    def __init__(self, settings: Settings, desk: Desk, metrics: Metrics) -> None:
        self._settings, self._desk, self._metrics = settings, desk, metrics
        self._bodies = BodyReader(settings)

    async def rows(self, kind: type[RowQuestion], request: Request) -> Response:
        choice, question = read_query(request, kind)
        visit = visit_of(request)
        format_ = format_for(visit.headers.get(b"accept", b""))
        upload = await self._bodies.begin(request)
        model = (await self._desk.served(request, choice)).model
        rows: RawRows | None = self._bodies.small_records(upload)
        if rows is not None and format_ is AS_JSON and _is_quick(model, question, len(rows)):
            reply = _reply(orjson.dumps(self._answer(model, rows, question).document()), JSON, model)
        else:
            with self._desk.pool.place(request) as place:
                if rows is None:
                    rows = await self._bodies.finish(upload, place, model.schema.known_names)
                reply = await self._answer_in_parts(place, model, rows, question, format_)
        visit.rows = len(rows)
        return reply

    async def curve(self, request: Request) -> Response:
        choice, question = read_query(request, CurveQuestion)
        served = await self._desk.served(request, choice)
        if request.method == "POST":
            return await self._curve_over_rows(request, served.model, question)
        draw = partial(self._curve, served.model, None, question)
        return await self._desk.remembered(request, (served.stamp, question), draw)

    async def _curve_over_rows(self, request: Request, model: Model, question: CurveQuestion) -> Response:
        upload = await self._bodies.begin(request)
        with self._desk.pool.place(request) as place:
            rows = await self._bodies.finish(upload, place, model.schema.known_names)
            if len(rows) > LINES_AT_ONCE:  # a table of nothing but bad values is refused before all is read
                await _read_parts(place, model, await place.run(_split, rows, LINES_AT_ONCE), question)
            document = await place.run(self._curve, model, rows, question, place)
            if skipped := _skipped(rows):
                document["skipped"] = skipped
            body = await place.run(orjson.dumps, document)
        visit_of(request).rows = len(rows)
        return _reply(body, JSON, model, skipped)

    def _curve(
        self, model: Model, rows: Rows | None, question: CurveQuestion, place: Place
    ) -> dict[str, Any]:
        most = self._settings.max_curve_points
        curve = partial_dependence(model, rows, question, max_points=most, before_step=place.check_client)
        return curve.document()

    def _answer(self, model: Model, rows: Rows, question: RowQuestion) -> Answers:
        answers = answer(model, rows, question)
        self._metrics.count_warnings(model, answers.prepared.doubts)
        return answers

    async def _answer_in_parts(
        self, place: Place, model: Model, rows: RawRows, question: RowQuestion, format_: Format
    ) -> Response:
        def render(part: Rows, first_row: int) -> tuple[Any, int]:
            return format_.render(self._answer(model, part, question), first_row)

        self._check_work(model, question, len(rows))
        step = _rows_at_once(model, question)
        parts: Sequence[Rows] = await place.run(_split, rows, step) if len(rows) > step else [rows]
        if len(parts) > 1 and question.on_error == "fail":
            lots = await _read_parts(place, model, parts, question)
            parts = parts if _echoes(question) else lots
        rendered = []
        for number, part in enumerate(parts):
            piece, size = await place.run(render, part, number * step)
            place.hold(2 * size)  # once as a piece, and once joined
            rendered.append(piece)
        body = await place.run(format_.join, rendered, _skipped(rows))
        return _reply(body, format_.media_type, model, _skipped(rows))

    def _check_work(self, model: Model, question: RowQuestion, rows: int) -> None:
        most_rows, most_lines = self._settings.max_shapley_rows, self._settings.max_answer_lines
        if _is_shapley(question) and rows > most_rows:
            raise TooLarge(f"Shapley values are limited to {most_rows:,} rows a request. {CURE}")
        if (lines := rows * _lines(model, question)) > most_lines:
            raise TooLarge(
                f"The answer would have {lines:,} entries; the limit is {most_lines:,}. "
                "Send fewer rows at a time, or lower `top` or `k`."
            )


def _lines(model: Model, question: RowQuestion) -> int:
    """How many lines the answer has for each row."""
    if isinstance(question, ExplainQuestion):
        entries = len(model.entries.columns)
        return min(entries, (question.top or entries) + 1)
    if isinstance(question, ComparablesQuestion):
        return question.k
    return ECHO_LINES if _echoes(question) else 1


def _rows_at_once(model: Model, question: RowQuestion) -> int:
    return SHAPLEY_ROWS_AT_ONCE if _is_shapley(question) else max(LINES_AT_ONCE // _lines(model, question), 1)


def _echoes(question: RowQuestion) -> bool:
    return isinstance(question, PriceQuestion) and question.echo


def _is_shapley(question: RowQuestion) -> bool:
    return isinstance(question, ExplainQuestion) and question.method == "shapley"


def _is_quick(model: Model, question: RowQuestion, rows: int) -> bool:
    return rows <= QUICK_ROWS and rows * _lines(model, question) <= QUICK_LINES and not _is_shapley(question)


def _split(rows: RawRows, step: int) -> list[RawRows]:
    spans = (slice(start, start + step) for start in range(0, len(rows), step))
    return [rows.take(span) if isinstance(rows, Table) else rows[span] for span in spans]


async def _read_parts(place: Place, model: Model, parts: Sequence[Rows], question: Question) -> list[Lots]:
    """Find the bad rows of all parts before any is worked on."""
    lots: list[Lots] = []
    problems: list[Problem] = []
    first_row = 0
    for part in parts:
        try:
            lots.append(await place.run(model.read, part, question))
        except InvalidRows as error:
            if error.problems[0].row is None:  # the header is at fault, in every part alike
                raise
            problems += [
                replace(each, row=first_row + (each.row or 0)) for each in error.problems[:ERRORS_LISTED]
            ]
            if len(problems) >= ERRORS_LISTED:
                break
        first_row += len(part)
    if problems:
        raise InvalidRows(problems)
    return lots


def _skipped(rows: RawRows) -> Sequence[SkippedLine]:
    return rows.skipped if isinstance(rows, Table) else ()


def _reply(body: bytes, media_type: str, model: Model, skipped: Sequence[SkippedLine] = ()) -> Response:
    """CSV and Parquet have no place for the model's name or for skipped lines, so headers carry them."""
    reply = Response(body, media_type=media_type)
    reply.raw_headers += _naming(model.name, model.version)
    if skipped:
        lines = (str(each.line or "sheet") for each in skipped[:SKIPPED_NAMED])
        reply.headers["Hammerprice-Skipped-Lines"] = ", ".join(lines)
    return reply


@lru_cache(64)
def _naming(name: str, version: int) -> tuple[tuple[bytes, bytes], ...]:
    return (b"hammerprice-model", quote(name).encode()), (b"hammerprice-version", b"%d" % version)
