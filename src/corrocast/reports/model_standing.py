"""Says in plain words how far each problem's model can be relied on, and ranks the problems."""

from dataclasses import dataclass

from corrocast.domain.alerts import Alert
from corrocast.plurals import count
from corrocast.records.card import HIDES_LOSS
from corrocast.reports.contents import ProblemReport
from corrocast.reports.words import miss

_TONES = {  # These are the states, worst first.
    "Damaged": "bad",
    "No model yet": "warn",
    "Needs a look": "warn",
    "No better than a guess": "warn",
    "Held by a person": "plain",
    "Working": "good",
}


@dataclass(frozen=True)
class ModelStanding:
    state: str
    sentence: str
    error: float = 0

    @property
    def tone(self) -> str:
        return _TONES[self.state]

    @property
    def rank(self) -> tuple[int, float]:
        return list(_TONES).index(self.state), -self.error


def model_standing(problem: ProblemReport, alerts: list[Alert]) -> ModelStanding:
    """`alerts` are the problem's own."""
    scored = problem.card or problem.standing
    if problem.damage:
        return ModelStanding("Damaged", f"Its stored model is damaged: {problem.damage}")
    if problem.standing.version and not problem.standing.champion:
        return ModelStanding("Damaged", problem.standing.reason)
    if scored.error is None or scored.baseline_error is None:
        return ModelStanding("No model yet", problem.standing.reason)
    guess = "the latest rate" if problem.spec.kind == "forecast" else "the usual rate"
    said = (
        f"It typically misses by {miss(scored.error)}, and simply repeating {guess} misses by "
        f"{miss(scored.baseline_error)}."
    )
    if not scored.skill:
        said += " It has not been shown to do better than that."
    if problem.card and problem.card.loss_ratio < HIDES_LOSS:
        said += f" It accounts for only {problem.card.loss_ratio:.0%} of the measured metal loss."
    if problem.held:
        said += f" A {problem.held} holds version {problem.standing.version} in place."
    if alerts:
        said += f" It has {count(len(alerts), 'open alert')}."
    states = {
        "Needs a look": alerts,
        "No better than a guess": not scored.skill,
        "Held by a person": problem.held,
    }
    return ModelStanding(next(filter(states.get, states), "Working"), said, scored.error)
