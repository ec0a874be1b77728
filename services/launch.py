"""Runs the service's workers on one socket, until a signal stops them."""

import logging
import multiprocessing
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import wait
from tempfile import TemporaryDirectory

from corrocast import __version__
from corrocast.domain.errors import CorrocastError
from corrocast.runtime.children import end_with_parent, stop_on_signals
from corrocast.services.address import listen, url_of
from corrocast.services.registry import bentoml_at
from corrocast.storage.layout import Layout

log = logging.getLogger("corrocast")

SHARED_MEMORY = "/dev/shm"
GRACE_SECONDS = 10  # Requests under way get this long to finish when the service is stopped.


def _is_a_refusal(record: logging.LogRecord) -> bool:
    error = record.exc_info[1] if record.exc_info else None
    return getattr(error, "error_code", 500) < 500


def _show_messages() -> None:
    """Shows ours and the libraries' errors, but no traceback for a client's mistake."""
    screen = logging.StreamHandler()
    screen.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    screen.addFilter(lambda record: not _is_a_refusal(record))
    for name in ("corrocast", "uvicorn.error", "bentoml"):
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [screen], False
        logger.setLevel(logging.INFO if logger is log else logging.ERROR)
    logging.getLogger().addHandler(logging.NullHandler())
    logging.captureWarnings(True)


def _work(layout: Layout, listener: socket.socket) -> None:
    context = bentoml_at(layout).server_context  # BentoML labels its metrics with these.
    context.service_name = context.bento_name = "corrocast"
    context.bento_version = __version__
    import uvicorn

    from corrocast.services.connection import Connection
    from corrocast.services.service import app_of, service_for

    server = uvicorn.Server(
        uvicorn.Config(
            app_of(service_for(layout)),
            http=Connection,
            log_config=None,
            log_level="error",
            access_log=False,
            lifespan="on",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=75,  # A proxy's is shorter, so it never reuses a closed connection.
            timeout_graceful_shutdown=GRACE_SECONDS,
        )
    )
    server.run([listener])
    if not server.started:
        raise CorrocastError("the service could not start")


def _work_for_parent(layout: Layout, listener: socket.socket) -> None:
    end_with_parent()
    _show_messages()
    with suppress(KeyboardInterrupt):
        _work(layout, listener)


@contextmanager
def _shared_counters() -> Iterator[None]:
    """BentoML's /metrics adds up the files in which the workers count.

    They are kept in memory, because a mapped file on a full disk would kill its worker.
    """
    memory = SHARED_MEMORY if os.access(SHARED_MEMORY, os.W_OK) else None
    with TemporaryDirectory(prefix="corrocast-metrics-", dir=memory) as counters:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = counters
        yield


def _supervise(layout: Layout, listener: socket.socket, count: int) -> None:
    spawn = multiprocessing.get_context("spawn")
    workers = [
        spawn.Process(target=_work_for_parent, args=(layout, listener)) for _ in range(count)
    ]
    with ExitStack() as stopping:
        for worker in workers:
            worker.start()
            stopping.callback(worker.join)
        for worker in workers:
            stopping.callback(worker.terminate)
        wait([worker.sentinel for worker in workers])
    raise CorrocastError("a worker ended unexpectedly, so the service has stopped")


def serve(
    layout: Layout,
    host: str,
    port: int,
    workers: int = 1,
    announce: Callable[[str], None] | None = None,
) -> None:
    """Blocks until SIGTERM or Ctrl-C. Call it from the main thread."""
    _show_messages()
    stop_on_signals()
    with suppress(KeyboardInterrupt), listen(host, port) as listener:
        port = listener.getsockname()[1]
        url = url_of(host, port)
        log.info("Serving at %s, with the reports at %s/reports/", url, url)
        if announce:
            announce(url)
        with _shared_counters():
            if workers == 1:
                _work(layout, listener)
            else:
                _supervise(layout, listener, workers)
