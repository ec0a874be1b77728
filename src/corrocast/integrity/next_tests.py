"""The lab tests that would most reduce the uncertainty of the fleet's lives, or of a study."""

from dataclasses import dataclass
from datetime import date
from itertools import islice

import numpy as np

from corrocast.config.site import Site
from corrocast.config.spec import ProblemSpec
from corrocast.config.strict import suggest
from corrocast.config.well import Well
from corrocast.datasets.cases import StudyCases, spread_out
from corrocast.datasets.problem import pose
from corrocast.domain.arrays import Floats, Ints
from corrocast.domain.errors import InvalidInput
from corrocast.domain.specimens import Factors, Specimens
from corrocast.domain.units import convert
from corrocast.integrity.exposure import yearly
from corrocast.integrity.field_checks import Z90
from corrocast.integrity.predicted_rates import from_day, steel_values
from corrocast.integrity.projection import least_wall
from corrocast.integrity.surveys import initial_wall
from corrocast.physics.wall import YEAR
from corrocast.plurals import count as counted
from corrocast.records.next_tests import NextTest, NextTests
from corrocast.training.design import MOST_ROWS, Design, joined
from corrocast.training.feasible import DRAWS, Ranges, drawn, is_feasible, is_given, rounded

MOST_TESTS = 100  # Results of the first ones would change any plan that is longer.
# A well counts in full if it may not last this long, and less in proportion if it will.
SERVICE_YEARS = 40
SPENT = 0.01  # A well that even the low rate has long used up counts this much.
SURVEYED = 0.25  # A depth with a survey of its own depends this much less on the lab.
RIVALRY = 4  # A depth with half the worst one's rate counts a sixteenth as much.
WELLS_NAMED = 5
ROWS_AT_ONCE = 2000  # This bounds the memory that a large fleet takes.


@dataclass(frozen=True)
class _Fleet:
    """It has a row for each depth of each well, in the conditions that are to last."""

    names: list[str]
    well: Ints
    conditions: Factors
    allowance: Floats  # This is the wall that may be lost, over a rate of 1 in the study's unit.
    surveyed: Floats
    age: Floats  # These are the well's years in service.

    @classmethod
    def of(cls, site: Site, spec: ProblemSpec, tested: Factors, today: date) -> "_Fleet | None":
        wells = {
            name: well
            for name, well in site.wells.items()
            if isinstance(well, Well) and well.study == spec.subject
        }
        longest = {
            key: float(np.nanmax(tested[key], initial=0))
            for key, factor in spec.inputs.items()
            if factor.kind == "duration"
        }
        rows, tables = [], []
        for place, well in enumerate(wells.values()):
            steel = steel_values(spec.inputs, site.materials, well.material)
            allowance = (initial_wall(well) - least_wall(well)) / yearly(spec.unit, well.wall_unit)
            age = max((today - (well.installed or today)).days, 1) / YEAR
            for depth, periods in well.periods(spec.study).items():
                for period in from_day(periods, today):
                    rows.append((place, allowance, depth in well.surveys_by_depth, age))
                    tables.append(steel | period.values | longest)
        if not rows:
            return None
        conditions = {
            key: np.array([row.get(key) for row in tables], object if f.nature.text else float)
            for key, f in spec.inputs.items()
        }
        places, allowances, surveyed, ages = np.array(rows, float).T
        return cls(list(wells), places.astype(np.int64), conditions, allowances, surveyed, ages)

    def weights(self, design: Design) -> Floats:
        """A life is as uncertain as the rates of the depths that could end it."""
        starts, cases = range(0, len(self.well), ROWS_AT_ONCE), StudyCases(self.conditions)
        parts = (cases.take(np.arange(len(cases))[at : at + ROWS_AT_ONCE]) for at in starts)
        mean, variance = np.hstack([design.predict(part.factors) for part in parts])
        high, worst = np.exp(mean + Z90 * np.sqrt(variance)), np.zeros(len(self.names))
        np.maximum.at(worst, self.well, high)
        rivalry = (high / worst[self.well]) ** RIVALRY
        years = np.maximum(self.allowance / worst[self.well], SERVICE_YEARS)
        share = rivalry / np.bincount(self.well, rivalry)[self.well]
        # No result of a test would give a life back to a well that is spent at its low rate.
        longest = self.allowance / np.exp(mean - Z90 * np.sqrt(variance))
        share *= np.maximum(np.clip(longest / self.age, 0, 1) ** RIVALRY, SPENT)
        return np.asarray(share * SERVICE_YEARS / years * SURVEYED**self.surveyed)

    def as_tests(self, rows: Ints, within: Ranges) -> Factors:
        """Gives those rows' conditions, or the nearest that the rig can hold."""
        return {
            key: cells[rows]
            if cells.dtype == object
            else np.clip(rounded(cells[rows]), *within.get(key, (-np.inf, np.inf)))
            for key, cells in self.conditions.items()
        }


