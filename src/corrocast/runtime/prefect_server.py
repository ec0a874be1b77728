"""The Prefect server that a run reports to: the team's, the one of `up`, or one of its own.

Prefect's temporary server is not used, as it outlives a killed run and takes no password.
"""

import json
import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from corrocast.runtime.helpers import Helper, free_port, helper
from corrocast.runtime.loopback import LOOPBACK, bypass_proxies
from corrocast.storage.layout import Layout, replacing, write_file
from corrocast.storage.runs import is_held

API_URL, AUTH = "PREFECT_API_URL", "PREFECT_API_AUTH_STRING"


def settle_in(layout: Layout) -> None:
    """Prefect reads its settings on import, so this comes first."""
    bypass_proxies()
    home = layout.home("prefect")
    home.mkdir(parents=True, exist_ok=True)
    os.environ.update(
        PREFECT_HOME=str(home),
        PREFECT_SERVER_ALLOW_EPHEMERAL_MODE="false",
        PREFECT_LOGGING_EXTRA_LOGGERS="corrocast",
        PREFECT_LOGGING_TO_API_WHEN_MISSING_FLOW="ignore",
    )


def announcement(layout: Layout) -> Path:
    """Tells a run by hand where the server of `up` listens."""
    return layout.home("prefect") / "up.json"


def _password(layout: Layout) -> str:
    """Whoever can reach Prefect's API can run code as us, so even loopback needs one."""
    if not (path := layout.home("prefect") / "password").exists():
        with replacing(path) as scratch:
            scratch.touch(0o600)
            scratch.write_text(f"admin:{secrets.token_urlsafe(16)}")
    return path.read_text()


def is_own_server(layout: Layout) -> bool:
    """Tells the site's own server, where everything is the site's, from a team's."""
    path = layout.home("prefect") / "password"
    return path.exists() and os.environ.get(AUTH) == path.read_text()


@contextmanager
def own_server(layout: Layout, port: int, ui: bool) -> Iterator[tuple[Helper, Callable[[], None]]]:
    """Gives the starting process and a call that waits for it, so that imports can overlap."""
    settle_in(layout)
    home, origin = layout.home("prefect"), f"http://{LOOPBACK}:{port}"
    database, migrated = home / "database", home / "database" / f"ready-{version('prefect')}"
    if not any(database.glob("ready-*")):
        shutil.rmtree(database, ignore_errors=True)  # A kill cut its first start short.
    database.mkdir(exist_ok=True)
    os.environ.update({API_URL: f"{origin}/api", AUTH: _password(layout)})
    settings = {
        "PREFECT_SERVER_API_AUTH_STRING": os.environ[AUTH],
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": origin,
        "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": str(not migrated.exists()),
        "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
        # By default each state of each task has a transaction, which is the server's largest cost.
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "200",
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "2",
        "PREFECT_SERVER_UI_ENABLED": str(ui),
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home / "ui"),
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_HOME": str(database),
        "PREFECT__SERVER_FINAL": "1",
        "PREFECT__SERVER_EPHEMERAL": "" if ui else "1",  # A single run needs no scheduler.
    }
    args = ["--factory", "corrocast.runtime.prefect_app:create_app", "--no-access-log"]
    args += ["--host", LOOPBACK, "--port", str(port), "--timeout-graceful-shutdown", "3"]
    with helper(layout, "prefect", "uvicorn", args, settings) as server:

        def ready() -> None:
            server.wait_for(port)
            migrated.touch()
            if ui:
                write_file(announcement(layout), json.dumps({API_URL: os.environ[API_URL]}))

        yield server, ready


@contextmanager
def server_for_run(layout: Layout) -> Iterator[Callable[[], None]]:
    settle_in(layout)
    announced = announcement(layout)
    if not os.environ.get(API_URL) and is_held(layout, "up") and announced.exists():
        os.environ.update(json.loads(announced.read_text()) | {AUTH: _password(layout)})
    if os.environ.get(API_URL):
        yield lambda: None
        return
    with own_server(layout, free_port(), ui=False) as (_, ready):
        yield ready
