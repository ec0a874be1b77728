"""What screening catches and what it wrongly sets aside, on simulated and on real readings."""

import os
import time
from collections import Counter
from collections.abc import Iterable
from datetime import date
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

from benchmarks.figures import Figure, show
from corrocast.api.checking import check
from corrocast.config.circuit import Circuit
from corrocast.config.site import Site, load_site
from corrocast.demo.loop import ZONE, simulate_loop
from corrocast.domain.readings import EVER, Flag
from corrocast.domain.units import convert
from corrocast.screening.features import build_history, screen
from corrocast.sources.direct import read_readings
from corrocast.storage.layout import Layout

LAST_DAY = date(2025, 12, 31)
OTHER_UNITS = {
    "orp": "V",
    "chlorine": "ug/L",
    "conductivity": "mS/cm",
    "flow": "gpm",
    "inlet": "degF",
    "rate": "mm/y",
}
RIVER = {
    "temp": {"kind": "temperature", "unit": "degC"},
    "cond": {"kind": "conductivity", "unit": "uS/cm"},
    "ph": {"kind": "ph"},
    **{key: {} for key in ("do", "turb", "stage")},
}


def planted_faults(seeds: Iterable[int], minutes: int, targets: bool = True) -> list[Figure]:
    """The probe that fails for months is left for the rules to find: nobody has excluded it."""
    planted, caught, good, lost = Counter(), Counter(), 0, 0
    for seed in seeds:
        loop = simulate_loop(seed, 730, LAST_DAY, minutes, intermittent=seed % 2 == 1)
        circuit = loop.circuit.model_copy(update={"exclude": ()})
        stopped = loop.frame.get("running", pd.Series(1, loop.frame.index)).ffill() == 0
        for key, flags in screen(circuit, ZONE, loop.readings(), EVER).items():
            logged = loop.frame[key].notna()
            # What a stopped circuit reads is neither good nor a fault for the rules to find.
            counted = ~(stopped[logged].to_numpy() & (flags == Flag.STOPPED))
            faults, flags = loop.faults[key][logged][counted], flags[counted]
            planted.update(faults[faults != ""])
            caught.update(faults[(faults != "") & (flags != Flag.GOOD) & (flags != Flag.GAP)])
            good += np.count_nonzero(faults == "")
            lost += np.count_nonzero((faults == "") & (flags > Flag.GAP))
    name = f"Simulated loops read every {minutes} minutes"
    dead = planted.pop("failed probe"), caught.pop("failed probe", 0)
    return [
        Figure(
            f"{name}: % of faulty readings flagged",
            100 * caught.total() / planted.total(),
            at_least=95 if targets else None,
            detail=", ".join(
                f"{fault} {caught[fault]}/{n}" for fault, n in sorted(planted.items())
            ),
        ),
        Figure(
            f"{name}: % of a failed probe's readings flagged",
            100 * dead[1] / dead[0],
            at_least=95 if targets else None,
            detail=f"{dead[1]}/{dead[0]}, with no exclusion declared",
        ),
        Figure(
            f"{name}: % of good readings set aside",
            100 * lost / good,
            at_most=0.1,
            detail=f"{lost}/{good}",
        ),
    ]


def unit_steps(seeds: Iterable[int]) -> Figure:
    """Each sensor changes its unit at a random moment, among all the other faults."""
    tried, found = Counter(), Counter()
    for seed in seeds:
        loop, random = simulate_loop(seed, 120, LAST_DAY), np.random.default_rng(seed)
        circuit, readings, steps = loop.circuit, loop.readings(), {}
        for key, unit in OTHER_UNITS.items():
            value = readings[key].value
            steps[key] = step = random.integers(len(value) // 10, len(value) * 9 // 10)
            value[step:] = convert(value[step:], circuit.variables[key].unit, unit)
        flags = screen(circuit, ZONE, readings, EVER)
        for key, step in steps.items():
            tried[key] += 1
            found[key] += bool((flags[key][step:] == Flag.UNIT_CHANGE).mean() > 0.9)
    return Figure(
        "Simulated loops: % of changes of unit held out",
        100 * found.total() / tried.total(),
        detail=", ".join(f"{key} {found[key]}/{count}" for key, count in tried.items()),
    )


def river(shared: Path) -> list[Figure]:
    """Against the readings that the Logan River Observatory removed; only kinds are declared."""
    file = shared / "data/exports/river_raw_and_corrected.csv"
    circuit = Circuit(sources=("river",), probe={"unit": "mpy"}, sensors=RIVER)
    source = {"files": file.name, "time": "datetime"}
    site = Site(
        name="River", timezone="UTC", sources={"river": source}, circuits={"river": circuit}
    )
    flags = screen(circuit, site.zone, read_readings(site, "river", [file]), EVER)
    frame = pd.read_csv(file)
    ours = np.array([flags[key] > Flag.GAP for key in RIVER])
    corrected = frame[[f"{key}_cor" for key in RIVER]].to_numpy().T
    theirs = np.isnan(corrected) | (corrected == -9999)

    def share(name: str, part: np.ndarray, whole: np.ndarray) -> Figure:
        counts = zip(RIVER, (part & whole).sum(axis=1), whole.sum(axis=1), strict=True)
        detail = ", ".join(f"{key} {some}/{every}" for key, some, every in counts)
        return Figure(f"River: % of {name}", 100 * part[whole].mean(), detail=detail)

    return [
        share("the readings that the observatory removed, set aside", ours, theirs),
        share("the readings that the observatory kept, set aside", ours, ~theirs),
    ]


def real_sites(shared: Path) -> list[Figure]:
    shares, unit_flags = {}, 0
    for folder in sorted(path.parent for path in shared.glob("sites/*/site.toml")):
        checked = check(load_site(folder), Layout(folder))
        for seen in (checked["circuits"] | checked["studies"]).values():
            for key, column in seen["columns"].items():
                shares[f"{folder.name}/{key}"] = 100 * column["set_aside"] / column["readings"]
                unit_flags += column["flags"].get("unit_change", 0)
    worst = max(shares, key=shares.get)
    return [
        Figure(
            "Real sites: % of a column set aside, at most", shares[worst], at_most=0.5, detail=worst
        ),
        Figure("Real sites: readings held for a change of unit", unit_flags, at_most=0),
    ]


def one_request(seeds: Iterable[int]) -> Figure:
    times = []
    for seed in seeds:
        loop = simulate_loop(seed, 7, LAST_DAY, 60, faults=False)
        circuit, readings, start = loop.circuit, loop.readings(), time.process_time()
        for _ in range(50):
            build_history(circuit, ZONE, readings, screen(circuit, ZONE, readings, EVER))
        times.append((time.process_time() - start) * 1000 / 50)
    name = "Screen and average a simulated week of 8 hourly tags: ms of CPU"
    return Figure(name, median(times), at_most=2)


def measure(seeds: range = range(1000, 1020)) -> list[Figure]:
    figures = [
        *planted_faults(seeds, 20),
        *planted_faults(seeds, 60),
        *planted_faults(seeds, 1440, targets=False),
        unit_steps(seeds),
        one_request(seeds),
    ]
    if shared := os.environ.get("CORROCAST_SHARED"):
        figures += [*river(Path(shared)), *real_sites(Path(shared))]
    return figures


if __name__ == "__main__":
    show(measure())
