"""Answers as JSON, CSV or Parquet. Each part of a request is rendered alone, and the parts are joined."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Protocol

import orjson

from app.replies import CSV, JSON, PARQUET
from hammerprice.answers.echo import Echoed
from hammerprice.answers.results import Answers
from hammerprice.tables.table import SkippedLine


class Format(Protocol):
    media_type: str

    def render(self, answers: Answers, first_row: int) -> tuple[Any, int]:
        """A part, and its size in bytes."""

    def join(self, parts: Sequence[Any], skipped: Sequence[SkippedLine]) -> bytes: ...


class JsonFormat:
    media_type = JSON

    def render(self, answers: Answers, first_row: int) -> tuple[Any, int]:
        document = answers.document()
        if first_row and answers.prepared.lots.problems:
            for error in (each for record in document["results"] for each in record.get("errors", ())):
                error["row"] += first_row
        results = orjson.dumps(document.pop("results"))
        # A copy and not a view: only plain bytes are joined without holding up the other threads.
        return (document, results[1:-1]), len(results)

    def join(self, parts: Sequence[Any], skipped: Sequence[SkippedLine]) -> bytes:
        head = parts[0][0] | ({"skipped": skipped} if skipped else {})
        pieces = [piece for _, results in parts for piece in (b",", results)][1:]
        return b"".join([orjson.dumps(head)[:-1], b',"results":[', *pieces, b"]}"])


class TableFormat:
    def __init__(self, media_type: str) -> None:
        self.media_type = media_type

    def render(self, answers: Answers, first_row: int) -> tuple[Any, int]:
        import pyarrow.compute as pc

        table = answers.table()
        if not isinstance(answers, Echoed):  # which has the file's own columns in place of `row`
            table = table.set_column(0, "row", pc.add(table["row"], first_row))
        return table, table.nbytes

    def join(self, parts: Sequence[Any], skipped: Sequence[SkippedLine]) -> bytes:
        from hammerprice.tables.writing import concatenated, csv_bytes, parquet_bytes

        return (csv_bytes if self.media_type == CSV else parquet_bytes)(concatenated(parts))


AS_JSON = JsonFormat()
FORMATS: dict[str, Format] = {JSON: AS_JSON, CSV: TableFormat(CSV), PARQUET: TableFormat(PARQUET)}


@lru_cache(64)
def format_for(accept: bytes) -> Format:
    """The format that an Accept header likes best. JSON where it names none of them."""
    best, best_weight = JSON, 0.0
    for offer in accept.decode("latin-1").lower().replace(" ", "").split(","):
        media_type, *parameters = offer.split(";")
        try:
            weight = next((float(each[2:]) for each in parameters if each.startswith("q=")), 1.0)
        except ValueError:
            continue
        if media_type in FORMATS and weight > best_weight:
            best, best_weight = media_type, weight
    return FORMATS[best]
