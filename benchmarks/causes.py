"""Are `why`, `what-if` and `window` right, on simulated plants whose truth is known?

Each champion is trained without the plant's last 60 days, and is asked about those too.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

import numpy as np

from benchmarks.cause_plants import CAUSE_OF, Tower, simulate_tower
from benchmarks.figures import Figure, show
from corrocast.assessment.situation import Situation
from corrocast.assessment.what_if import what_if
from corrocast.assessment.why import why
from corrocast.assessment.window import window
from corrocast.inference.champion import LoadedModel
from corrocast.inference.predictor import Predictor
from corrocast.training.job import Job, as_table
from corrocast.training.model_selection import train

UNSEEN_DAYS = 60
EXCURSION = 1.4  # A day is an excursion at so many times the median of the four weeks before.
MATERIAL = 1.1  # An engineer would want to hear of an effect of this size.
CHANGES = {
    "ph": ("+0.2", "-0.3"),
    "dose": ("+10%", "-25%"),
    "conductivity": ("+30%", "-15%"),
    "chloride": ("+20%",),
    "calcium": ("+20%",),
    "outlet": ("+3", "-3"),
    "inlet": ("+3",),
    "orp": ("+80", "-30"),
    "flow": ("+8%", "-25%"),
    "turbidity": ("+50%",),
    "level": ("+0.2",),
    "analyser": ("+30%",),
    "makeup": ("+3%",),
}
WINDOWS = (["ph"], ["dose"], ["conductivity"], ["outlet"], ["ph", "dose"], ["dose", "chloride"])
Check = tuple[str, bool]


def model_of(tower: Tower, unseen: int = UNSEEN_DAYS) -> LoadedModel:
    """The answers do not depend on which model is champion, so the quickest is trained."""
    known = tower.history.between(tower.history.first_day, tower.history.days[-1 - unseen])
    outcome = train(Job(tower.spec, as_table(tower.spec, known), known.last_day), ())
    return LoadedModel(Predictor(outcome.card, outcome.files))


def check_why(tower: Tower, model: LoadedModel) -> Iterator[Check]:
    """The true cause is the one that rose most. An excursion of the drift alone is left out."""
    days, limit = tower.history.days, tower.spec.circuit.alarm_limit
    for day in range(28, len(days)):
        before, parts = slice(day - 28, day), tower.parts | {"drift": tower.drift}
        if tower.rates[day] > EXCURSION * np.median(tower.rates[before]):
            rises = {key: part[day] - np.median(part[before]) for key, part in parts.items()}
            if (true := max(rises, key=rises.get)) != "drift":
                causes = why(model, tower.history, days[day], limit)["causes"]
                yield "led", bool(causes) and CAUSE_OF.get(causes[0]["input"]) == true


def check_what_if(tower: Tower, start: Situation, day: int) -> Iterator[Check]:
    for key, change in ((key, change) for key, changes in CHANGES.items() for change in changes):
        found = what_if(start, {}, {key: change})
        move = found["changes"][0]
        after = tower.log_rate(tower.moved(day, {key: move["after"] - move["before"]}))
        true = after - tower.log_rate(tower.moved(day, {}))
        if abs(true) > np.log(MATERIAL) and key != "calcium":
            yield "stated", found["ratio"] is not None
        if found["ratio"] is not None:
            yield "held", found["ratio_low"] <= np.exp(true) <= found["ratio_high"]
            yield "wrong sign", np.log(found["ratio"]) * true < 0
            yield "invented", true == 0
            yield "rate held", found["low"] <= np.exp(after + tower.drift[day]) <= found["high"]


def check_window(tower: Tower, start: Situation, day: int) -> Iterator[Check]:
    """Each range is tried at its ends and between them, under the drift of the next four weeks."""
    for keys in WINDOWS:
        found = window(start, keys)
        yield "drawn", bool(found["ranges"])
        for box in found["ranges"]:
            for point in product(*(np.linspace(*box[key], 3) for key in keys)):
                steps = {key: x - found["now"][key] for key, x in zip(keys, point, strict=True)}
                logs = tower.log_rate(tower.moved(day, steps)) + tower.drift[day : day + 28 : 7]
                yield from (("under", under) for under in np.exp(logs) < found["limit"])


def checks(seeds: range) -> dict[str, list[bool]]:
    found = defaultdict(list)
    for tower in map(simulate_tower, seeds):
        model, history = model_of(tower), tower.history
        each = list(check_why(tower, model))
        for day in (len(history) - UNSEEN_DAYS, len(history) - 30):
            known = history.between(history.first_day, history.days[day])
            start = Situation.of_circuit(model, known, tower.spec.circuit.alarm_limit)
            each += [*check_what_if(tower, start, day), *check_window(tower, start, day)]
        for name, passed in each:
            found[name].append(bool(passed))
    return found


def measure(seeds: range = range(1000, 1020)) -> list[Figure]:
    found = checks(seeds)

    def share(name: str, words: str, **target: float) -> Figure:
        detail = f"{sum(found[name])} of {len(found[name])}, on {len(seeds)} simulated plants"
        return Figure(f"{words}, %", 100 * np.mean(found[name]), detail=detail, **target)

    return [
        share("led", "Excursion days on which `why` leads with the true cause", at_least=90),
        share("held", "What-if intervals that hold the true ratio", at_least=85),
        share("rate held", "What-if intervals that hold the true rate"),
        share("wrong sign", "Stated effects with the wrong sign", at_most=0),
        share("invented", "Stated effects where there is none"),
        share("stated", "True effects of over 10% that get a number"),
        share("under", "True rates under the limit inside a window", at_least=95),
        share("drawn", "Windows that have a range"),
    ]


if __name__ == "__main__":
    show(measure())
