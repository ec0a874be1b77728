"""A few models averaged in ln(rate), weighted by their out-of-fold errors."""

import numpy as np

from corrocast.domain.arrays import Floats

BLEND = "blend"
MOST_MEMBERS = 4  # each one costs every request its time
SHARPNESS = 3
LEAST_SHARE = 0.25  # of the best model's weight, which leaves out errors over 1.6 times its own


def weigh(errors: dict[str, float]) -> dict[str, float]:
    """By the inverse cube of the error. Weights that are fitted follow the luck of a few folds."""
    best = sorted(errors, key=errors.__getitem__)[:MOST_MEMBERS]
    shares = {
        name: ((errors[best[0]] + 1e-9) / (errors[name] + 1e-9)) ** SHARPNESS for name in best
    }
    shares = {name: share for name, share in shares.items() if share >= LEAST_SHARE}
    return {name: share / sum(shares.values()) for name, share in shares.items()}


def blend_weights(predicted: dict[str, Floats], truth: Floats) -> dict[str, float]:
    """From the values of ln(rate) that `truth` holds; without any, all models count the same."""
    misses = {name: np.abs(own - truth) for name, own in predicted.items()}
    if not all(np.isfinite(own).any() for own in misses.values()):
        return dict.fromkeys(predicted, 1 / len(predicted))
    return weigh({name: float(np.nanmean(own)) for name, own in misses.items()})
