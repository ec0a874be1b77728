"""The service's throughput, latency and memory, beside stock BentoML. It needs `wrk`.

Every server has one worker on loopback, and is loaded in turn over 16 connections. The champions
are those that a run picks on the demo, whose circuits are simulated.

`--ratios` measures only questions by circuit and single lab rows, which takes about a minute.
`--site FOLDER` saves the training, given a demo site that has run in the last three days.
"""

import argparse
import json
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import psutil

from benchmarks.figures import Figure, show
from corrocast.demo.loop import simulate_loop
from corrocast.demo.site import write_demo
from corrocast.runtime.children import spawn
from corrocast.runtime.helpers import free_port
from corrocast.services.service import ANSWER_SECONDS

SEED, BATCH_ROWS = 1000, 10_000
PEERS = f"--working-dir={Path(__file__).parent}"
Request = tuple[str, dict[str, Any]]  # route and body

SCRIPT = """
local requests, turn = {}, 0
function init(args)
  for line in io.lines(args[1]) do
    local route, body = line:match("(%S+) (.*)")
    local headers = {["Content-Type"] = "application/json"}
    requests[#requests + 1] = wrk.format("POST", route, headers, body)
  end
end
function request()
  turn = turn % #requests + 1
  return requests[turn]
end
function done(summary, latency)
  local e = summary.errors
  local failed = e.connect + e.read + e.write + e.status + e.timeout
  print(summary.requests, summary.duration, latency:percentile(99), failed)
end
"""


@dataclass(frozen=True)
class Load:
    requests: int
    per_second: float
    p99_ms: float


def _load(scratch: Path, url: str, requests: list[Request], seconds: int) -> Load:
    script, bodies = scratch / "load.lua", scratch / "requests.txt"
    script.write_text(SCRIPT)
    bodies.write_text("".join(f"{route} {json.dumps(body)}\n" for route, body in requests))
    command = ["wrk", "-t1", "-c16", f"-d{seconds}s", "--timeout=60s", "-s", script, url, bodies]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    count, microseconds, p99, failed = map(float, output.splitlines()[-1].split())
    if failed:
        raise RuntimeError(f"{failed:.0f} requests to {requests[0][0]} failed")
    # It queues behind those that wrk left unanswered, so that the next load finds the cores idle.
    httpx.post(url + requests[0][0], json=requests[0][1], timeout=120).raise_for_status()
    return Load(int(count), count / microseconds * 1e6, p99 / 1000)


@contextmanager
def _serving(scratch: Path, module: str, *args: str) -> Iterator[tuple[str, psutil.Process]]:
    port, env = free_port(), {"BENTOML_HOME": str(scratch / "bentoml"), "CORROCAST_API_KEY": ""}
    url, args = f"http://127.0.0.1:{port}", ("serve", *args, "--host=127.0.0.1", f"--port={port}")
    with (scratch / "servers.log").open("ab") as log, spawn(module, args, env, log) as process:
        while process.poll() is None:
            with suppress(httpx.TransportError):
                if httpx.get(f"{url}/readyz").status_code == 200:
                    break
            time.sleep(0.2)
        else:
            raise RuntimeError((scratch / "servers.log").read_text())
        yield url, psutil.Process(process.pid)


def _coupons(inputs: dict[str, Any], count: int) -> list[dict[str, Any]]:
    draw = random.Random(SEED)
    return [
        {
            key: draw.choice(factor["levels"])
            if "levels" in factor
            else round(draw.uniform(*factor["trained"].values()), 2)
            for key, factor in inputs.items()
        }
        for _ in range(count)
    ]


def _weeks(route: str) -> list[Request]:
    frame = simulate_loop(SEED, 60, date(2025, 7, 1), minutes=60, faults=False).frame
    rows = json.loads(frame.to_json(orient="records", date_format="iso", double_precision=4))
    starts = range(0, len(rows) - 168, 24)
    return [(route, {"circuit": "primary", "readings": rows[at : at + 168]}) for at in starts]


def _batch_seconds(url: str, rows: list[dict[str, Any]]) -> float:
    body = json.dumps({"study": "casing", "rows": rows})
    reply = httpx.post(f"{url}/v1/rate", content=body, timeout=120).raise_for_status()
    return reply.elapsed.total_seconds()


def _memory(
    scratch: Path, url: str, worker: psutil.Process, mix: list[Request], count: int
) -> list[Figure]:
    _load(scratch, url, mix, ANSWER_SECONDS + 2)  # BentoML keeps a timer for each request so long.
    sizes, sent = [worker.memory_info().rss / 1e6], 0
    while sent < count:
        sent += _load(scratch, url, mix, 3).requests
        sizes.append(worker.memory_info().rss / 1e6)
    detail = f"{sizes[0]:.0f} MB, then {sizes[-1]:.0f} MB after {sent:,} mixed requests"
    return [
        Figure("A worker's memory, MB", max(sizes), at_most=500, detail="resident, after batches"),
        Figure("Its growth, MB", sizes[-1] - sizes[0], at_most=5, detail=detail),
    ]


