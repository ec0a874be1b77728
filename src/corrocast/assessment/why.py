"""Splits a day's change from the recent normal among the inputs."""

from datetime import date, timedelta

import numpy as np

from corrocast.assessment.cause_words import amount, times
from corrocast.assessment.champions import basis, beyond_training, effects_of, measured_rates
from corrocast.assessment.course import Course
from corrocast.datasets.cases import WEEK
from corrocast.datasets.preprocessor import log_rate
from corrocast.domain.arrays import Floats, Ints
from corrocast.domain.errors import InvalidInput
from corrocast.domain.history import WINDOW_DAYS, History
from corrocast.inference.champion import LoadedModel
from corrocast.inference.effects import Term, by_day, lagged, unshown
from corrocast.inference.input_checks import FROM_THE_PAST
from corrocast.records.causes import Cause, Why

LOOK_BACK_DAYS = 180  # A long excursion is compared with the time before it, within two seasons.
LEAST_DAYS = 3  # Fewer days say nothing of what is normal.
LEAST_FACTOR = 1.005  # A smaller factor would print as ×1.00.
FAR = 3.0  # An input that moved by so many standard deviations is named even with no effect shown.
LEADING, MOST_LEADING = 1.1, 3  # An alert names so many causes, of at least this factor.


def _normal_days(rates: Floats, limit: float | None) -> Ints:
    """Gives the last four weeks' worth of days within the limit, without their extremes."""
    days = np.flatnonzero(np.isfinite(rates))
    within = days[rates[days] <= (limit or np.inf)]
    days = (within if len(within) >= WEEK else days)[-WINDOW_DAYS:]
    trimmed = (len(days) + 1) // 4
    return np.sort(days[np.argsort(rates[days], kind="stable")][trimmed : len(days) - trimmed])


def _rates(model: LoadedModel, history: History) -> tuple[Floats, bool]:
    """Gives the probe's rates, or the virtual sensor's if the probe cannot be compared."""
    rates = measured_rates(model, history)
    if np.isfinite(rates[-1]) and np.isfinite(rates[:-1]).sum() >= LEAST_DAYS:
        return rates, True
    days = model.predictor.inputs_of(history).days_with_values[-3 * WINDOW_DAYS :]
    rates = np.full(len(history), np.nan)
    places = [(day - history.first_day).days for day in days]
    rates[places] = model.predictor.estimate(history, days).rate
    return rates, False


def _moved(key: str, normal: float, value: float, unit: str | None) -> str:
    went = "rose" if value > normal else "fell"
    return f"{key} {went} from {amount(normal)} to {amount(value, unit)}"


def _felt(course: Course, term: Term, normal: Ints) -> Floats:
    """Gives the change of the term's basis that had reached the rate by the last day."""
    felt = by_day(lagged(term.basis(course.drivers[term.input]), term.lag))
    return np.asarray(felt[-1] - felt[normal].mean(axis=0))


