"""Fits the effects model of a circuit's probe, or of a study."""

from collections import Counter
from dataclasses import replace

import numpy as np

from corrocast.config.spec import ProblemSpec
from corrocast.domain.arrays import Floats
from corrocast.domain.history import History
from corrocast.domain.specimens import Specimens
from corrocast.inference.effects import (
    LAGS,
    STEPS_A_DAY,
    Effects,
    Term,
    by_day,
    day_of_logs,
)
from corrocast.inference.input_checks import Z90
from corrocast.training.effects_regression import (
    LEAST_SPREAD,
    Design,
    regress,
)
from corrocast.training.input_groups import (
    LEAST_PAIRS,
    Column,
    correlation,
    follows_the_rate,
    grouped,
    no_cause,
)
from corrocast.training.observations import Observations, observations
from corrocast.training.rate_followers import rate_followers

MOST_INPUTS, MOST_LEVELS = 30, 40  # These bound the time of a fit.
KNOT_SHARES = (0.1, 0.3, 0.7, 0.9)  # The line may bend at these quantiles, and in each far tail.
TAIL_SHARES, LONG_TAIL = (0.2, 0.5), 2.0  # A tail of so many standard deviations holds upsets.
LEAST_WITHIN = 0.1  # Levels with a row each would leave no spread, so this share of it stays.
ERROR_MARGIN = 1.2  # Real errors are less orderly than the model of them.
MEDIAN_MISS = 0.6745  # Half of normal errors lie within so many standard deviations.
SPREAD_MARGIN = 1.15  # The days to come stray further than those that were fitted.


def _causes(spec: ProblemSpec, data: Observations) -> tuple[list[Column], dict[str, str]]:
    """Gives the numbers that may be causes, and the reason why each of the others is none."""
    left_out, usable = {}, []
    for column in data.columns:
        key, seen = column.key, column.values[column.measured]
        if reason := no_cause(key, column.variable, data.in_time):
            left_out[key] = reason
        elif len(seen) and not np.ptp(seen) > 1e-9 * np.abs(seen).max():
            left_out[key] = f"the data cannot show an effect of {key}, which never changed"
        elif len(seen) < (LEAST_PAIRS if data.in_time else 2):
            left_out[key] = f"the data cannot show an effect of {key}, which has too few values"
        else:
            usable.append(column)
    usable.sort(
        key=lambda c: (c.variable.kind == "number", -abs(correlation(c.values, data.log_rates)))
    )
    for column in usable[MOST_INPUTS:]:
        left_out[column.key] = (
            f"{column.key} is not among the {MOST_INPUTS} inputs that are weighed"
        )
    followers = rate_followers(replace(data, columns=usable[:MOST_INPUTS]))
    left_out |= {key: follows_the_rate(key) for key in followers}
    return [column for column in data.columns if column.key not in left_out], left_out


def _knots(driver: Floats) -> list[float]:
    knots = np.quantile(driver, KNOT_SHARES)
    tails = [(knots[0], driver.min()), (knots[-1], driver.max())]
    far = [a + share * (b - a) for a, b in tails if abs(b - a) > LONG_TAIL for share in TAIL_SHARES]
    inside = [knot for knot in (*knots, *far) if driver.min() < knot < driver.max()]
    return sorted({round(float(knot), 3) for knot in inside})


def _outline(spec: ProblemSpec, data: Observations) -> Effects:
    """Gives the terms with all that they need but their weights."""
    columns, left_out = _causes(spec, data)
    terms = grouped(columns, data.log_rates, data.in_time)
    bare = Effects(terms=terms, left_out=left_out, level=0, spread=0)
    for key, term in terms.items():
        values, driver = data.filled[key], bare.driver(term, data.filled)
        daily, seen = (by_day(own) if data.in_time else own for own in (driver, values))
        learned = {
            "ends": (float(daily.min()), float(daily.max())),
            "knots": _knots(driver) if term.leads and not term.sampled else [],
            "seen": [float(f"{value:.5g}") for value in seen[data.labelled].tolist()],
        }
        terms[key] = term.model_copy(update=learned)
    for key in (key for key, variable in spec.inputs.items() if variable.nature.text):
        common = Counter(filter(None, data.filled[key].tolist())).most_common(MOST_LEVELS)
        if common:
            terms[key] = Term(input=key, lead=key, levels=[level for level, _ in common])
        else:
            left_out[key] = f"the data cannot show an effect of {key}, which has no values"
    return bare.model_copy(update={"terms": terms, "left_out": left_out})


def _spread_within(levels: list[Floats], y: Floats) -> float:
    """Steels differ a hundredfold, which says nothing of how much a temperature may do."""
    x = np.column_stack([np.ones(len(y)), *levels])
    within = np.std(y - x @ np.linalg.lstsq(x, y)[0])
    return float(max(within, LEAST_WITHIN * y.std(), LEAST_SPREAD))


def fit_effects(spec: ProblemSpec, source: History | Specimens) -> Effects:
    """`spec` is a virtual sensor's or a study's, and a history has its probe as `rate`."""
    data = observations(spec, source)
    outline, y = _outline(spec, data), data.log_rates[data.labelled]
    # A sampled follower's departures are the lab's scatter, which would seem to have no effect.
    acting = [term for term in outline.terms.values() if term.leads or not term.sampled]
    drivers = [outline.driver(term, data.filled) for term in acting]
    bases = [data.design(t.basis(d), LAGS) for t, d in zip(acting, drivers, strict=True)]
    levels = [basis[:, 0] for term, basis in zip(acting, bases, strict=True) if term.levels]
    size = _spread_within(levels, y)
    between = max(float(y.std()) / size, 1)
    designs = [Design(b, between * bool(t.levels)) for t, b in zip(acting, bases, strict=True)]
    forms = regress(designs, (y - y.mean()) / size, data.moments[data.labelled], data.in_time)
    terms = dict(outline.terms)
    total = np.zeros(len(data.log_rates) * (STEPS_A_DAY if data.in_time else 1))
    for term, driver, design, form in zip(acting, drivers, designs, forms, strict=True):
        width, weights = design.basis.shape[2], size * form.weights
        learned = {
            "lag": LAGS[form.lag],
            "weights": weights[:width].tolist(),
            "passing": weights[width:].tolist(),
            "covariance": (form.covariance[:width, :width] * (ERROR_MARGIN * size) ** 2).tolist(),
        }
        fitted = terms[term.input] = term.model_copy(update=learned)
        total += fitted.course(driver) if data.in_time else fitted.lasting(driver)
    misses = (data.log_means - (day_of_logs(total) if data.in_time else total))[data.labelled]
    level = float(np.median(misses))
    spread = max(
        np.quantile(misses - level, 0.95), Z90 * np.median(np.abs(misses - level)) / MEDIAN_MISS
    )
    return Effects(
        terms=terms, left_out=outline.left_out, level=level, spread=SPREAD_MARGIN * spread
    )
