"""Do the surveys of some wells mend the lives of the others?

The fleets are simulated. Their field rates differ from the lab's by an unknown factor, which
scatters between steels, wells and depths, and changes with temperature.
"""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from benchmarks.figures import Figure, show
from corrocast.config.site import Site
from corrocast.domain.arrays import Floats
from corrocast.domain.specimens import Specimens
from corrocast.inference.predictor import Predictor
from corrocast.integrity.remaining_life import assess
from corrocast.records.life import Life, LifeQuestion
from corrocast.training.job import Job, as_table
from corrocast.training.model_selection import train

TODAY = date(2027, 1, 1)
STEELS = {"P110": 0.2, "P110-3Cr": 0.12}  # These are the rates at 90 °C and 5 bar, in mm/y.
WALL, REQUIRED, GAUGE_SD = 10.0, 4.0, 0.05
FACTORS = {
    "material": {"kind": "material"},
    "temperature": {"kind": "temperature", "unit": "degC"},
    "pco2": {"kind": "co2_pressure", "unit": "bar"},
}


def site_of(wells: dict[str, dict]) -> Site:
    study = {"sources": ["lab"], "rate": {"unit": "mm/y"}, "factors": FACTORS}
    sources = {"lab": {"files": "inbox/*.csv", "simulated": True}}
    tables = {"sources": sources, "studies": {"lab": study}, "wells": wells}
    return Site.model_validate({"name": "Simulated field", **tables})


def lab_rate(steel: Floats | float, celsius: Floats, bar: Floats) -> Floats:
    return steel * np.exp((celsius - 90) / 70) * (bar / 5) ** 0.5


def lab_champion(seed: int) -> Predictor:
    random, rows = np.random.default_rng(seed), 60
    material = random.choice(np.array(list(STEELS), object), rows)
    celsius, bar = random.uniform(50, 130, rows), np.exp(random.uniform(0, 3, rows))
    rate = lab_rate(np.array([STEELS[name] for name in material]), celsius, bar)
    factors = {"material": material, "temperature": celsius, "pco2": bar}
    groups = np.arange(rows).astype(str).astype(object)
    specimens = Specimens(factors, rate * random.lognormal(0, 0.2, rows), groups)
    spec = site_of({}).problem("lab/rate")
    outcome = train(Job(spec, as_table(spec, specimens), TODAY), ("log_linear",))
    return Predictor(outcome.card, outcome.files)


@dataclass(frozen=True)
class SimulatedWell:
    keys: dict
    surveys: list[dict]
    age: float
    life: float  # This is the true one, in years from the installation.


def simulate(seed: int, mill: float, wells: int = 40, depths: int = 6) -> list[SimulatedWell]:
    """Each new wall lacks a random share of the mill tolerance, which a survey reads as loss."""
    random = np.random.default_rng(seed)
    factor = random.choice([-1, 1]) * random.uniform(np.log(2), np.log(8))
    by_steel = {name: random.normal(0, 0.2) for name in STEELS}
    slope, well_sd, depth_sd = random.normal(0, 0.3), *random.uniform([0.1, 0.1], [0.4, 0.3])
    fleet = []
    for _ in range(wells):
        steel, down = str(random.choice(list(STEELS))), np.linspace(0, 1, depths)
        celsius = 60 + down * random.uniform(30, 60)
        bar = random.uniform(2, 7) * (1 + 1.5 * down)
        logs = factor + by_steel[steel] + slope * (celsius - 90) / 80 + random.normal(0, well_sd)
        rate = lab_rate(STEELS[steel], celsius, bar) * random.lognormal(logs, depth_sd)
        new = WALL * (1 - random.uniform(0, mill, depths))
        life = float(((new - REQUIRED) / rate).min())
        # A well that is still in service has not yet used up its life.
        days = int(min(random.uniform(3, 15), max(0.8 * life, 1)) * 365.25)
        walls = new - rate * days / 365.25 + random.normal(0, GAUGE_SD, depths)
        places = [f"{3000 * share:.0f} m" for share in down]
        keys = {"study": "lab", "material": steel, "installed": TODAY - timedelta(days)}
        keys |= {"wall": f"{WALL} mm", "required_wall": f"{REQUIRED} mm", "mill_tolerance": mill}
        keys["conditions"] = [
            {"depth": depth, "temperature": float(t), "pco2": float(p)}
            for depth, t, p in zip(places, celsius, bar, strict=True)
        ]
        surveys = [
            {"date": TODAY, "depth": depth, "wall": f"{max(wall, 0.1):.2f} mm"}
            for depth, wall in zip(places, walls, strict=True)
        ]
        fleet.append(SimulatedWell(keys, surveys, days / 365.25, life))
    return fleet


def lives(fleet: list[SimulatedWell], champion: Predictor, surveyed: int) -> list[Life]:
    """The first so many wells have been surveyed."""
    site = site_of(
        {
            str(place): well.keys | {"surveys": well.surveys if place < surveyed else []}
            for place, well in enumerate(fleet)
        }
    )
    return [
        assess(LifeQuestion(well=name), site, lambda _: champion, lambda _: None, TODAY, brief=True)
        for name in site.wells
    ]


def trial(fleet: list[SimulatedWell], champion: Predictor) -> Floats:
    """Gives the unsurveyed wells' error in life before and after, then the shares of them and of
    the surveyed ones that outlast their conservative life. Lives count from the installation."""
    quarter = len(fleet) // 4
    truth = np.array([well.life for well in fleet])

    def years(found: list[Life], key: str) -> Floats:
        ends = [(getattr(life, key) or date.max) - life.installed for life in found]
        return np.array([max(end.days, 1) / 365.25 for end in ends])

    before, after = lives(fleet, champion, 0), lives(fleet, champion, quarter)
    errors = [np.abs(np.log(years(each, "expected_date") / truth)) for each in (before, after)]
    outlast = truth >= years(after, "conservative_date")
    parts = [errors[0][quarter:], errors[1][quarter:], outlast[quarter:], outlast[:quarter]]
    return np.array([part.mean() for part in parts])


def measure(seeds: range = range(1000, 1040)) -> list[Figure]:
    figures, champions = [], {seed: lab_champion(seed) for seed in seeds}
    for mill, walls in ((0.125, "within the mill tolerance"), (0, "known")):
        trials = np.array([trial(simulate(seed, mill), champions[seed]) for seed in seeds])
        before, after, others, surveyed = trials.mean(axis=0)
        halved = int((trials[:, 1] <= trials[:, 0] / 2).sum())
        errors = f"{after:.2f} over {before:.2f}; halved in {halved} of {len(seeds)} fleets"
        name = (
            f"Simulated wells' error in life with a quarter surveyed, over none; new walls {walls}"
        )
        worst = f"{trials[:, 2].min():.0%} in the worst fleet"
        figures += [
            Figure(name, after / before, at_most=0.5, detail=errors),
            Figure("Those that outlast their conservative life, %", 100 * others, 90, detail=worst),
            Figure("The surveyed wells that outlast theirs, %", 100 * surveyed, 90),
        ]
    return figures


if __name__ == "__main__":
    show(measure())