def _ratio(name: str, ours: float, theirs: float, unit: str, **target: float) -> Figure:
    return Figure(name, ours / theirs, **target, detail=f"{ours:,.1f} and {theirs:,.1f} {unit}")


def _keras_speed(scratch: Path, seconds: int) -> float:
    with _serving(scratch, "bentoml", "service_peers:KerasPredict", PEERS) as (url, _):
        rows: list[Request] = [("/ask", {"row": [step / 100] * 5}) for step in range(100)]
        _load(scratch, url, rows, 1)
        return _load(scratch, url, rows, 2 * seconds).per_second


def measure_site(
    site: Path, seconds: int = 3, rounds: int = 3, count: int = 100_000, only_ratios: bool = False
) -> list[Figure]:
    """Measures on a demo site that has run."""
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory()))
        empty, _ = stack.enter_context(_serving(scratch, "bentoml", "service_peers:Empty", PEERS))
        url, worker = stack.enter_context(_serving(scratch, "corrocast", f"--site={site}"))

        problems = httpx.get(f"{url}/v1/problems").json()["problems"]
        coupons = _coupons(problems["casing/rate"]["inputs"], BATCH_ROWS)
        routes, circuits = ("/v1/estimate", "/v1/forecast"), ("primary", "secondary")
        kinds: dict[str, list[Request]] = {
            "empty": [("/ask", {})],
            "circuit": [(route, {"circuit": name}) for route in routes for name in circuits],
            "row": [("/v1/rate", {"study": "casing", "rows": [row]}) for row in coupons[:2000]],
            **{route: _weeks(route) for route in routes if not only_ratios},
        }
        loads: dict[str, list[Load]] = {kind: [] for kind in kinds}
        for _ in range(rounds):
            for kind, requests in kinds.items():
                loads[kind].append(
                    _load(scratch, empty if kind == "empty" else url, requests, seconds)
                )
        speed = {kind: median(load.per_second for load in loads[kind]) for kind in kinds}
        p99 = {kind: median(load.p99_ms for load in loads[kind]) for kind in kinds}
        champion = {name: problem["champion"] for name, problem in problems.items()}

        def share(name: str, kind: str, least: float) -> Figure:
            name = f"{name} over an empty BentoML endpoint"
            return _ratio(name, speed[kind], speed["empty"], "requests/s", at_least=least)

        ratios = [
            share("Questions by circuit", "circuit", 0.7),
            share(f"Single lab rows ({champion['casing/rate']})", "row", 0.45),
        ]
        if only_ratios:
            return ratios
        batch = BATCH_ROWS / median(_batch_seconds(url, coupons) for _ in range(5))
        mix = (
            kinds["circuit"] * 300 + kinds["row"][:760] + [r for k in routes for r in kinds[k][:20]]
        )
        random.Random(SEED).shuffle(mix)
        memory = _memory(scratch, url, worker, mix, count)
        keras = _keras_speed(scratch, seconds)

    return [
        *ratios,
        _ratio(
            "Their p99 over the empty endpoint's", p99["circuit"], p99["empty"], "ms", at_most=2
        ),
        _ratio(
            "Single lab rows over BentoML with Keras `predict`",
            *(speed["row"], keras, "requests/s"),
            at_least=50,
        ),
        share(f"Estimates from an hourly week ({champion['primary/sensor']})", routes[0], 0.15),
        share(f"Forecasts from an hourly week ({champion['primary/forecast']})", routes[1], 0.15),
        _ratio("A batch of 10,000 over single rows", batch, speed["row"], "rows/s", at_least=30),
        *memory,
    ]


def measure(site: Path | None = None, only_ratios: bool = False) -> list[Figure]:
    if not shutil.which("wrk"):
        raise SystemExit("The service benchmark needs the load generator wrk.")
    if site:
        return measure_site(site, only_ratios=only_ratios)
    with TemporaryDirectory() as folder:
        write_demo(Path(folder), days=150, seed=SEED, plain=True)
        run = [sys.executable, "-m", "corrocast", "run", "--site", folder]
        subprocess.run(run, check=True, capture_output=True)
        return measure_site(Path(folder), only_ratios=only_ratios)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--site", type=Path)
    parser.add_argument("--ratios", action="store_true")
    options = parser.parse_args()
    show(measure(options.site, options.ratios))