def _check(spec: ProblemSpec, count: int, within: Ranges) -> None:
    if not 1 <= count <= MOST_TESTS:
        raise InvalidInput(f"count must lie between 1 and {MOST_TESTS}")
    numbers = {key: factor for key, factor in spec.inputs.items() if not factor.nature.text}
    for key, (low, high) in within.items():
        if key not in numbers:
            raise InvalidInput(f"within: {key!r} is no numeric factor; {suggest(key, numbers)}")
        least, most = numbers[key].limits
        if not (least <= low <= high <= most and np.isfinite(high - low)):
            raise InvalidInput(
                f"within: {key} needs a low and a high value between {least:g} and {most:g}"
            )


def _rows(conditions: Factors) -> list[tuple[float | str | None, ...]]:
    columns = (np.where(is_given(cells), cells, np.array(None)) for cells in conditions.values())
    return list(zip(*(column.tolist() for column in columns), strict=True))


def _new(spec: ProblemSpec, offered: Factors, tested: Factors, within: Ranges) -> Factors:
    """Keeps the feasible conditions that have not been run, each once."""
    first = {row: place for place, row in reversed(list(enumerate(_rows(offered))))}
    feasible, run = is_feasible(spec.inputs, offered, within), set(_rows(tested))
    kept = sorted(place for row, place in first.items() if feasible[place] and row not in run)
    return StudyCases(offered).take(np.array(kept, np.int64)).factors


def _beyond(conditions: dict[str, float | str | None], tested: Factors) -> list[str]:
    def is_run(key: str, value: float | str) -> bool:
        known = tested[key][is_given(tested[key])]
        if isinstance(value, str) or not len(known):
            return value in known.tolist()
        return bool(known.min() <= value <= known.max())

    return [k for k, value in conditions.items() if value is not None and not is_run(k, value)]


def _days(spec: ProblemSpec, conditions: dict[str, float | str | None]) -> float | None:
    for key, factor in spec.inputs.items():
        if factor.kind == "duration" and factor.unit and (value := conditions[key]):
            return round(convert(float(value), factor.unit, "day"), 6)
    return None


def next_tests(
    site: Site, study: str, specimens: Specimens, count: int, within: Ranges, today: date
) -> NextTests:
    """`within` holds the lowest and highest value that the rig can hold, by factor."""
    spec = site.problem(f"{study}/rate")
    _check(spec, count, within)
    data = pose(spec, specimens).whole
    tested = {key: data.cases.column(key) for key in spec.inputs}
    usual, fleet = drawn(spec.inputs, tested, {}), _Fleet.of(site, spec, tested, today)
    design = Design(spec, data, joined(usual, fleet.conditions) if fleet else usual)
    offered = drawn(spec.inputs, tested, within) if within else usual
    if fleet:
        weights = fleet.weights(design)
        aims = np.argsort(-weights, kind="stable")[:DRAWS]
        targets, weights = StudyCases(fleet.conditions).take(aims).factors, weights[aims]
        offered = joined(fleet.as_tests(aims, within), offered)
    else:
        targets = joined(usual, StudyCases(tested).take(spread_out(len(data), DRAWS)).factors)
        weights = is_feasible(spec.inputs, targets, {}).astype(float)
    weights, candidates = weights / weights.sum(), _new(spec, offered, tested, within)
    if not (rows := _rows(candidates)):
        raise InvalidInput(f"every feasible condition of {study} has been run; widen `within`")

    tests, start = [], design.predict(targets)[1]
    before, total = start, float(weights @ start)
    for choice in islice(design.choose(candidates, targets, weights), count):
        gains, before = weights * (before - choice.variances), choice.variances
        conditions, helped = dict(zip(spec.inputs, rows[choice.candidate], strict=True)), []
        if fleet:
            by_well = np.bincount(fleet.well[aims], gains)
            best = np.argsort(-by_well, kind="stable")[:WELLS_NAMED]
            helped = [fleet.names[well] for well in best if by_well[well] > by_well.max() / 10]
        test = NextTest(
            conditions=conditions,
            days=_days(spec, conditions),
            uncertainty=np.exp(Z90 * np.sqrt(weights @ choice.variances)),
            reduction=gains.sum() / total,
            wells=helped,
            beyond=_beyond(conditions, tested),
        )
        tests.append(test)

    warnings = ["The data is simulated."] * spec.simulated
    if len(tests) < count:
        warnings.append(f"There are only {counted(len(tests), 'distinct new condition')}.")
    if len(data) > MOST_ROWS:
        warnings.append(f"The figures rest on a sample of {MOST_ROWS:,} of the study's rows.")
    if any(test.beyond for test in tests):
        warnings.append("Some conditions lie beyond those run so far. Check that the rig is rated.")
    if fleet:
        warnings.append("This is the lab's part of the uncertainty. Only surveys test the field's.")
    return NextTests(
        study=study,
        aim="lives" if fleet else "study",
        wells=len(fleet.names) if fleet else 0,
        rows=len(data),
        units={key: factor.unit for key, factor in spec.inputs.items()},
        uncertainty=np.exp(Z90 * np.sqrt(total)),
        tests=tests,
        simulated=spec.simulated,
        warnings=warnings,
    )
