"""A borrowed sensor against holding the last coupon's rate, on pairs of simulated circuits.

Each borrower has its own water, a level of half to three times its lender's, a response to water
that is up to a quarter flatter or steeper, and 90-day coupons that are out by 10%. It is scored on
the 90 days after its last coupon. The lender has a year of readings and only the linear models.
Two numbers on the command line give another range of seeds.
"""

import sys
from datetime import date, timedelta

import numpy as np

from benchmarks.figures import Figure, show
from corrocast.config.site import Site
from corrocast.demo.loop import ZONE, SimulatedLoop, simulate_loop
from corrocast.domain.history import History
from corrocast.inference.borrowed import BorrowedSensor
from corrocast.records.coupons import Exposed
from corrocast.screening.features import build_history
from tests.support.training import quick_predictor

EXPOSURE, COUPONS = 90, 4
LAST_DAY = date(2026, 6, 30)
SEEDS = range(1000, 1020)


def _history(site: Site, name: str, loop: SimulatedLoop) -> History:
    circuit = site.circuits[name]
    readings = {key: its for key, its in loop.readings().items() if key in circuit.variables}
    return build_history(circuit, ZONE, readings)


def _pair(seed: int) -> dict[str, float]:
    random = np.random.default_rng(seed)
    lender = simulate_loop(seed, 365, LAST_DAY - timedelta(EXPOSURE), minutes=60)
    borrower = simulate_loop(seed + 500_000, EXPOSURE * (COUPONS + 1), LAST_DAY, minutes=60)
    own = {"sources": ["historian"], "like": "a", "sensors": borrower.declaration["sensors"]}
    site = Site(
        name="Simulated",
        timezone=ZONE.key,
        sources={"historian": {"files": "*.csv", "time": "time"}},
        circuits={"a": lender.declaration, "b": own},
    )
    champion = quick_predictor(site.problem("a/sensor"), _history(site, "a", lender))
    history = _history(site, "b", borrower)
    level, power = np.exp(random.uniform(np.log([0.5, 0.75]), np.log([3, 1.25])))
    hourly = borrower.frame.assign(true=level * 2 * (borrower.truth / 2) ** power)
    true = hourly.groupby(hourly["time"].dt.date)["true"].mean().reindex(history.days).to_numpy()
    coupons = [
        Exposed(
            name="C1010",
            alloy=None,
            state="measured",
            start=history.days[first],
            end=history.days[first + EXPOSURE],
            value=true[first : first + EXPOSURE].mean() * np.exp(0.1 * random.normal()),
        )
        for first in range(0, EXPOSURE * COUPONS, EXPOSURE)
    ]
    true, found = true[-EXPOSURE:], {}
    for known in (0, 1, COUPONS):
        sensor = BorrowedSensor(site, site.programmes["b"], champion)
        sensor.calibrate(history, coupons[COUPONS - known :])
        made = sensor.estimate(history, history.days[-EXPOSURE:])
        found[f"error {known}"] = np.abs(np.log(made.rate / true)).mean()
        found[f"cover {known}"] = ((made.low <= true) & (true <= made.high)).mean()
        found[f"width {known}"] = np.median(made.high / made.rate)
    return found | {"held": np.abs(np.log(coupons[-1].value / true)).mean()}


def measure(seeds: range = SEEDS) -> list[Figure]:
    pairs = [_pair(seed) for seed in seeds]
    mean = {key: float(np.mean([pair[key] for pair in pairs])) for key in pairs[0]}
    error = mean[f"error {COUPONS}"]
    return [
        Figure(
            "Daily error of a borrowed sensor with four coupons, over holding the last",
            error / mean["held"],
            at_most=0.7,
            detail=f"{error:.3f} and {mean['held']:.3f}, on {len(pairs)} simulated pairs",
        ),
        *(
            Figure(
                f"Days inside the borrowed 90% interval, with {known} of the coupons",
                mean[f"cover {known}"],
                at_least=0.85,
                detail=f"its top is {mean[f'width {known}']:.2f} times the estimate",
            )
            for known in (0, 1, COUPONS)
        ),
    ]


if __name__ == "__main__":
    show(measure(range(*map(int, sys.argv[1:])) if sys.argv[1:] else SEEDS))
