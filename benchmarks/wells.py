"""What a simulated fleet of 1,000 wells, 100 of them with logs, adds to a night."""

import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.figures import Figure, show
from benchmarks.timing import corrocast, floor
from tests.support.browser import chromium
from tests.support.fleets import AUTOCLAVE, caliper, las

DEPTHS, LOG_DEPTHS, SEED = 20, 20_000, 1000
STEELS = {"L80-1": 1.0, "3Cr80": 0.15, "L80-13Cr": 0.005}  # These are their rates' factors.
BORE_MM = (3.5 - 2 * 0.254) * 25.4
NIGHTS = ("2026-12-01", "2026-12-02", "2026-12-03")


def write_study(site: Path) -> None:
    random = np.random.default_rng(SEED)
    rows = [
        "Material,Temperature (°C),pCO2 (bar),Chloride (mg/L),Velocity (m/s),Corrosion rate (mm/y)"
    ]
    for steel, degrees, bar, speed in product(STEELS, (50, 90, 130), (1, 6, 20), (1, 2, 3)):
        rate = STEELS[steel] * 0.1 * bar**0.6 * speed**0.4 * np.exp(degrees / 90)
        salt = random.choice([20_000, 50_000, 100_000])
        rows.append(f"{steel},{degrees},{bar},{salt},{speed},{rate * random.lognormal(0, 0.2):.5f}")
    (site / "inbox").mkdir(parents=True)
    (site / "inbox" / "autoclave.csv").write_text("\n".join(rows) + "\n")
    (site / "site.toml").write_text(AUTOCLAVE.partition("[fleets.field]")[0])


def write_fleet(site: Path, wells: int) -> None:
    random = np.random.default_rng(SEED)
    rows = [
        "Well,Material,OD (in),Wall (in),Grade,Design pressure (psi),Installed,Depth (m),"
        "Temperature (°C),Pressure (bar),CO2 (mol%),Chloride (mg/L),Velocity (m/s)"
    ]
    for number in range(wells):
        name, steel, year = f"W-{number}", random.choice(list(STEELS)), random.integers(2012, 2025)
        fluid = (
            f"{random.uniform(1.5, 6):.1f},{random.integers(20, 99)}000,{random.uniform(1, 3):.1f}"
        )
        for at in np.linspace(0, random.uniform(2500, 3000), DEPTHS):
            place = f"{at:.0f},{55 + at / 50:.1f},{90 + at * 0.06:.0f}"
            rows.append(f"{name},{steel},3.5,0.254,L80,5000,{year}-03-01,{place},{fluid}")
        if not number % 10:
            pits = dict(zip(random.uniform(0, 3000, 30), random.exponential(0.5, 30), strict=True))
            step = 3000 / LOG_DEPTHS
            depth, bores = caliper(pits, SEED + number, 0.05, 2, 0.4, step, 3000, BORE_MM)
            curves = {"IDMX.MM": bores, "IDAV.MM": bores - 0.1}
            (site / "inbox" / f"{name}_caliper.las").write_text(las(depth, curves, name))
    (site / "inbox" / "wells.csv").write_text("\n".join(rows) + "\n")
    (site / "site.toml").write_text(AUTOCLAVE)


def _megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def _opening(page: Path) -> float:
    with chromium() as browser:
        tab = browser.new_page()
        start = time.perf_counter()
        tab.goto(page.as_uri())
        tab.locator(".plan tbody tr").last.bounding_box()
        return time.perf_counter() - start


def measure(wells: int = 1000) -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        write_study(site := Path(folder))
        corrocast("run", "--site", site, "--as-of", "2026-11-29")
        bare = corrocast("run", "--site", site, "--as-of", "2026-11-30").seconds
        write_fleet(site, wells)
        costs, sizes = [], []
        for night in NIGHTS:
            costs.append(corrocast("run", "--site", site, "--as-of", night))
            sizes.append(_megabytes(site / "reports"))
        opening, least = _opening(site / "reports" / NIGHTS[-1] / "fleet.html"), floor()
    first, later = costs[0].seconds - bare, min(cost.seconds for cost in costs[1:]) - bare
    of = f"{wells:,} simulated wells"
    return [
        Figure(
            f"Floors that {of} add to a night", later / least, at_most=1, detail=f"{later:.1f} s"
        ),
        Figure(
            "The same, on the night that reads all logs",
            first / least,
            at_most=1,
            detail=f"{first:.1f} s",
        ),
        Figure(f"GB of a night with {of}", max(cost.gigabytes for cost in costs), at_most=2),
        Figure("Seconds to open their inspection plan", opening, at_most=2),
        Figure(
            "MB of reports that each night adds",
            sizes[-1] - sizes[-2],
            detail=f"{sizes[-1]:.0f} MB in all",
        ),
    ]


if __name__ == "__main__":
    show(measure(*map(int, sys.argv[1:])))
