"""Decides which model serves tomorrow, and why, from out-of-fold errors on the same cases."""

from collections.abc import Callable
from dataclasses import dataclass

from corrocast.training.blend import BLEND
from corrocast.training.scores import Gain

UNSEAT_MARGIN, UNSEAT_CONFIDENCE = 0.02, 0.95  # Chance alone must not change the champion.
# The best of a dozen models owes part of its lead to luck, so it must beat the blend by far more.
DISPLACE_MARGIN, DISPLACE_CONFIDENCE = 0.1, 0.995
# Skill is strict too, because the champion was picked or weighed on these very cases.
SKILL_MARGIN, SKILL_CONFIDENCE = 0.03, 0.99
# A virtual sensor must also follow the rate's daily changes, in standard errors. If it follows them
# closely, a wide margin is proof enough.
LOOSE_TRACKING, CLOSE_TRACKING, WIDE_MARGIN = 1.3, 2.6, 0.1
COLLAPSE = 2.0  # So many times the served model's error points to bad data, not to a worse fit.


@dataclass(frozen=True)
class Incumbent:
    model: str
    error: float  # This is its error when it was promoted.
    skill: bool
    same_data: bool = False
    # A model whose inputs changed, or which has decayed, is no safe place to stay.
    trusted: bool = True


@dataclass(frozen=True)
class Decision:
    model: str
    promote: bool
    skill: bool
    reason: str


def decide(
    errors: dict[str, float],
    gain: Callable[[str, str], Gain],
    baseline: str,
    incumbent: Incumbent | None,
) -> Decision:
    """`errors` holds the candidates that could be fitted; `gain(a, b)` is how much a beats b."""

    def beats(winner: str, loser: str, margin: float, confidence: float) -> bool:
        clear = errors[winner] < (1 - margin) * errors[loser]
        return clear and gain(winner, loser).beyond_noise(confidence)

    def skilled(name: str) -> bool:
        sure = beats(name, baseline, SKILL_MARGIN, SKILL_CONFIDENCE)
        lead = gain(name, baseline)
        if (tracking := lead.tracking) is None:
            return sure and lead.explains
        wide = errors[name] < (1 - WIDE_MARGIN) * errors[baseline]
        return (sure and tracking > LOOSE_TRACKING) or (wide and tracking > CLOSE_TRACKING)

    def shown(name: str) -> str:
        return f"{name} ({errors[name]:.3f})"

    # Of equals the baseline is the simplest.
    model = best = min(errors, key=lambda name: (round(errors[name], 9), name != baseline))
    # A single model that serves keeps its place on less evidence than it took to win it.
    holds = (
        incumbent is not None
        and {incumbent.model, BLEND} <= errors.keys()
        and beats(incumbent.model, BLEND, UNSEAT_MARGIN, UNSEAT_CONFIDENCE)
    )
    if BLEND in errors and best != BLEND and not holds:
        if beats(best, BLEND, DISPLACE_MARGIN, DISPLACE_CONFIDENCE):
            reason = f"{shown(best)} beats {shown(BLEND)} by far more than luck explains."
        else:
            model = BLEND
            reason = f"{shown(BLEND)} serves: the lead of {shown(best)} is small or may be luck."
    elif best == BLEND:
        reason = f"{shown(BLEND)} has the lowest out-of-fold error."
    elif incumbent is None:
        reason = f"First champion: {shown(best)} has the lowest out-of-fold error."
    elif incumbent.model not in errors:
        reason = f"{incumbent.model} can no longer be fitted, and {shown(best)} is the best left."
    elif incumbent.model == best:
        reason = f"{shown(best)} still has the lowest out-of-fold error."
    elif beats(best, incumbent.model, UNSEAT_MARGIN, UNSEAT_CONFIDENCE) or (
        incumbent.model == baseline and skilled(best)
    ):
        reason = f"{shown(best)} beats {shown(incumbent.model)} beyond noise, on the same rows."
    else:
        model = incumbent.model
        reason = f"{shown(model)} holds: the lead of {shown(best)} is too small or within noise."
    skill = skilled(model)

    if incumbent and incumbent.model == model and incumbent.same_data:
        return Decision(model, False, skill, "The data and settings have not changed.")
    safe = incumbent is not None and incumbent.trusted and incumbent.skill
    if incumbent and safe and not skill and errors[model] > COLLAPSE * incumbent.error:
        reason = (
            f"Not promoted: on the new data {shown(model)} has no skill and over twice the "
            f"error of the served model ({incumbent.error:.3f}). Check the new data."
        )
        return Decision(model, False, skill, reason)
    if incumbent and incumbent.model == model:
        reason += " It is refitted on the new data."
    if not skill:
        reason += f" No skill: it does not beat the baseline, {shown(baseline)}, beyond noise."
    return Decision(model, True, skill, reason)
