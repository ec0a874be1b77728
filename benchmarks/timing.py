"""Times a whole process, with the peak memory of it and its children."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil

from tests.support.commands import COMMAND, environment

_FLOOR = """
import corrocast, bentoml, evidently, feast, great_expectations, tensorflow, prefect
prefect.flow(name="empty")(lambda: None)()
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float


def _resident(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return sum(p.memory_info().rss for p in (process, *process.children(recursive=True)))
    return 0


def cost(command: list, env: dict[str, str] | None = None) -> Cost:
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(
            list(map(str, command)), stdout=output, stderr=output, env=environment(env)
        )
        while process.poll() is None:
            peak = max(peak, _resident(process))
            with suppress(subprocess.TimeoutExpired, psutil.TimeoutExpired):
                process.wait(0.25)
        seconds = time.perf_counter() - start
        if process.returncode:
            output.seek(0)
            raise RuntimeError(f"{command} failed:\n{output.read().decode()[-3000:]}")
    return Cost(seconds, peak / 1e9)


def corrocast(*args: object) -> Cost:
    return cost([*COMMAND, *args])


def floor() -> float:
    """Seconds to import the five platform libraries and TensorFlow, and run an empty flow.

    The first run makes Prefect's database and is not counted.
    """
    with tempfile.TemporaryDirectory() as home:
        env = {"PREFECT_HOME": home, "BENTOML_HOME": home}
        return min([cost([sys.executable, "-c", _FLOOR], env).seconds for _ in range(3)][1:])
