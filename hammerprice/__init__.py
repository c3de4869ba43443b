"""What will this lot fetch, how sure is that, why, and what would change it.

model = hammerprice.load()                       # or hammerprice.Client("http://localhost:8000")
model.predict(frame)
"""

from importlib import import_module
from typing import TYPE_CHECKING

from hammerprice.errors import (
    AccessDenied,
    DamagedBundle,
    HammerpriceError,
    InvalidOption,
    InvalidRows,
    ServiceUnavailable,
    TooLarge,
    UnknownModel,
    UnreadableFile,
)

if TYPE_CHECKING:
    from hammerprice.client import Client
    from hammerprice.local import load

__all__ = [
    "AccessDenied",
    "Client",
    "DamagedBundle",
    "HammerpriceError",
    "InvalidOption",
    "InvalidRows",
    "ServiceUnavailable",
    "TooLarge",
    "UnknownModel",
    "UnreadableFile",
    "load",
]

# These bring pandas with them, which the service and the command should not wait for.
_ON_DEMAND = {"Client": "hammerprice.client", "load": "hammerprice.local"}


def __getattr__(name: str) -> object:
    if name not in _ON_DEMAND:
        raise AttributeError(f"module 'hammerprice' has no attribute {name!r}")
    return getattr(import_module(_ON_DEMAND[name]), name)
