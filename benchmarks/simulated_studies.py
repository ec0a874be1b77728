"""Simulates lab studies of varied mechanisms, designs and faults. No value in them is measured."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from corrocast.config.site import Site
from corrocast.config.spec import ProblemSpec
from corrocast.domain.arrays import Floats, Mask
from corrocast.domain.specimens import Factors, Specimens
from corrocast.physics.norsok import norsok_m506

SIZES = (20, 50, 80, 130, 200, 320, 40)  # Their number shares no factor with the other cycles.
UNSEEN = 200  # So many further rows of a study test what was learnt from the first.
LEVELS = 5  # Each study has one category, whose levels differ in rate and in sensitivity.


class Span(NamedTuple):
    low: float
    high: float
    declared: dict[str, str] = {}

    def at(self, share: Floats) -> Floats:
        """A span of over a decade is covered evenly in its logarithm."""
        if 0 < 10 * self.low < self.high:
            return np.asarray(self.low * (self.high / self.low) ** share)
        return self.low + (self.high - self.low) * share


def _celsius(low: float, high: float) -> Span:
    return Span(low, high, {"kind": "temperature", "unit": "degC"})


YEARS, PH = Span(0.5, 12, {"kind": "duration", "unit": "y"}), Span(3.6, 6.4, {"kind": "ph"})
CHLORIDE = Span(50, 50_000, {"kind": "chloride", "unit": "mg/L"})
VELOCITY = Span(0.1, 5, {"kind": "velocity", "unit": "m/s"})


def _sweet(x: Floats, grade: Floats, random: Generator) -> Floats:
    """NORSOK's rate holds for the plainest steel, and chromium protects less when it is hot."""
    celsius, bar, ph, velocity, chloride = x
    bare = np.log(norsok_m506(celsius, bar, ph, 3 * velocity**1.8))
    return np.asarray(bare - grade * (4 - celsius / 60 - 0.1 * np.log(chloride)))


def _atmospheric(x: Floats, grade: Floats, random: Generator) -> Floats:
    """Sulphur and salt add their own losses, and rust slows both by a power of time."""
    celsius, humidity, sulphur, salt, years = x
    warmth = np.where(celsius < 10, 0.15, -0.054) * (celsius - 10)
    first = 1.77 * sulphur**0.52 * np.exp(0.02 * humidity + warmth)
    first += 0.102 * salt**0.62 * np.exp(0.033 * humidity + 0.04 * celsius)
    return np.asarray(np.log(first / 1000) - (0.3 + 0.4 * grade) * np.log(years))


def _inhibited(x: Floats, grade: Floats, random: Generator) -> Floats:
    """An inhibitor covers the steel by Langmuir's isotherm, and leaves it when hot."""
    celsius, dose, acid, hours = x
    held = dose * np.exp(3 * grade - 4 - random.uniform(0.01, 0.06) * (celsius - 25))
    bare = 16 - 4500 / (celsius + 273) + 0.8 * np.log(acid) - 0.15 * np.log(hours)
    return np.asarray(bare + np.log(0.03 + 0.97 / (1 + held)))


def _passive(x: Floats, grade: Floats, random: Generator) -> Floats:
    """An alloy is passive up to a critical temperature, which chloride and acid lower."""
    celsius, chloride, ph, _, _ = x
    beyond = celsius - (50 + 50 * grade - 6 * np.log(chloride) + 6 * ph)
    active = np.exp(0.015 * celsius - 0.4 * ph) / (1 + np.exp(-beyond / random.uniform(1, 8)))
    return np.asarray(np.log(0.004 + active))


def _concrete(x: Floats, grade: Floats, random: Generator) -> Floats:
    """Dry pores limit the current, and wet ones the oxygen. Chloride acts above a threshold."""
    celsius, humidity, chloride, cover, ratio, years = x
    wet = 1 / (np.exp((80 - humidity) / 12) + np.exp((humidity - 92) / 4) * cover / 30)
    salted = 0.15 + np.maximum(chloride - 0.3 - 0.6 * grade, 0) ** 0.7
    return np.asarray(np.log(wet * salted * ratio**2 / years**0.3) + 0.03 * celsius - 3)


def _arbitrary(x: Floats, grade: Floats, random: Generator) -> Floats:
    """Slopes, steps and bends in a few of many inputs multiply each other."""
    z, total = np.vstack([x, grade]) * 2 - 1, np.zeros(len(grade))
    shapes: list[Callable[[Floats], Floats]] = [np.positive, np.sign, np.abs, np.tanh]
    for order in (1, 1, 1, 1, 2, 2, 2, 3):
        parts = [
            shapes[random.integers(4)](z[place] - random.uniform(-0.5, 0.5))
            for place in random.choice(len(z), order, replace=False)
        ]
        total += random.normal(0, 0.6) * np.prod(parts, axis=0)
    return total


