"""How a first run grows from 2 to 20 simulated circuits, each with 90 days of hourly readings."""

import tempfile
from pathlib import Path

from benchmarks.figures import Figure, show
from benchmarks.timing import Cost, corrocast
from corrocast.demo.loop import ZONE, simulate_loop
from corrocast.demo.site import write_loop
from tests.support.sites import yesterday


def _first_run(count: int) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        site = Path(folder)
        circuits = (
            write_loop(site, f"loop{n}", simulate_loop(1100 + n, 90, yesterday(), minutes=60))
            for n in range(count)
        )
        head = f'name = "Simulated"\ntimezone = "{ZONE.key}"\n'
        (site / "site.toml").write_text(head + "".join(circuits))
        return corrocast("run", "--site", site)


def measure() -> list[Figure]:
    few, some, many = (_first_run(count) for count in (2, 8, 20))
    early, late = (some.seconds - few.seconds) / 6, (many.seconds - some.seconds) / 12
    return [
        Figure(
            "Time per added circuit, 9th to 20th over 3rd to 8th",
            late / early,
            at_most=1.1,
            detail=f"{late:.1f} s and {early:.1f} s; the target allows 10% for noise",
        ),
        Figure(
            "Peak memory, 20 circuits over 2",
            many.gigabytes / few.gigabytes,
            at_most=2,
            detail=f"{many.gigabytes:.2f} GB and {few.gigabytes:.2f} GB",
        ),
    ]


if __name__ == "__main__":
    show(measure())
