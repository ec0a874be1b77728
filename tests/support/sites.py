"""Changes that users make to a site, and what it then answers."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pytest

from corrocast.demo.loop import ZONE
from corrocast.runtime.helpers import free_port
from tests.support.commands import corrocast


def yesterday():
    return pd.Timestamp.now(ZONE).date() - timedelta(1)


def add_to_site(site, text):
    with (site / "site.toml").open("a") as file:
        file.write(f"\n{text}\n")


def correct_last_days(site, factor=1.1):
    """The historian sends the primary circuit's last three days again, with other values."""
    rows = pd.read_csv(site / "inbox/primary/simulated.csv").tail(216)
    rows[["rate", "chlorine"]] *= factor
    rows.to_csv(site / "inbox/primary/z-corrected.csv", index=False)


def champions(summary):
    return {
        name: (problem["champion"], problem["version"], problem["error"])
        for name, problem in summary["problems"].items()
    }


def predictions(site):
    """What `predict` prints for each kind of problem."""
    recent = site / "recent.csv"
    pd.read_csv(site / "inbox/primary/simulated.csv").tail(72 * 12).to_csv(recent, index=False)
    files = {
        "primary/sensor": recent,
        "primary/forecast": recent,
        "casing/rate": site / "inbox/lab/casing.csv",
    }
    return {
        problem: corrocast("predict", problem, file, "--site", site).stdout
        for problem, file in files.items()
    }


@contextmanager
def postgres():
    """A server of our own; gives its URL."""
    on_path = shutil.which("initdb")
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [on_path]
    if not found[-1]:
        pytest.skip("PostgreSQL is not installed")
    programs, port = Path(found[-1]).parent, free_port()
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *args):
            command = [programs / program, "-D", f"{folder}/data", *args]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--username=corrocast", "--auth=trust", "--no-sync", "--encoding=UTF8")
        options = f"-p {port} -h 127.0.0.1 -k {folder} -F"
        run("pg_ctl", "start", "--wait", "-l", f"{folder}/log", "-o", options)
        try:
            yield f"postgresql://corrocast:s3cret@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")
