"""Model alerts: error or coverage that has decayed, and a champion that hides lost metal."""

from datetime import date

import numpy as np

from corrocast.domain.alerts import Alert
from corrocast.domain.arrays import Floats
from corrocast.monitoring.issued import Scored
from corrocast.records.card import HIDES_LOSS, ModelCard

DECAY, LOST_METAL = "decay", "lost metal"
WINDOWS = (14, 28)  # In scored days, the first finds a sharp decay soon and the second a mild one.
FEWEST_DAYS = 7  # Less than a week of issued answers says little of a model.
CHANCE = 0.002  # A sound model fails one test on one night with this probability.
MISSES = 0.1  # A 90% interval is meant to miss this share.
# An alert opens past the first figure, if also past chance, and closes only under the second, so
# that a figure which hovers makes one alert.
ERROR_RATIO, MISSED_SHARE, LOSS_RATIO = (1.5, 1.3), (0.4, 0.25), (HIDES_LOSS, 0.85)
NEGLIGIBLE_ERROR = 0.01  # A rise of 1% in the error is no decay, however exact the model was.


def independent_days(earlier: Floats, count: int, shortest_memory: float) -> float:
    """Gives what `count` days in a row are worth, going by the autocorrelation of earlier ones."""
    memory = shortest_memory
    if len(earlier) >= WINDOWS[0] and np.ptp(earlier):
        centred = earlier - earlier.mean()
        lagged = np.correlate(centred, centred, "full")[len(centred) - 1 :][:count]
        lags = np.arange(len(lagged))
        # A short record understates the far lags, so they are at least those of an AR(1).
        alike = np.maximum(lagged / lagged[0], max(lagged[1] / lagged[0], 0) ** lags)
        memory = max(memory, 2 * float(alike @ (1 - lags / count)) - 1)
    return max(count / memory, 1)


def _beyond_chance(scores: Scored, start: int, shortest_memory: float) -> bool:
    from scipy.special import betaincinv, gammaincinv

    count, earlier = len(scores) - start, scores.error[:start]
    variation = 0.75  # This is the coefficient of variation of absolute normal errors.
    if len(earlier) >= WINDOWS[0] and earlier.any():
        variation = max(variation, earlier.std() / earlier.mean())
    shape = independent_days(earlier, count, shortest_memory) / variation**2
    ratio = max(gammaincinv(shape, 1 - CHANCE) / shape, ERROR_RATIO[0])
    trials = independent_days(scores.missed[:start], count, shortest_memory)
    share = max(betaincinv(MISSES * trials, (1 - MISSES) * trials, 1 - CHANCE), MISSED_SHARE[0])
    # The window's first champion sets the standard: later ones have the decay on their cards.
    worse = scores.error[start:].mean() > ratio * scores.expected_error[start] + NEGLIGIBLE_ERROR
    return bool(worse or scores.missed[start:].mean() > share)


def decay_alert(
    card: ModelCard, scores: Scored, today: date, reported: Alert | None
) -> Alert | None:
    since = reported.since if reported else None
    live = int(np.sum(~scores.backtest))
    if live < FEWEST_DAYS:
        return None
    # A verdict leans on a virtual sensor once the probe is silent, so silence must not clear it.
    outlasts_silence = reported is not None and card.spec.kind == "sensor"
    if today.toordinal() - scores.days[-1] > WINDOWS[-1] and not outlasts_silence:
        return None
    starts = [len(scores) - min(window, live) for window in WINDOWS]
    # Forecasts issued on neighbouring days share most of what they get wrong.
    shortest_memory = 5 if card.spec.kind == "forecast" else 3
    failed = [start for start in starts if _beyond_chance(scores, start, shortest_memory)]
    start = failed[0] if failed else starts[0]
    error, missed = scores.error[start:].mean(), scores.missed[start:].mean()
    expected = scores.expected_error[start]
    if since is None:
        if not failed:
            return None
        worse = scores.error[start:] - ERROR_RATIO[0] * expected
        onset = len(scores) - 1 - int(np.cumsum(worse[::-1]).argmax())
        since = date.fromordinal(scores.days[onset if worse.sum() > 0 else start])
    elif not failed and error <= ERROR_RATIO[1] * expected and missed <= MISSED_SHARE[1]:
        return None
    what = "Forecasts" if card.spec.kind == "forecast" else "Estimates"
    message = (
        f"{what} for the last {len(scores) - start} measured days had an error of {error:.3g}, "
        f"against {expected:.3g} in training, and their 90% intervals held {1 - missed:.0%} of the "
        "measured rates. A full search for a better model runs when this opens, then weekly."
    )
    return Alert("model", card.spec.name, DECAY, since, message)


def lost_metal_alert(card: ModelCard, as_of: date, reported: Alert | None) -> Alert | None:
    if card.loss_ratio >= LOSS_RATIO[reported is not None]:
        return None
    message = (
        f"Summed over unseen data, the mean of the champion ({card.model}) gives "
        f"{card.loss_ratio:.0%} of the metal that was really lost. A sum of its answers is too "
        "low by that much; a well's life makes up for it."
    )
    return Alert("model", card.spec.name, LOST_METAL, as_of, message)
