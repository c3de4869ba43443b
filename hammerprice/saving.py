"""Writing a file for the user. It appears whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from hammerprice.errors import InvalidOption


def check_writable(path: Path, suffix: str) -> None:
    """For before long work. The suffix also keeps a slip from overwriting a file of sales."""
    if path.suffix.lower() != suffix:
        raise InvalidOption(f"Cannot write {path}: its name must end with {suffix}.")
    if path.is_dir() or not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise InvalidOption(f"Cannot write {path}. Name a file in a folder that exists and may be written.")


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the path's place once it is complete."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise InvalidOption(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        if partial.exists():
            partial.unlink()