@dataclass(frozen=True)
class Mechanism:
    log_rate: Callable[[Floats, Floats, Generator], Floats]
    spans: tuple[Span, ...]


CO2 = Span(0.2, 10, {"kind": "co2_pressure", "unit": "bar"})
MECHANISMS = (
    Mechanism(_sweet, (_celsius(20, 150), CO2, PH, VELOCITY, CHLORIDE)),
    Mechanism(_atmospheric, (_celsius(-5, 28), Span(40, 92), Span(1, 120), Span(1, 500), YEARS)),
    Mechanism(_inhibited, (_celsius(25, 80), Span(0, 500), Span(0.5, 4), Span(2, 72))),
    Mechanism(_passive, (_celsius(20, 110), CHLORIDE, PH, VELOCITY, YEARS)),
    Mechanism(
        _concrete,
        (_celsius(5, 45), Span(55, 99), Span(0, 3), Span(15, 70), Span(0.35, 0.7), YEARS),
    ),
    Mechanism(_arbitrary, (Span(0, 1),) * 10),
)


def _design(random: Generator, rows: int, columns: int) -> tuple[Floats, Floats]:
    """Gives each input's place in its span, and the bias of the laboratory that ran each test."""
    style = random.integers(3)
    if style == 0:  # In a survey the inputs move together.
        mixing = np.eye(columns) + random.normal(0, 0.35, (columns, columns))
        return 1 / (1 + np.exp(-random.normal(size=(rows, columns)) @ mixing)), np.zeros(rows)
    if style == 1:  # A designed experiment has a few settings of each input.
        steps = random.integers(2, 5, columns)
        return random.integers(0, steps + 1, (rows, columns)) / steps, np.zeros(rows)
    # A table from the literature joins papers that each vary a few inputs.
    papers = random.integers(6, 20)
    paper = random.choice(papers, rows, p=random.dirichlet(np.full(papers, 2)))
    varied = random.random((papers, columns)).argsort(axis=1) < 3
    settings, usual = random.integers(0, 7, (rows, columns)) / 6, random.random((papers, columns))
    return np.where(varied[paper], settings, usual[paper]), random.normal(0, 0.35, papers)[paper]


def _measured(random: Generator, logs: Floats) -> Floats:
    """Scatter may have long tails, a balance blurs the low rates, and a few labels are wild."""
    scatter = random.uniform(0.05, 0.3) * random.standard_t(random.choice([3, 5, 30]), len(logs))
    wild = random.random(len(logs)) < random.choice([0, 0, 0.02, 0.06])
    rates = np.exp(logs + scatter + wild * random.normal(0, 2, len(logs)))
    blur = random.choice([0, 0.3]) * np.quantile(rates, 0.1)
    return np.asarray(np.abs(rates + random.normal(0, 1, len(logs)) * blur))


def study_spec(factors: dict[str, dict[str, str]]) -> ProblemSpec:
    study = {"sources": ["lab"], "rate": {"unit": "mm/y"}, "factors": factors}
    tables = {"sources": {"lab": {"files": "*.csv"}}, "studies": {"lab": study}}
    return Site.model_validate({"name": "Simulated", **tables}).problem("lab/rate")


def simulate(seed: int) -> tuple[ProblemSpec, Specimens, Mask]:
    """Gives a study, and marks the rows that are for testing. Some may repeat a known test."""
    random, mechanism = np.random.default_rng(seed), MECHANISMS[seed % len(MECHANISMS)]
    known, spans = SIZES[seed % len(SIZES)], mechanism.spans
    shares, bias = _design(random, known + UNSEEN, len(spans) + 1)
    level = np.minimum(shares[:, -1] * LEVELS, LEVELS - 1).astype(int)
    x = np.array([span.at(share) for span, share in zip(spans, shares.T, strict=False)])
    logs = mechanism.log_rate(x, random.random(LEVELS)[level], random) + bias
    x *= np.where(random.random(x.shape) < random.choice([0, 0.004]), 10, 1)  # A point slips.
    x[random.random(x.shape) < random.choice([0, 0, 0.1]) * random.random((len(x), 1))] = np.nan
    copies = np.ones(len(logs), int)
    copies[:known] = random.choice([1, 1, 1, 2])
    condition = np.repeat(np.arange(len(logs)), copies)
    factors: Factors = {f"x{place}": own[condition] for place, own in enumerate(x)}
    kinds = random.random() < 0.5
    declared = {
        key: span.declared if kinds else {} for key, span in zip(factors, spans, strict=True)
    }
    factors["grade"] = level[condition].astype(str).astype(object)
    held = [own for key, own in factors.items() if declared.get(key) != YEARS.declared]
    groups = np.array([str(cells) for cells in zip(*held, strict=True)], object)
    specimens = Specimens(factors, _measured(random, logs[condition]), groups)
    return study_spec(declared | {"grade": {"kind": "category"}}), specimens, condition >= known
