"""A problem's labelled cases, and the folds in which every model is tried."""

from dataclasses import dataclass, replace

import numpy as np

from corrocast.config.spec import HORIZON_DAYS, ProblemSpec
from corrocast.datasets.cases import WEEK, Labelled, Rows, Windows, gather
from corrocast.datasets.folds import deal_groups, fold_starts
from corrocast.domain.arrays import Floats, Ints, Mask, Texts
from corrocast.domain.errors import NotEnoughData
from corrocast.domain.history import RATE, History
from corrocast.domain.specimens import Specimens

LEAST_ROWS = 10
LEAST_DAYS = 30
LEAST_FOLDS = 3  # a warm-up, and two that can check each other's intervals
MOST_DAYS = 1100  # labelled days in one fit: three years, so that a night's cost stops growing


@dataclass(frozen=True)
class Side:
    """What one fit may learn from."""

    train: Labelled
    sensor: Labelled | None = None  # for the virtual sensor that a forecast leans on


@dataclass(frozen=True)
class Fold:
    side: Side
    test: Ints  # places in `Problem.tested`
    known: Mask  # the measured values of `Problem.tested` that may weigh this fold's blend


@dataclass(frozen=True)
class Problem:
    spec: ProblemSpec
    whole: Side
    tested: Labelled  # the cases of all folds' tests
    folds: list[Fold]

    @property
    def in_time(self) -> bool:
        return self.spec.kind != "rate"

    def scored(self) -> tuple["Problem", Ints]:
        """The folds that count, and their cases' places. A circuit's first fold does not: it only
        gives the second's blend something to be weighed by."""
        if not self.in_time:
            return self, np.arange(len(self.tested))
        kept = np.concatenate([fold.test for fold in self.folds[1:]])
        folds = [
            Fold(fold.side, np.searchsorted(kept, fold.test), fold.known[kept])
            for fold in self.folds[1:]
        ]
        return replace(self, tested=self.tested.take(kept), folds=folds), kept

    @property
    def materials(self) -> Texts | None:
        key = None if self.in_time else self.spec.study.material_key
        return self.tested.cases.column(key) if key else None


def pose(spec: ProblemSpec, data: History | Specimens) -> Problem:
    return _study(spec, data) if isinstance(data, Specimens) else _circuit(spec, data)


def _require(spec: ProblemSpec, have: int, need: int, what: str) -> None:
    if have < need:
        raise NotEnoughData(f"{spec.name} needs {need} {what} and has {have}: {need - have} more")


def _numbered(labels: list[str]) -> Ints:
    return np.unique(labels, return_inverse=True)[1]


def _study(spec: ProblemSpec, specimens: Specimens) -> Problem:
    usable = np.flatnonzero(np.isfinite(specimens.rate) & (specimens.rate >= 0))
    _require(spec, len(usable), LEAST_ROWS, "rows with a rate")
    rows = Rows({key: specimens.factors[key][usable] for key in spec.inputs})
    group = _numbered([str(label) for label in specimens.group[usable]])
    if not group.any():  # one group cannot be held out, so its distinct rows are
        group = _numbered([str(cells) for cells in zip(*rows.arrays(), strict=True)])
    if not group.any():
        group = np.arange(len(rows))
    labelled = Labelled(rows, specimens.rate[usable, None], group)
    problem = Problem(spec, Side(labelled), labelled, [])
    steels = problem.materials
    fold = deal_groups(group, group * 0 if steels is None else _numbered([str(s) for s in steels]))
    folds = [
        Fold(Side(labelled.take(np.flatnonzero(~test))), np.flatnonzero(test), ~test[:, None])
        for test in fold == np.arange(fold.max() + 1)[:, None]
    ]
    return replace(problem, folds=folds)


@dataclass(frozen=True)
class _Circuit:
    """Cuts labelled cases out of a history. Places count its days."""

    history: History  # the sensors, then the probe
    sensors: History
    labels: Ints

    def days(self, places: Ints) -> Labelled:
        cases = Windows.of(self.sensors, places)
        probe = self.history.daily[places, -1:]
        return Labelled(cases, probe, cases.day // WEEK, self.history.hourly[places, :, -1])

    def issues(self, first: int, stop: int, known: Floats) -> Labelled:
        """The forecasts whose first day ahead is in [first, stop), labelled from `known`."""
        reached = self.labels[(self.labels >= first) & (self.labels < len(known))]
        places = np.unique(reached[:, None] - np.arange(1, HORIZON_DAYS + 1))
        places = places[(places >= first - 1) & (places < stop - 1)]
        cases = Windows.of(self.history, places)
        future = gather(known, places[:, None] + np.arange(1, HORIZON_DAYS + 1))
        labelled = Labelled(cases, future[:, :, -1], cases.day // WEEK, future)
        return labelled.take(np.flatnonzero(cases.forecastable))

    def side(self, stop: int, forecast: bool) -> Side:
        """Of the days before `stop`."""
        labels = self.labels[self.labels < stop][-MOST_DAYS:]
        watched = labels[self.sensors.has_values[labels]]
        if not forecast:
            return Side(self.days(watched))
        issues = self.issues(labels[0], stop, self.history.daily[:stop])
        return Side(issues, self.days(watched if len(watched) else labels))


def _circuit(spec: ProblemSpec, history: History) -> Problem:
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
    assert isinstance(tested.cases, Windows)
    ahead = np.arange(1, HORIZON_DAYS + 1) if forecast else np.zeros(1, int)
    target = (tested.cases.day - history.first_day.toordinal())[:, None] + ahead
    folds = []
    for start, stop in zip(starts, [*starts[1:], end], strict=True):
        test = np.flatnonzero((target[:, 0] >= start) & (target[:, 0] < stop))
        if len(test) and len((side := circuit.side(start, forecast)).train):
            folds.append(Fold(side, test, target < start))
    if len(folds) < LEAST_FOLDS:
        raise NotEnoughData(
            f"{spec.name} needs {LEAST_DAYS} days with a probe reading that follow another "
            f"reading within {HORIZON_DAYS} days"
        )
    return Problem(spec, circuit.side(end, forecast), tested, folds)
