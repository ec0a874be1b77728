"""Which factors of a study go with the rate: range analysis, and effects net of the others."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from corrocast.config.study import Study
from corrocast.domain.arrays import Floats, Ints
from corrocast.domain.specimens import Specimens
from corrocast.records.card import Record

MOST_SETTINGS, MOST_NAMES = 6, 30  # More values are pooled, or a level would have too few rows.
FASTEST_NAMES = 10  # This many of the fastest levels are never pooled.
ASSOCIATED = 0.2  # From this Cramér's V, a moderate association, two factors count as confounded.
GROUPS_PER_TERM = 3  # A fit to fewer groups of rows for each term is rough.
LARGEST_LOG = 700  # The exponential of much more would overflow.


class Level(Record):
    label: str
    rows: int
    mean: float  # Range analysis calls this K.


class FactorEffect(Record):
    """A spread is the typical rate of the worst level over that of the best."""

    factor: str
    unit: str | None
    levels: list[Level]
    range: float  # This is R, the largest K less the smallest.
    confounded_with: list[str]
    spread_within_material: float | None  # Each material's mean log rate is removed first.
    spread_held_fixed: float | None  # It is None if the rows cannot tell it from other factors.


class RangeAnalysis(Record):
    unit: str
    rows: int
    confounded: bool
    factors: list[FactorEffect]  # The largest range is first.
    notes: list[str]


@dataclass(frozen=True)
class _Levels:
    labels: list[str]
    codes: Ints  # A row without a value has the code after the last label.
    trend: Floats | None = None  # For a pooled number, this holds what its thirds leave out.

    def means(self, values: Floats) -> Floats:
        count = len(self.labels)
        return np.asarray(np.bincount(self.codes, values)[:count] / np.bincount(self.codes)[:count])

    @property
    def indicators(self) -> Floats:
        """Gives a column for each level but the first, and then one for no value."""
        return np.asarray(self.codes[:, None] == np.arange(1, len(self.labels) + 1), float)


def range_analysis(study: Study, specimens: Specimens) -> RangeAnalysis:
    keys = [key for key in study.factors if key in specimens.factors]
    levels = {key: _levels(specimens.factors[key], specimens.rate) for key in keys}
    levels = {key: found for key, found in levels.items() if found.labels}
    positive = specimens.rate[specimens.rate > 0]
    log_rate = np.log(np.maximum(specimens.rate, positive.min() if len(positive) else 1))
    material = next((key for key in levels if study.factors[key].kind == "material"), None)
    within = _within(levels[material], log_rate) if material else None
    with threadpool_limits(1):  # On matrices this small, more threads only wait for each other.
        held, terms = _held_fixed(levels, log_rate)
    pairs = [(a, b) for a, b in combinations(levels, 2) if _associated(levels[a], levels[b])]

    factors = []
    for key, found in levels.items():
        means, rows = found.means(specimens.rate), np.bincount(found.codes)
        net = found.means(within) if within is not None and key != material else None
        factors.append(
            FactorEffect(
                factor=key,
                unit=study.factors[key].unit,
                levels=[
                    Level(label=label, rows=rows[place], mean=means[place])
                    for place, label in enumerate(found.labels)
                ],
                range=np.ptp(means),
                confounded_with=[b if a == key else a for a, b in pairs if key in (a, b)],
                spread_within_material=None if net is None else _spread(net),
                spread_held_fixed=held[key],
            )
        )

    notes = ["These are associations in the measured rows, not causes."]
    if pairs:
        notes.append(
            "The design is confounded: the levels of some factors go together, so a range holds "
            "part of other factors' effects. Prefer the spreads with the others held fixed."
        )
    if (conditions := len(set(specimens.group))) < GROUPS_PER_TERM * terms:
        notes.append(
            f"Holding the others fixed fits {terms} terms to {conditions} groups of rows, so "
            "those spreads are rough."
        )
    if pooled := [key for key, found in levels.items() if found.trend is not None]:
        notes.append(f"Split into thirds, for their many values: {', '.join(pooled)}.")
    return RangeAnalysis(
        unit=study.unit,
        rows=len(specimens),
        confounded=bool(pairs),
        factors=sorted(factors, key=lambda effect: -effect.range),
        notes=notes,
    )


def _levels(values: NDArray[Any], rate: Floats) -> _Levels:
    text = values.dtype == object
    known = np.array([v is not None for v in values], bool) if text else np.isfinite(values)
    given = values[known]
    distinct, places, counts = np.unique(given, return_inverse=True, return_counts=True)
    labels, trend = [v if text else f"{v:.6g}" for v in distinct], None
    if text and len(distinct) > MOST_NAMES:
        # The fastest levels keep their names beside the commonest, or pooling would hide the worst.
        fastest = np.argsort(-np.bincount(places, rate[known]) / counts, kind="stable")
        named = np.isin(np.arange(len(counts)), fastest[:FASTEST_NAMES])
        order = np.lexsort((-counts, ~named))
        places = np.minimum(np.argsort(order), MOST_NAMES - 1)[places]
        labels = [*distinct[order[: MOST_NAMES - 1]], "(the rest)"]
    elif not text and len(distinct) > MOST_SETTINGS:
        # A value falls in the third where the middle of its rows lies, so ties stay together.
        thirds = (3 * (np.cumsum(counts) - counts / 2) / len(given)).astype(int)
        pools = np.unique(thirds, return_inverse=True)[1]
        places = pools[places]
        ends = (distinct[pools == pool][[0, -1]] for pool in range(pools[-1] + 1))
        labels = [f"{a:.6g}" if a == b else f"{a:.6g} to {b:.6g}" for a, b in ends]
        trend = np.where(known, (values - given.mean()) / given.std(), 0)
    codes = np.full(len(values), len(labels))
    codes[known] = places
    return _Levels(labels, codes, trend)


def _spread(log_rates: Floats) -> float:
    return float(np.exp(min(np.ptp(log_rates), LARGEST_LOG)))


def _within(material: _Levels, log_rate: Floats) -> Floats:
    sums, counts = np.bincount(material.codes, log_rate), np.bincount(material.codes)
    return np.asarray(log_rate - (sums / counts)[material.codes])


def _associated(one: _Levels, other: _Levels) -> bool:
    table = np.zeros((one.codes.max() + 1, other.codes.max() + 1))
    np.add.at(table, (one.codes, other.codes), 1)
    even = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    chi2 = ((table - even) ** 2 / even).sum()
    return bool(chi2 > ASSOCIATED**2 * table.sum() * max(min(table.shape) - 1, 1))


def _held_fixed(
    levels: dict[str, _Levels], log_rate: Floats
) -> tuple[dict[str, float | None], int]:
    """Gives each factor's spread in an additive model of the log rate, and the model's terms."""
    blocks, owners = [np.ones((len(log_rate), 1))], [-1]
    for place, found in enumerate(levels.values()):
        trend = [] if found.trend is None else [found.trend[:, None]]
        blocks += [found.indicators, *trend]
        # Having no value is always held fixed, never compared.
        owners += [place] * (len(found.labels) - 1) + [-1] + [place] * len(trend)
    design = np.hstack(blocks)
    gram, moment = design.T @ design, design.T @ log_rate
    owner, small = np.array(owners), 1e-9 * len(log_rate)

    spreads: dict[str, float | None] = {}
    for place, (key, found) in enumerate(levels.items()):
        own, rest, compared = owner == place, owner != place, slice(len(found.labels) - 1)
        # After Frisch and Waugh, a factor's columns lose all that the others explain of them.
        fit = gram[own][:, rest] @ np.linalg.pinv(gram[rest][:, rest], 1e-10, hermitian=True)
        net, gain = gram[own][:, own] - fit @ gram[rest][:, own], moment[own] - fit @ moment[rest]
        spreads[key] = None
        if len(found.labels) > 1 and np.linalg.eigvalsh(net).min() > small:
            effects = np.linalg.solve(net[compared, compared], gain[compared])
            spreads[key] = _spread(np.append(effects, 0))
    return spreads, int(np.linalg.matrix_rank(gram, small, hermitian=True))
