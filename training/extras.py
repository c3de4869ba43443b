"""Libraries that the default install leaves out."""

from importlib import import_module
from typing import Any

from hammerprice.errors import InvalidOption

EXTRA_OF = {"lightgbm": "boosters", "xgboost": "boosters", "torch": "neural", "distributed": "cluster"}


class MissingExtra(InvalidOption):
    """An optional library is not installed, or does not load."""


def require(library: str) -> Any:
    try:
        return import_module(library)
    except ImportError as error:
        raise MissingExtra(
            f"{library} is not installed. Add it with: pip install 'hammerprice[{EXTRA_OF[library]}]'"
        ) from error
    except OSError as error:
        raise MissingExtra(f"{library} needs a system library that is missing: {error}") from error
