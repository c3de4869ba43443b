"""The one way from a file or a request body to a table. The content decides the format, not the name."""

import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Collection, Generator, Iterator, Set
from contextlib import ExitStack
from pathlib import Path
from typing import IO, cast

import pyarrow as pa

from hammerprice.errors import UnreadableFile
from hammerprice.tables.arrow import parquet_chunks
from hammerprice.tables.delimited import delimited_chunks
from hammerprice.tables.limits import NO_LIMITS, Limits
from hammerprice.tables.table import Table
from hammerprice.tables.workbook import workbook_table
from hammerprice.values import name_key

GZIP, XLS, PARQUET = b"\x1f\x8b", b"\xd0\xcf\x11\xe0", b"PAR1"
ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")

# What the unpackers and Arrow raise for damaged content. zipfile raises RuntimeError for a password.
DAMAGE = (
    *(OSError, EOFError, ValueError, OverflowError, RuntimeError),
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError, pa.ArrowException),
)


def read_table(source: Path | bytes, *, expected: Collection[str] = (), limits: Limits = NO_LIMITS) -> Table:
    """Read CSV, Parquet, xlsx or xls, perhaps in gzip or a zip. `expected` names help to find the header."""
    return Table.joined(list(read_chunks(source, expected=expected, limits=limits)))


def read_chunks(
    source: Path | bytes,
    *,
    expected: Collection[str] = (),
    limits: Limits = NO_LIMITS,
    progress: Callable[[float], None] | None = None,
) -> Generator[Table]:
    """The same rows in at least one chunk, each with the same columns. Only a workbook is held whole.

    `progress` is told the share of the file read, after each chunk has been used.
    """
    prefix = f"{source}: " if isinstance(source, Path) else ""
    try:
        with ExitStack() as stack:
            file = stack.enter_context(_open(source))
            size = file.seek(0, io.SEEK_END)
            for chunk in _chunks(_unpacked(file, stack, limits), set(map(name_key, expected)), limits):
                yield chunk
                if progress:
                    progress(file.tell() / size)
    except UnreadableFile as error:
        raise UnreadableFile(f"{prefix}{error}") from None
    except DAMAGE as error:
        if isinstance(error, OSError) and error.filename:
            raise UnreadableFile(f"{prefix}{error.strerror}.") from None
        raise UnreadableFile(f"{prefix}The file is damaged or cut short ({error}). Save it again.") from None


def _open(source: Path | bytes) -> IO[bytes]:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    return source.open("rb") if source.is_file() else io.BytesIO(source.read_bytes())  # a pipe cannot rewind


def _start(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    start = stream.read(8)
    stream.seek(0)
    return start


def _unpacked(file: IO[bytes], stack: ExitStack, limits: Limits) -> IO[bytes]:
    start = _start(file)
    if start.startswith(GZIP):
        stream = cast(IO[bytes], stack.enter_context(gzip.GzipFile(fileobj=file)))
        if limits.unpacked_bytes is not None:  # gzip does not say how large it is
            limits.check_bytes(stream.seek(limits.unpacked_bytes + 1))
        return stream
    if not start.startswith(ZIP_STARTS):
        return file
    archive = stack.enter_context(zipfile.ZipFile(file))
    limits.check_bytes(sum(member.file_size for member in archive.infolist()))
    names = [
        name
        for name in archive.namelist()
        if not name.endswith(("/", ".DS_Store")) and "__MACOSX" not in name
    ]
    if "[Content_Types].xml" in names:  # an xlsx file is a zip itself
        return file
    if len(names) != 1:
        raise UnreadableFile(f"The zip holds {len(names)} files. Unpack it, or zip the table alone.")
    return stack.enter_context(archive.open(names[0]))


def _chunks(stream: IO[bytes], expected: Set[str], limits: Limits) -> Iterator[Table]:
    start = _start(stream)
    if start.startswith(PARQUET):
        yield from parquet_chunks(stream, limits)
    elif start.startswith((XLS, *ZIP_STARTS)):
        yield workbook_table(stream.read(), expected, limits)
    else:
        yield from delimited_chunks(stream, expected, limits)
