"""Keeps what is sent to this machine away from a proxy, which would see its passwords."""

import os

LOOPBACK = "127.0.0.1"


def bypass_proxies() -> None:
    """Clients differ in which spelling of the variable they read, so both get the same hosts."""
    names = ("no_proxy", "NO_PROXY")
    given = [host.strip() for name in names for host in os.environ.get(name, "").split(",")]
    hosts = dict.fromkeys(filter(None, [*given, LOOPBACK, "localhost", "::1"]))
    # Some clients take "*" for every host only when it stands alone.
    os.environ.update(dict.fromkeys(names, "*" if "*" in hosts else ",".join(hosts)))
