"""Anyone with the key may ask or, when none is set, any program on this machine."""

import base64
import hashlib
import hmac
import os

from starlette.types import ASGIApp, Receive, Scope, Send

from corrocast.services.address import KEY_VARIABLE, api_key, is_loopback
from corrocast.services.errors import NO_ROUTE, HttpError
from corrocast.services.exchange import current_exchange

PROBES = ("/livez", "/readyz")  # A supervisor asks for these without the key.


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


class AccessMiddleware:
    """Checks the key, and then hides whatever BentoML serves beyond the service's own routes."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, key = app, api_key()
        # Digests are compared, so that the time taken tells nothing even of the key's length.
        self._digest = hashlib.sha256(os.fsencode(key)).digest() if key else None

    def _refusal(self, headers: dict[bytes, bytes], local_address: str) -> str | None:
        if self._digest is None:
            # A Bento can be bound to any address by whoever starts it, and a web page can point
            # its own name at loopback.
            name = _host_name(headers.get(b"host", b"localhost"))
            if is_loopback(local_address) and is_loopback(name):
                return None
            return f"without {KEY_VARIABLE} set, the service answers only at localhost"
        presented = hashlib.sha256(_presented(headers.get(b"authorization", b""))).digest()
        if hmac.compare_digest(presented, self._digest):
            return None
        return "send the API key as a bearer token, or as basic authentication's password"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"] not in PROBES:
            if refusal := self._refusal(dict(scope["headers"]), scope["server"][0]):
                raise HttpError("unauthorized", refusal)
            if not current_exchange().route:
                raise HttpError("not_found", NO_ROUTE)
        await self._app(scope, receive, send)
