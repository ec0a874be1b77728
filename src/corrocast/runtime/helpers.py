"""Starts the servers that a run needs, on loopback, tied to the life of this process."""

import socket
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from corrocast.domain.errors import CorrocastError
from corrocast.runtime.children import spawn
from corrocast.runtime.logs import log_file
from corrocast.runtime.loopback import LOOPBACK
from corrocast.storage.layout import Layout

_START_SECONDS = 180  # Prefect makes its tables on the first start, which a busy machine slows.


def free_port(wanted: int = 0) -> int:
    """Gives `wanted` if nothing listens there, or any free port for 0."""
    try:
        with socket.create_server((LOOPBACK, wanted)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        raise CorrocastError(f"port {wanted} cannot be used: {error.strerror}") from None


@dataclass(frozen=True)
class Helper:
    name: str
    process: "subprocess.Popen[bytes]"
    log: Path

    def check(self) -> None:
        if self.process.poll() is not None:
            raise CorrocastError(f"the {self.name} process stopped; see {self.log}")

    def wait_for(self, port: int) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while time.monotonic() < deadline:
            self.check()
            with socket.socket() as probe:
                if probe.connect_ex((LOOPBACK, port)) == 0:
                    return
            time.sleep(0.02)
        raise CorrocastError(f"the {self.name} process did not start; see {self.log}")


@contextmanager
def helper(
    layout: Layout,
    name: str,
    module: str,
    args: Sequence[str],
    env: Mapping[str, str] | None = None,
) -> Iterator[Helper]:
    log = log_file(layout, name)
    with log.open("ab") as output, spawn(module, args, env, output) as process:
        yield Helper(name, process, log)
