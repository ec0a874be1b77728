"""The service listens on loopback, or elsewhere only once it has a key."""

import os
import socket
from functools import lru_cache
from ipaddress import ip_address

from corrocast.domain.errors import ConfigurationError, CorrocastError

KEY_VARIABLE = "CORROCAST_API_KEY"


def api_key() -> str | None:
    return os.environ.get(KEY_VARIABLE, "").strip() or None


@lru_cache(maxsize=64)
def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def listen(host: str, port: int) -> socket.socket:
    if not is_loopback(host) and not api_key():
        raise ConfigurationError(
            f"--host {host} would open the service to other machines; set {KEY_VARIABLE} first"
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = error.strerror.partition(" (")[0] if error.strerror else error
        raise CorrocastError(
            f"cannot listen on {host}, port {port}: {cause}. Choose another --port or --host"
        ) from None


def url_of(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def check_address(host: str, port: int) -> None:
    """Raises what `serve` would for that address."""
    listen(host, port).close()
