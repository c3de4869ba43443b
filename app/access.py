"""Who gets in."""

import hashlib
import hmac
from collections.abc import Mapping

from app.replies import Unauthorized, UnexpectedHost
from app.settings import PREFIX, Settings

PROBES = ("/health", "/ready")
PAGES = ("/", "/report", "/docs")  # these hold nothing of a model; they ask for a key, then fetch it
PAGE_FILES = ("/static/", "/docs/")
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")


class Access:
    def __init__(self, settings: Settings) -> None:
        self._digests = [_digest(key.encode()) for key in settings.checked_keys()]
        # Without keys, a page on any site could point its own name at this address and read the answers.
        self._checks_host = bool(settings.allowed_hosts) or not self._digests
        names = (*LOOPBACK_NAMES, settings.host, *settings.allowed_hosts)
        self._hosts = {_host_name(name.encode()) for name in names}

    def check(self, path: str, headers: Mapping[bytes, bytes]) -> None:
        if path in PROBES:
            return
        if self._checks_host and _host_name(headers.get(b"host", b"")) not in self._hosts:
            raise UnexpectedHost(
                f"The service does not answer to that name. Add it to {PREFIX}ALLOWED_HOSTS."
            )
        if self._digests and not (path in PAGES or path.startswith(PAGE_FILES) or self._has_key(headers)):
            raise Unauthorized("Send a valid API key, in the header `Authorization: Bearer KEY`.")

    def _has_key(self, headers: Mapping[bytes, bytes]) -> bool:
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
