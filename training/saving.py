"""Writing a recipe or a page. It appears whole or not at all."""

import os
from pathlib import Path

from hammerprice.errors import InvalidOption


def check_writable(path: Path, suffix: str) -> None:
    """For before long work. The suffix also keeps a slip from overwriting a file of sales."""
    if path.suffix.lower() != suffix:
        raise InvalidOption(f"Cannot write {path}: its name must end with {suffix}.")
    if path.is_dir() or not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise InvalidOption(f"Cannot write {path}. Name a file in a folder that exists and may be written.")


def write_text(path: Path, text: str) -> None:
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.write_text(text, encoding="utf-8")
        partial.replace(path)
    except OSError as error:
        raise InvalidOption(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        if partial.exists():
            partial.unlink()
