"""Every benchmark in one table. Each runs in a fresh process; name some to run only those."""

import subprocess
import sys

from benchmarks.figures import show

NAMES = [
    "accuracy",
    "studies",
    "sensors",
    "forecasts",
    "intervals",
    "scaling",
    "networks",
    "screening",
    "ingest",
    "database",
    "hazards",
    "borrowing",
    "causes",
    "drift",
    "service",
    "review",
    "interfaces",
    "circuits",
    "fleets",
    "next_tests",
    "wells",
]
ROWS = "from benchmarks import {0}, figures; figures.show({0}.measure(), header=False)"

if __name__ == "__main__":
    show([])
    sys.stdout.flush()
    runs = [subprocess.run([sys.executable, "-c", ROWS.format(n)]) for n in sys.argv[1:] or NAMES]
    sys.exit(any(run.returncode for run in runs))
