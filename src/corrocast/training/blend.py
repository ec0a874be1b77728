"""The blend averages the models in ln(rate), weighted by their out-of-fold errors."""

import numpy as np

from corrocast.config.spec import ProblemKind
from corrocast.domain.arrays import Floats

BLEND = "blend"
# A weight is the error to minus this power. The less the models differ, the more a lead counts.
SHARPNESS: dict[ProblemKind, float] = {"rate": 5, "sensor": 6, "forecast": 8}
# A model with a smaller share of the best weight adds only its bias, and its time to each answer.
LEAST_SHARE = 0.1
# Some models are better or worse on nearly all data, which one site's few folds cannot show.
PRIOR: dict[ProblemKind, dict[str, float]] = {
    "rate": {"gaussian_process": 3},
    "sensor": {"gaussian_process": 2},
    "forecast": {"persistence": 0.05, "cnn": 0.15, "lstm": 0.15, "recent_median": 0.5},
}


def weigh(errors: dict[str, float], kind: ProblemKind) -> dict[str, float]:
    """Weighs by a power of the error alone. Fitted weights follow the luck of a few folds."""
    least = min(errors.values())
    shares = {
        name: PRIOR[kind].get(name, 1) * ((least + 1e-9) / (error + 1e-9)) ** SHARPNESS[kind]
        for name, error in errors.items()
    }
    ranked = sorted(shares, key=lambda name: -shares[name])
    enough = LEAST_SHARE * shares[ranked[0]]
    shares = {name: shares[name] for name in ranked if shares[name] >= enough}
    return {name: share / sum(shares.values()) for name, share in shares.items()}


def blend_weights(
    predicted: dict[str, Floats], truth: Floats, kind: ProblemKind
) -> dict[str, float]:
    """Weighs by the values of ln(rate) that `truth` holds, or equally if it holds none."""
    misses = {name: np.abs(own - truth) for name, own in predicted.items()}
    if not all(np.isfinite(own).any() for own in misses.values()):
        return dict.fromkeys(predicted, 1 / len(predicted))
    return weigh({name: float(np.nanmean(own)) for name, own in misses.items()}, kind)
