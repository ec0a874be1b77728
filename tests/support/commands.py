"""Runs the real command, as a user would."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from threading import Thread

import httpx
import psutil

from corrocast.runtime.helpers import free_port

COMMAND = [sys.executable, "-m", "corrocast"]


def environment(extra=None):
    """Without what this process's own use of the libraries has set."""
    ours = ("PREFECT_", "BENTOML_HOME", "PROMETHEUS_")
    kept = {k: v for k, v in os.environ.items() if not k.startswith(ours)}
    # A Prefect server that a test starts directly must not send telemetry either.
    return kept | {"PREFECT_SERVER_ANALYTICS_ENABLED": "false"} | (extra or {})


def corrocast(*args, status=0, env=None, command=COMMAND, **options):
    done = subprocess.run(
        [*command, *map(str, args)],
        capture_output=True,
        text=True,
        env=environment(env),
        **options,
    )
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def answer(*args, **options):
    return json.loads(corrocast(*args, "--json", **options).stdout)


def eventually(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return found


@contextmanager
def started(*args, env=None, command=COMMAND, **options):
    with subprocess.Popen([*command, *map(str, args)], env=environment(env), **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            process.wait(120)


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@contextmanager
def listening(handler):
    """Gives the port of an HTTP server on loopback."""
    handler.log_message = lambda *_: None
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


def wait_until_ready(process, url):
    def ready():
        assert process.poll() is None, "the service stopped"
        try:
            return httpx.get(f"{url}/readyz").status_code == 200
        except httpx.TransportError:
            return False

    eventually(ready)


@contextmanager
def serving(site, **options):
    """Gives the URL of a real `corrocast serve`."""
    port = free_port()
    with started("serve", "--site", site, "--port", port, **options) as process:
        wait_until_ready(process, url := f"http://127.0.0.1:{port}")
        yield url
