"""The blend averages a few models in ln(rate), weighted by their out-of-fold errors."""

import numpy as np

from corrocast.domain.arrays import Floats

BLEND = "blend"
MOST_MEMBERS = 4  # Each member costs every request its time.
SHARPNESS = 3  # A model with a quarter more error then gets half the weight.
LEAST_SHARE = 0.25  # This share of the best weight leaves out errors over 1.6 times the best.


def weigh(errors: dict[str, float]) -> dict[str, float]:
    """Weighs by the inverse cube of the error. Fitted weights follow the luck of a few folds."""
    best = sorted(errors, key=errors.__getitem__)[:MOST_MEMBERS]
    shares = {
        name: ((errors[best[0]] + 1e-9) / (errors[name] + 1e-9)) ** SHARPNESS for name in best
    }
    shares = {name: share for name, share in shares.items() if share >= LEAST_SHARE}
    return {name: share / sum(shares.values()) for name, share in shares.items()}


def blend_weights(predicted: dict[str, Floats], truth: Floats) -> dict[str, float]:
    """Weighs by the values of ln(rate) that `truth` holds, or equally if it holds none."""
    misses = {name: np.abs(own - truth) for name, own in predicted.items()}
    if not all(np.isfinite(own).any() for own in misses.values()):
        return dict.fromkeys(predicted, 1 / len(predicted))
    return weigh({name: float(np.nanmean(own)) for name, own in misses.items()})
