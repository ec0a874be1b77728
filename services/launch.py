"""Runs the service's workers on one socket, until a signal stops them."""

import logging
import multiprocessing
import os
import shutil
import socket
from collections.abc import Callable
from contextlib import ExitStack, suppress
from multiprocessing.connection import wait

from corrocast.domain.errors import ConfigurationError, CorrocastError
from corrocast.runtime.children import end_with_parent, stop_on_signals
from corrocast.services.access import KEY_VARIABLE, api_key, is_loopback
from corrocast.services.registry import bentoml_at
from corrocast.storage.layout import Layout

log = logging.getLogger("corrocast")

GRACE_SECONDS = 10  # for requests under way when the service is stopped


def _listen(host: str, port: int) -> socket.socket:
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
    _listen(host, port).close()


def _show_messages() -> None:
    """Ours, and the web server's errors."""
    screen = logging.StreamHandler()
    screen.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    for logger in (log, logging.getLogger("uvicorn.error")):
        logger.handlers, logger.propagate = [screen], False
    log.setLevel(logging.INFO)
    logging.getLogger().addHandler(logging.NullHandler())
    logging.captureWarnings(True)


def _work(layout: Layout, listener: socket.socket) -> None:
    bentoml_at(layout)
    import uvicorn

    from corrocast.services.connection import Connection
    from corrocast.services.service import service_for

    server = uvicorn.Server(
        uvicorn.Config(
            service_for(layout).to_asgi(),
            http=Connection,
            log_config=None,
            log_level="error",
            access_log=False,
            lifespan="on",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=75,  # longer than a proxy's, which would else reuse a closed one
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


def _supervise(layout: Layout, listener: socket.socket, count: int) -> None:
    counters = layout.home("bentoml") / "metrics" / str(listener.getsockname()[1])
    shutil.rmtree(counters, ignore_errors=True)
    counters.mkdir(parents=True)
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(counters)
    spawn = multiprocessing.get_context("spawn")
    workers = [
        spawn.Process(target=_work_for_parent, args=(layout, listener)) for _ in range(count)
    ]
    with ExitStack() as stopping:
        stopping.callback(shutil.rmtree, counters, ignore_errors=True)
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
    with suppress(KeyboardInterrupt), _listen(host, port) as listener:
        url = url_of(host, listener.getsockname()[1])
        log.info("Serving at %s, with the reports at %s/reports/", url, url)
        if announce:
            announce(url)
        if workers == 1:
            _work(layout, listener)
        else:
            _supervise(layout, listener, workers)
