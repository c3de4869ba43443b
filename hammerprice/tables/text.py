"""Bytes to text, a block of whole lines at a time."""

import io
from collections.abc import Iterator
from typing import IO

from hammerprice.errors import UnreadableFile
from hammerprice.tables.limits import Limits

# In order of trust: bytes that are valid in an earlier one are rarely so by chance.
ENCODINGS = {"utf_8": "utf-8-sig", "utf_16": "utf-16", "cp1252": "cp1252"}
SAMPLE_BYTES = 1 << 16
BLOCK_CHARACTERS = 8 << 20
LONGEST_LINE = 1 << 20
NOT_TEXT = "is not text in UTF-8, UTF-16 or Windows-1252. Save the file as CSV UTF-8."


def text_blocks(stream: IO[bytes], limits: Limits) -> Iterator[str]:
    """Each block ends with a line end, and every line end is \\n."""
    text = io.TextIOWrapper(stream, _encoding(stream, limits), errors="surrogateescape")
    lines = 0
    try:
        while block := text.read(BLOCK_CHARACTERS):
            block += text.readline(LONGEST_LINE)
            limits.check_bytes(stream.tell())
            if not block.isascii():
                block.encode()  # fails at the first byte that was escaped, and so finds its line
            yield block if block.endswith("\n") else f"{block}\n"
            lines += block.count("\n")
    except UnicodeEncodeError as error:
        line = lines + error.object.count("\n", 0, error.start) + 1
        raise UnreadableFile(f"Line {line} {NOT_TEXT}") from None
    finally:
        if not stream.closed:
            text.detach()


def _encoding(stream: IO[bytes], limits: Limits) -> str:
    """Judged on the first stretch that is not plain ASCII, wherever in the file that is."""
    while (sample := stream.read(SAMPLE_BYTES)) and sample.isascii():
        limits.check_bytes(stream.tell())
    while not sample[-2:].isascii() and len(sample) < 2 * SAMPLE_BYTES and (more := stream.read(2)):
        sample += more  # end on a whole character
    stream.seek(0)
    if not sample:
        return "utf-8"
    from charset_normalizer import from_bytes

    matches = from_bytes(sample, cp_isolation=list(ENCODINGS), threshold=100, preemptive_behaviour=False)
    found = {name for match in matches for name in match.could_be_from_charset}
    return next((codec for name, codec in ENCODINGS.items() if name in found), "utf-8")
