"""The blend averages the models in ln(rate), weighted by their out-of-fold errors."""

import numpy as np

from corrocast.config.spec import ProblemKind
from corrocast.domain.arrays import Floats

BLEND = "blend"
# A weight is the error to minus this power. A circuit's models differ less than a study's, and are
# scored on more rows, so a small lead counts for more.
SHARPNESS: dict[ProblemKind, float] = {"rate": 3, "sensor": 6, "forecast": 6}
# A model with a smaller share of the best weight adds only its bias, and its time to each answer.
LEAST_SHARE = 0.1


def weigh(errors: dict[str, float], kind: ProblemKind) -> dict[str, float]:
    """Weighs by a power of the error alone. Fitted weights follow the luck of a few folds."""
    ranked = sorted(errors, key=errors.__getitem__)
    shares = {
        name: ((errors[ranked[0]] + 1e-9) / (errors[name] + 1e-9)) ** SHARPNESS[kind]
        for name in ranked
    }
    shares = {name: share for name, share in shares.items() if share >= LEAST_SHARE}
    return {name: share / sum(shares.values()) for name, share in shares.items()}


def blend_weights(
    predicted: dict[str, Floats], truth: Floats, kind: ProblemKind
) -> dict[str, float]:
    """Weighs by the values of ln(rate) that `truth` holds, or equally if it holds none."""
    misses = {name: np.abs(own - truth) for name, own in predicted.items()}
    if not all(np.isfinite(own).any() for own in misses.values()):
        return dict.fromkeys(predicted, 1 / len(predicted))
    return weigh({name: float(np.nanmean(own)) for name, own in misses.items()}, kind)
