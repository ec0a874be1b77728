"""Posing a problem labels its cases and cuts the folds in which every model is tried."""

from dataclasses import dataclass, replace

import numpy as np

from corrocast.config.spec import HORIZON_DAYS, ProblemSpec
from corrocast.datasets.cases import WEEK, CircuitCases, Dataset, StudyCases, gather
from corrocast.datasets.folds import deal_groups, fold_starts
from corrocast.domain.arrays import Floats, Ints, Mask, Texts
from corrocast.domain.errors import NotEnoughData
from corrocast.domain.history import RATE, History
from corrocast.domain.specimens import Specimens

LEAST_ROWS = 10  # Each of five folds then tests two rows.
LEAST_DAYS = 30  # These are enough for a warm-up and three short folds.
LEAST_FOLDS = 3  # One is the warm-up, and the other two can check each other's intervals.
MOST_DAYS = 1100  # A fit takes three years of labelled days, so that a night's cost stops growing.


@dataclass(frozen=True)
class Fold:
    train: Dataset
    test: Ints  # These are places in `ProblemData.test`.
    known: Mask  # These measured values of `ProblemData.test` may weigh this fold's blend.


@dataclass(frozen=True)
class ProblemData:
    spec: ProblemSpec
    whole: Dataset  # The model that serves is fitted on this.
    test: Dataset  # This holds the test cases of all folds.
    folds: list[Fold]

    @property
    def in_time(self) -> bool:
        return self.spec.kind != "rate"

    def scored(self) -> tuple["ProblemData", Ints]:
        """Gives the folds that count, and their cases' places. A circuit's first fold is a warm-up,
        which only gives the second's blend something to be weighed by."""
        if not self.in_time:
            return self, np.arange(len(self.test))
        kept = np.concatenate([fold.test for fold in self.folds[1:]])
        folds = [
            Fold(fold.train, np.searchsorted(kept, fold.test), fold.known[kept])
            for fold in self.folds[1:]
        ]
        return replace(self, test=self.test.take(kept), folds=folds), kept

    @property
    def materials(self) -> Texts | None:
        key = None if self.in_time else self.spec.study.material_key
        return self.test.cases.column(key) if key else None


def pose(spec: ProblemSpec, data: History | Specimens) -> ProblemData:
    return _study(spec, data) if isinstance(data, Specimens) else _circuit(spec, data)


def _require(spec: ProblemSpec, have: int, need: int, what: str) -> None:
    if have < need:
        raise NotEnoughData(f"{spec.name} needs {need} {what} and has {have}: {need - have} more")


def _numbered(labels: list[str]) -> Ints:
    return np.unique(labels, return_inverse=True)[1]


def _study(spec: ProblemSpec, specimens: Specimens) -> ProblemData:
    usable = np.flatnonzero(np.isfinite(specimens.rate) & (specimens.rate >= 0))
    _require(spec, len(usable), LEAST_ROWS, "rows with a rate")
    rows = StudyCases({key: specimens.factors[key][usable] for key in spec.inputs})
    group = _numbered([str(label) for label in specimens.group[usable]])
    if not group.any():  # One group cannot be held out, so its distinct rows are.
        group = _numbered([str(cells) for cells in zip(*rows.arrays(), strict=True)])
    if not group.any():
        group = np.arange(len(rows))
    labelled = Dataset(rows, specimens.rate[usable, None], group)
    problem = ProblemData(spec, labelled, labelled, [])
    steels = problem.materials
    fold = deal_groups(group, group * 0 if steels is None else _numbered([str(s) for s in steels]))
    folds = [
        Fold(labelled.take(np.flatnonzero(~test)), np.flatnonzero(test), ~test[:, None])
        for test in fold == np.arange(fold.max() + 1)[:, None]
    ]
    return replace(problem, folds=folds)


@dataclass(frozen=True)
class _Circuit:
    """Cuts labelled cases out of a history. Places count its days."""

    history: History
    sensors: History
    labels: Ints

    def days(self, places: Ints) -> Dataset:
        cases = CircuitCases.of(self.sensors, places)
        probe = self.history.select({RATE: self.history.units[RATE]})
        return Dataset(cases, probe.daily[places], cases.day // WEEK, probe.hourly[places, :, 0])

    def issues(self, first: int, stop: int, known: Floats) -> Dataset:
        """Gives the forecasts whose first day ahead is in [first, stop), labelled from `known`."""
        reached = self.labels[(self.labels >= first) & (self.labels < len(known))]
        places = np.unique(reached[:, None] - np.arange(1, HORIZON_DAYS + 1))
        places = places[(places >= first - 1) & (places < stop - 1)]
        cases = CircuitCases.of(self.history, places)
        future = gather(known, places[:, None] + np.arange(1, HORIZON_DAYS + 1))
        rates = future[:, :, cases.keys.index(RATE)]
        labelled = Dataset(cases, rates, cases.day // WEEK, future=future)
        return labelled.take(np.flatnonzero(cases.forecastable))

    def before(self, stop: int, forecast: bool) -> Dataset:
        labels = self.labels[self.labels < stop][-MOST_DAYS:]
        watched = labels[self.sensors.has_values[labels]]
        if not forecast:
            return self.days(watched)
        issues = self.issues(labels[0], stop, self.history.daily[:stop])
        if not self.sensors.units:
            return issues
        return replace(issues, sensor_days=self.days(watched if len(watched) else labels))


def _circuit(spec: ProblemSpec, history: History) -> ProblemData:
    forecast = spec.kind == "forecast"
    units = {key: variable.unit for key, variable in spec.circuit.variables.items()}
    history = history.with_rate(spec.probe).select(units)
    sensors = history.select({key: unit for key, unit in units.items() if key != RATE})
    labels = np.flatnonzero(np.isfinite(history.column(RATE)) & (forecast | sensors.has_values))
    what = "days with a probe reading" if forecast else "days with both probe and sensor readings"
    _require(spec, len(labels), LEAST_DAYS, what)
    circuit, end = _Circuit(history, sensors, labels), len(history)
    starts = labels[fold_starts(len(labels))].tolist()
    if forecast:
        tested = circuit.issues(starts[0], end, history.daily)
    else:
        tested = circuit.days(labels[labels >= starts[0]])
    assert isinstance(tested.cases, CircuitCases)
    ahead = np.arange(1, HORIZON_DAYS + 1) if forecast else np.zeros(1, int)
    target = (tested.cases.day - history.first_day.toordinal())[:, None] + ahead
    folds = []
    for start, stop in zip(starts, [*starts[1:], end], strict=True):
        test = np.flatnonzero((target[:, 0] >= start) & (target[:, 0] < stop))
        if len(test) and len(train := circuit.before(start, forecast)):
            folds.append(Fold(train, test, target < start))
    if len(folds) < LEAST_FOLDS:
        raise NotEnoughData(
            f"{spec.name} needs {LEAST_DAYS} days with a probe reading that follow another "
            f"reading within {HORIZON_DAYS} days"
        )
    return ProblemData(spec, circuit.before(end, forecast), tested, folds)
