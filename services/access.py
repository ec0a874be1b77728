"""Who may ask: anyone with the key or, when none is set, programs on this machine."""

import base64
import hashlib
import hmac
import os
from functools import lru_cache
from ipaddress import ip_address

from corrocast.services.replies import Reply, refusal

KEY_VARIABLE = "CORROCAST_API_KEY"


def api_key() -> str | None:
    return os.environ.get(KEY_VARIABLE, "").strip() or None


@lru_cache(maxsize=64)
def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _host_name(header: bytes) -> str:
    host = header[:100].decode("latin-1")
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def _presented(authorization: bytes) -> bytes:
    scheme, _, credentials = authorization.partition(b" ")
    if scheme.lower() == b"bearer":
        return credentials.strip()
    try:
        pair = base64.b64decode(credentials) if scheme.lower() == b"basic" else b""
    except ValueError:
        return b""
    return pair.partition(b":")[2]


class Access:
    def __init__(self, key: str | None) -> None:
        # Digests are compared, so that the time taken tells nothing even of the key's length.
        self._digest = hashlib.sha256(os.fsencode(key)).digest() if key else None

    def refusal(self, headers: dict[bytes, bytes], local_address: str) -> Reply | None:
        if self._digest is None:
            # A Bento can be bound to any address by whoever starts it, and a web page can point
            # its own name at loopback.
            name = _host_name(headers.get(b"host", b"localhost"))
            if is_loopback(local_address) and is_loopback(name):
                return None
            message = f"without {KEY_VARIABLE} set, the service answers only at localhost"
        else:
            presented = hashlib.sha256(_presented(headers.get(b"authorization", b""))).digest()
            if hmac.compare_digest(presented, self._digest):
                return None
            message = "send the API key as a bearer token, or as basic authentication's password"
        challenge = ("www-authenticate", 'Basic realm="Corrocast", charset="UTF-8"')
        return refusal("unauthorized", message, challenge)
