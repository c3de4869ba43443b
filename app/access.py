"""Who gets in."""

import hashlib
import hmac
from collections.abc import Mapping

from app.replies import Unauthorized, UnexpectedHost
from app.settings import PREFIX, Settings
from hammerprice.errors import HammerpriceError

PROBES = ("/health", "/ready")
PAGES = ("/", "/report", "/docs")  # these hold nothing of a model; they ask for a key, then fetch it
PAGE_FILES = ("/static/", "/docs/")
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


class Access:
    def __init__(self, settings: Settings) -> None:
        self._digests = [_digest(key.encode()) for key in settings.keys()]  # noqa: SIM118 - not a dict
        # Without keys, a page on any site could point its own name at this address and read the answers.
        self._checks_host = bool(settings.allowed_hosts) or not self._digests
        names = (*LOOPBACK_NAMES, settings.host, *settings.allowed_hosts)
        self._hosts = {
            _host_name((f"[{name}]" if "::" in name and "[" not in name else name).encode()) for name in names
        }

    def refusal(self, path: str, headers: Mapping[bytes, bytes]) -> HammerpriceError | None:
        if path in PROBES:
            return None
        if self._checks_host and _host_name(headers.get(b"host", b"")) not in self._hosts:
            return UnexpectedHost(
                f"The service does not answer to that name. Add it to {PREFIX}ALLOWED_HOSTS."
            )
        if (
            self._digests
            and path not in PAGES
            and not path.startswith(PAGE_FILES)
            and not self._knows(headers)
        ):
            return Unauthorized("Send a valid API key, in the header `Authorization: Bearer KEY`.")
        return None

    def _knows(self, headers: Mapping[bytes, bytes]) -> bool:
        scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
        offered = _digest(key.strip())
        # Digests are of one length and all are compared, so the time taken tells nothing of a key.
        matches = [hmac.compare_digest(offered, digest) for digest in self._digests]
        return scheme.lower() == b"bearer" and any(matches)


def _digest(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()


def _host_name(host: bytes) -> bytes:
    """Without its port."""
    name, _, port = host.rpartition(b":")
    return (name if name and port.isdigit() else host).lower()
