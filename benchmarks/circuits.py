"""What an added circuit costs, beside the first release, and the night of a large site.

Each simulated circuit has 90 days of hourly readings, or a year of them on the large site.
"""

import subprocess
import tempfile
from datetime import timedelta
from pathlib import Path

from benchmarks.figures import Figure, show
from benchmarks.inboxes import hold_back_last_day
from benchmarks.timing import Cost, cost, floor
from benchmarks.wells import write_fleet, write_study
from corrocast.demo.loop import ZONE, simulate_loop
from corrocast.demo.site import write_loop
from tests.support.commands import COMMAND
from tests.support.sites import yesterday

RELEASE, SEED = "e685e7e", 1300
FEW, MANY = 2, 12
LARGE_CIRCUITS, LARGE_WELLS = 50, 500


def write_circuits(site: Path, count: int, days: int, rest: str = "") -> None:
    loops = (simulate_loop(SEED + n, days, yesterday(), minutes=60) for n in range(count))
    circuits = "".join(write_loop(site, f"loop{n}", loop) for n, loop in enumerate(loops))
    head = f'name = "Simulated"\ntimezone = "{ZONE.key}"\n'
    (site / "site.toml").write_text(head + circuits + rest)


def _two_nights(site: Path, env: dict[str, str] | None = None) -> tuple[Cost, Cost]:
    run, deliver = [*COMMAND, "run", "--site", site], hold_back_last_day(site)
    first = cost([*run, "--as-of", yesterday() - timedelta(1)], env)
    deliver()
    return first, cost(run, env)


def _per_circuit(env: dict[str, str] | None = None) -> list[float]:
    """Gives the seconds that a circuit adds to a first run and to the next night."""
    nights = []
    for count in (FEW, MANY):
        with tempfile.TemporaryDirectory() as folder:
            write_circuits(Path(folder), count, 90)
            nights.append(_two_nights(Path(folder), env))
    return [(many.seconds - few.seconds) / (MANY - FEW) for few, many in zip(*nights, strict=True)]


def added_circuits() -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", RELEASE])
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        subprocess.run([COMMAND[0], "-m", "compileall", "-q", folder], check=True)
        released = _per_circuit({"PYTHONPATH": f"{folder}/src"})
    nights = zip(("first run", "next night"), _per_circuit(), released, strict=True)
    return [
        Figure(
            f"An added circuit over {RELEASE}'s, {night}",
            now / before,
            at_most=0.5,
            detail=f"{now:.2f} s and {before:.2f} s",
        )
        for night, now, before in nights
    ]


def write_large_site(site: Path) -> None:
    write_study(site)
    write_fleet(site, LARGE_WELLS)
    wells = (site / "site.toml").read_text()
    write_circuits(site, LARGE_CIRCUITS, 365, wells[wells.index("[") :])


def large_site() -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        write_large_site(Path(folder))
        first, later = _two_nights(Path(folder))
    unit, title = floor(), f"{LARGE_CIRCUITS} circuits and {LARGE_WELLS} wells, next night"
    return [
        Figure(
            f"{title}, floors",
            later.seconds / unit,
            at_most=6,
            detail=f"{later.seconds:.0f} s; the first run takes {first.seconds:.0f} s",
        ),
        Figure(
            f"{title}, peak GB",
            later.gigabytes,
            at_most=4,
            detail=f"{first.gigabytes:.1f} GB on the first run",
        ),
    ]


def measure() -> list[Figure]:
    return added_circuits() + large_site()


if __name__ == "__main__":
    show(measure())
