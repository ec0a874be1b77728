"""Does the verdict ever say that all is well while a pipe corrodes, and how often does it cry wolf?

Simulated readings go through the night's own screening, champions and verdict, with no storage.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import timedelta
from itertools import cycle, product

from benchmarks.figures import Figure, show
from benchmarks.hazard_plants import (
    CAUSES,
    DAYS,
    FIRST_DAY,
    SHAPES,
    STATES,
    TRAINED_DAYS,
    ZONE,
    Plant,
    calm_plant,
    hazard,
)
from corrocast.assessment.evidence import CircuitEvidence, probe_record
from corrocast.assessment.verdicts import alert_for, judge
from corrocast.config.spec import ProblemSpec
from corrocast.domain.alerts import Alert
from corrocast.domain.errors import InvalidInput
from corrocast.domain.verdict import Verdict
from corrocast.inference.predictor import Predictor
from corrocast.screening.as_read import history_as_read
from corrocast.screening.features import build_history, flags_of, history_of
from corrocast.screening.rules import circuit_rules
from corrocast.training.job import Job, as_table
from corrocast.training.model_selection import train

ALARMS = ("over", "suspect")
# Plants take these in turn. Trees stay flat outside their range, which is the hard case.
_MODELS = ((), ("log_linear", "damped_level"), ("hourly_trees", "damped_level"))
Champions = dict[str, Predictor]


def champions_for(plant: Plant, seed: int) -> Champions:
    history, champions = build_history(plant.circuit, ZONE, plant.readings(TRAINED_DAYS - 1)), {}
    for kind in ("sensor", "forecast") if (models := _MODELS[seed % len(_MODELS)]) else ():
        spec = ProblemSpec(subject="loop", kind=kind, declared=plant.circuit, timezone=ZONE.key)
        outcome = train(Job(spec, as_table(spec, history), history.last_day), models)
        champions[kind] = Predictor(outcome.card, outcome.files)
    return champions


def verdict_on(plant: Plant, night: int, champions: Champions, alert: Alert | None) -> Verdict:
    circuit, as_of = plant.circuit, FIRST_DAY + timedelta(night)
    sensors = circuit_rules(circuit, ZONE, plant.readings(night))
    history = history_of(sensors, flags := flags_of(sensors))
    record = probe_record(circuit, history, history_as_read(sensors, flags, history), as_of)
    estimated = forecast = None
    if champions:
        days = history.select(champions["sensor"].card.spec.input_units).days_with_values[-40:]
        estimated = champions["sensor"].estimate(history, days)
        with suppress(InvalidInput):
            forecast = champions["forecast"].forecast(history.window(history.last_day))
    skilled = bool(champions) and champions["sensor"].card.skill
    return judge(CircuitEvidence(record, ZONE, as_of, 3, estimated, skilled, forecast), alert)


def missed_hazards(seeds: range, each: int, verdict: Callable = verdict_on) -> Iterator[str]:
    """Each night is judged as a first run would, with no open alert to lean on."""
    kinds = cycle(product(SHAPES, CAUSES, STATES))
    for seed in seeds:
        champions = champions_for(calm := calm_plant(seed), seed)
        for number in range(each):
            case = hazard(calm, seed * 1000 + number, *next(kinds))
            places = {0, 1, 3, 8, len(case.nights) - 1}
            for night in (night for place, night in enumerate(case.nights) if place in places):
                if (found := verdict(case.plant, night, champions, None)).level not in ALARMS:
                    yield f"{seed}/{number} {case.name}, night {night}: {found}"
                    break


def calm_nights(seeds: range, probe_faults: bool, verdict: Callable = verdict_on) -> Counter[str]:
    """Each night carries the corrosion alert that the night before left open."""
    levels: Counter[str] = Counter()
    for seed in seeds:
        plant, alert = calm_plant(seed, probe_faults), None
        champions = champions_for(plant, seed)
        for night in range(TRAINED_DAYS, DAYS):
            found = verdict(plant, night, champions, alert)
            levels[found.level] += 1
            as_of = FIRST_DAY + timedelta(night)
            alert = alert_for("loop", found, as_of) if found.level in ALARMS else None
    return levels


def measure() -> list[Figure]:
    missed = list(missed_hazards(range(1000, 1040), 25))
    name = "Simulated hazards that are over or suspect, % of 1,000"
    figures = [Figure(name, 100 - len(missed) / 10, at_least=100, detail="; ".join(missed[:3]))]
    for faults, probe in ((False, "sound"), (True, "failing")):
        levels = calm_nights(range(2000, 2045), faults)
        alarms, detail = sum(levels[level] for level in ALARMS), str(dict(levels))
        name = f"Simulated calm nights that are over or suspect, with a {probe} probe, %"
        figures.append(Figure(name, 100 * alarms / levels.total(), at_most=1, detail=detail))
        if not faults:
            figures.append(Figure("Those that are ok, %", 100 * levels["ok"] / levels.total(), 97))
    return figures


if __name__ == "__main__":
    show(measure())
