"""From a request's body to raw rows, within the limits."""

import asyncio
import codecs
import gzip
import io
import re
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from pydantic_core import from_json
from starlette.requests import ClientDisconnect, Request

from app.pool import Place
from app.replies import SlowUpload, UnsupportedBody
from app.settings import Settings
from app.visits import visit_of
from hammerprice.errors import TooLarge, UnreadableFile
from hammerprice.tables.limits import CURE, Limits
from hammerprice.tables.table import Table

RawRows = Sequence[object] | Table

SMALL_BODY = 32_768  # bytes; less is parsed on the event loop
MAX_COLUMNS = 2_000
CONTAINERS_PER_ROW = 10  # an empty JSON list takes 3 bytes to send and 64 to hold
HELD_PER_BYTE, HELD_PER_CELL = 5, 16  # about what rows take once parsed, and once read
FORM = b"application/x-www-form-urlencoded"  # what curl says when it is told nothing
_JSON_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*[\[{]")


@dataclass(slots=True)
class Upload:
    """A body as far as it has come."""

    request: Request
    content_type: bytes
    chunks: list[bytes]
    size: int = 0
    whole: bool = False

    async def receive(self) -> int:
        message = await self.request.receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        chunk = message.get("body", b"")
        self.chunks.append(chunk)
        self.size += len(chunk)
        self.whole = not message.get("more_body", False)
        return len(chunk)

    def is_json(self, body: bytes) -> bool:
        """A declared type is believed. Without one, the first character decides."""
        if b"json" in self.content_type:
            return True
        return b"csv" not in self.content_type and _JSON_START.match(body) is not None


class BodyReader:
    def __init__(self, settings: Settings) -> None:
        self._max_bytes, self._seconds = settings.max_body_bytes, settings.upload_seconds
        self._max_containers = settings.max_rows * CONTAINERS_PER_ROW
        self._limits = Limits(settings.max_body_bytes, settings.max_rows, MAX_COLUMNS)

    async def begin(self, request: Request) -> Upload:
        """The whole of a small body, or the start of a large one."""
        headers = visit_of(request).headers
        upload = Upload(request, headers.get(b"content-type", b"").lower(), [])
        if upload.content_type.startswith(b"multipart/"):
            raise UnsupportedBody("Send the file itself, not a form: with curl, --data-binary @FILE.")
        if headers.get(b"content-encoding", b"gzip").lower() not in (b"gzip", b"identity"):
            raise UnsupportedBody("That Content-Encoding is not understood. Use gzip, or none.")
        self._check_size(int(headers.get(b"content-length", 0)))
        while not upload.whole and upload.size <= SMALL_BODY:
            await upload.receive()
        return upload

    def small_records(self, upload: Upload) -> Sequence[object] | None:
        """The rows, if they cost less to parse than to hand to a thread."""
        if upload.size > SMALL_BODY:
            return None
        body = b"".join(upload.chunks)
        return self._records(body) if _JSON_START.match(body) and upload.is_json(body) else None

    async def finish(self, upload: Upload, place: Place, expected: Collection[str]) -> RawRows:
        """`expected` column names help to find a file's header."""
        place.hold(upload.size * HELD_PER_BYTE)
        try:
            async with asyncio.timeout(self._seconds):
                while not upload.whole:
                    place.hold(await upload.receive() * HELD_PER_BYTE)
                    self._check_size(upload.size)
        except TimeoutError:
            raise SlowUpload(f"The body took more than {self._seconds:g} s to arrive. {CURE}") from None
        rows, size = await place.run(self._parse, upload, expected)
        place.hold(max(size - upload.size, 0) * HELD_PER_BYTE + len(rows) * len(expected) * HELD_PER_CELL)
        return rows

    def _check_size(self, size: int) -> None:
        if size > self._max_bytes:
            raise TooLarge(f"The body is larger than {self._max_bytes:,} bytes. {CURE}")

    def _parse(self, upload: Upload, expected: Collection[str]) -> tuple[RawRows, int]:
        """The rows, and the size of the body once unpacked."""
        body = b"".join(upload.chunks)
        upload.chunks.clear()
        if body.startswith(b"\x1f\x8b"):
            body = self._gunzip(body)
        if not body or body.isspace():
            raise UnreadableFile("The body is empty. Send rows as JSON, CSV, Parquet or xlsx.")
        if upload.is_json(body):
            self._check_containers(body)
            return self._records(body), len(body)
        if upload.content_type == FORM and b"\n" not in body and b"\r" not in body:
            raise UnreadableFile("The body is one line. curl -d drops line ends: use --data-binary @FILE.")
        from hammerprice.tables.reading import read_table  # brings pyarrow, which JSON does without

        return read_table(body, expected=expected, limits=self._limits), len(body)

    def _gunzip(self, body: bytes) -> bytes:
        try:
            unpacked = gzip.GzipFile(fileobj=io.BytesIO(body)).read(self._max_bytes + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise UnreadableFile(f"The gzip body is damaged or cut short ({error}). Send it again.") from None
        self._limits.check_bytes(len(unpacked))
        return unpacked

    def _check_containers(self, body: bytes) -> None:
        octets = np.frombuffer(body, np.uint8)
        if sum(np.count_nonzero(octets == opener) for opener in b"[{") > self._max_containers:
            raise TooLarge(f"The body holds more than {self._max_containers:,} objects and lists. {CURE}")

    def _records(self, body: bytes) -> Sequence[object]:
        try:
            parsed = from_json(body.removeprefix(codecs.BOM_UTF8))
        except ValueError as error:
            if "recursion limit" in str(error):
                raise TooLarge("The JSON is nested too deeply. Send each row as one flat object.") from None
            raise UnreadableFile(f"The body is not valid JSON: {error}.") from None
        records = parsed if isinstance(parsed, list) else [parsed]
        widest = max([len(record) for record in records if isinstance(record, dict)], default=0)
        self._limits.check_shape(len(records), widest)
        return records