def _causes(model: LoadedModel, course: Course, normal: Ints) -> tuple[list[Cause], list[str]]:
    """Also gives warnings for the inputs that moved far, but whose effect cannot be stated."""
    effects, spec, causes, warnings = effects_of(model), model.card.spec, [], []
    for lead in (term for term in effects.acting if term.leads):
        group = effects.group(lead.input)
        felt = {term.input: _felt(course, term, normal) for term in group if term.weights}
        shifts = {key: effects.terms[key].weigh(change) for key, change in felt.items()}
        sure = [key for key, shift in shifts.items() if shift.sure]
        # A follower is named when its own departure did more than the lead.
        key = max(sure, key=lambda key: abs(float(shifts[key].size)), default=lead.input)
        before, now = float(course.daily[key][normal].mean()), float(course.daily[key][-1])
        unit, size, step = spec.inputs[key].unit, float(shifts[key].size), felt[key][0]
        text, logs = _moved(key, before, now, unit), course.logs(sure)
        factor = float(np.exp(logs[-1] - logs[normal].mean()))
        contrary = effects.contrary_cause if key == lead.input else effects.contrary
        if sure and contrary(spec, key, size * step):
            if max(factor, 1 / factor) > LEADING:
                warnings.append(f"{text}, but {effects.against_its_kind(spec, key)}")
        elif not sure and abs(step) > FAR:
            warnings.append(f"{text}, but {unshown(key)}")
        elif max(factor, 1 / factor) > LEAST_FACTOR:
            score = effects.terms[key].scale.score
            if key == lead.input and (score(now) - score(before)) / step < 1 / 3:
                lately = f"{'above' if step > 0 else 'below'} its normal {amount(before, unit)}"
                text = f"{key} was lately {lately}, and is now {amount(now)}"
            others = [term.input for term in group if term.input != key]
            text += f", with {', '.join(others)}" if others else ""
            causes.append(
                Cause(
                    input=key,
                    factor=factor,
                    normal=before,
                    value=now,
                    unit=unit,
                    together_with=others,
                    text=f"{text}: {times(factor)}",
                )
            )
    return sorted(causes, key=lambda cause: -abs(np.log(cause["factor"]))), warnings


def why(model: LoadedModel, history: History, day: date | None, limit: float | None) -> Why:
    """`history` has the probe as `rate`. Without a day, it explains the newest."""
    effects, spec = effects_of(model), model.card.spec
    days = model.predictor.inputs_of(history).days_with_values
    day = day or max(days, default=history.last_day)
    if day not in days:
        held = f"; they run from {days[0]} to {days[-1]}" if days else ""
        raise InvalidInput(f"date: {spec.subject} has no sensor readings on {day}{held}")
    history = history.between(max(day - timedelta(LOOK_BACK_DAYS), days[0]), day)
    rates, measured = _rates(model, history)
    if np.isfinite(rates[:-1]).sum() < LEAST_DAYS:
        raise InvalidInput(f"date: {day} needs {LEAST_DAYS} earlier days to be compared with")
    normal = _normal_days(rates[:-1], limit)
    logs, dates = log_rate(rates, model.card.floor), history.days
    start = max(int(normal[0]) - WINDOW_DAYS, 0)
    course = Course.of(model, history.between(dates[start], day))
    causes, unstated = _causes(model, course, normal - start)
    ratio = float(np.exp(logs[-1] - logs[normal].mean()))
    unexplained = ratio / float(np.prod([cause["factor"] for cause in causes]))

    today = {key: float(values[-1]) for key, values in course.daily.items()}
    warnings = [text for text, _ in beyond_training(model, today).values()] + unstated
    warnings += [f"{key} is missing; {FROM_THE_PAST}" for key in course.missing]
    if not measured:
        warnings.append("no probe has a rate to compare, so these are the virtual sensor's")
    elif abs(np.log(unexplained)) > 2 * effects.spread:
        warnings.append(
            "the inputs leave much unexplained; check the probe and what is not measured"
        )
    return Why(
        **basis(model, day, warnings),
        rate=float(np.exp(logs[-1])),
        measured=measured,
        normal=float(np.exp(logs[normal].mean())),
        normal_from=dates[normal[0]],
        normal_to=dates[normal[-1]],
        ratio=ratio,
        causes=causes,
        unexplained=unexplained,
    )


def leading_causes(found: Why, limit: float | None = None) -> str:
    """Words what raised the rate, for an alert."""
    texts = [cause["text"] for cause in found["causes"] if cause["factor"] >= LEADING]
    if found["unexplained"] >= LEADING:
        texts[MOST_LEADING:] = [f"no measured input explains {times(found['unexplained'])}"]
    day = f"{found['date'].day} {found['date']:%b}"
    listed = "; ".join(texts[: MOST_LEADING + 1]) or "none, as no input was far from its normal"
    said = f"Leading causes on {day}: {listed}."
    if limit and found["normal"] > limit:
        said += " The usual rate was already over the limit, which no change of the water explains."
    return said
