"""Reduces a log to the general level of each stretch, its pits and its collars."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from corrocast.domain.arrays import Floats, Ints, Mask
from corrocast.domain.logs import SHALLOWEST_PIT_MM, STRETCH_METRES, Log, Method

# The general level is the median over this length, so a feature under half as long is a pit.
LEVEL_METRES, LEVEL_READINGS = 3, 7
# Noise alone passes five standard deviations in one log of 20,000 readings out of 170.
PIT_DEVIATIONS = 5
MOST_PITS = 1000  # Shallower ones still count in their stretch's peak.
JOINT_METRES = (4.5, 15)  # This spans the three ranges of API 5CT.
JOINT_SPREAD = 0.1  # The joints of one string differ in length by up to this share.
FEWEST_COLLARS = 8  # Fewer features could be evenly spaced by chance.
COLLARED_SHARE = 0.5  # A tool that sees collars sees them at this share of the joints, at least.
JOINT_READINGS = 4  # With fewer readings to a joint, any features would look evenly spaced.
# The largest of many fingers scatters more upwards than downwards, which this quantile measures.
ONE_DEVIATION_UP = 0.84
_MAD_TO_DEVIATION = 1.4826


def _deviation(values: Floats) -> float:
    """Gives the standard deviation of the bulk, whatever a few values do."""
    return _MAD_TO_DEVIATION * float(np.median(np.abs(values - np.median(values))))


def _tops(groups: Ints, values: Floats) -> Ints:
    """Gives the place of the greatest value of each group. The groups ascend."""
    order = np.lexsort((-values, groups))
    return order[np.flatnonzero(np.diff(groups, prepend=groups[:1] - 1))]


def _features(excess: Floats, least: float) -> tuple[Ints, Ints]:
    """Numbers each run of readings that stand out, from 1, and gives the place of its top."""
    runs = ndimage.label(excess > least)[0]
    within = np.flatnonzero(runs)
    return runs, within[_tops(runs[within], excess[within])]


def _joint(at: Floats) -> float:
    """Gives the commonest distance between features that a joint could have."""
    apart = np.sort(np.concatenate([at[step:] - at[:-step] for step in (1, 2, 3)]))
    apart = apart[(apart >= JOINT_METRES[0]) & (apart <= JOINT_METRES[1])]
    if not len(apart):
        return 0
    first, last = (np.searchsorted(apart, apart * (1 + way * JOINT_SPREAD)) for way in (-1, 1))
    best = np.argmax(last - first)
    return float(np.median(apart[first[best] : last[best]]))


def _collars(at: Floats, size: Floats, span: float, step: float) -> Mask:
    """Marks the features that come one to a joint, along most of the log."""
    none = np.zeros(len(at), bool)
    if len(at) < FEWEST_COLLARS or (joint := _joint(at)) < JOINT_READINGS * step or not joint:
        return none
    support = np.zeros(len(at))
    for joints in (-2, -1, 1, 2):
        low, high = (at + joints * joint + way * JOINT_SPREAD * joint for way in (-1, 1))
        support += np.searchsorted(at, high, "right") > np.searchsorted(at, low)
    found = np.flatnonzero(support)
    # Of several within one joint, the collar is the best placed, and then the most usual in size.
    odd = np.abs(size[found] - np.median(size[found]))
    merit = support[found] - odd / (odd.max() + 1)
    joints_of = np.cumsum(np.diff(at[found], prepend=-np.inf) > joint / 2, dtype=np.int64)
    chosen = found[_tops(joints_of, merit)]
    # Pits that crowd a log meet the spacing by chance, but are far more than one to a joint.
    enough = len(chosen) >= max(FEWEST_COLLARS, COLLARED_SHARE * span / joint)
    regular = np.abs(np.diff(at[chosen]) / joint - 1) <= 2 * JOINT_SPREAD
    return np.isin(np.arange(len(at)), chosen) if enough and regular.mean() > 2 / 3 else none


def reduce_log(
    method: Method, depth: Floats, worst: Floats, mean: Floats | None, has_collars: bool = True
) -> Log:
    """Takes readings without gaps, in any order, as `Log` has them."""
    order = np.argsort(depth, kind="stable")
    depth, worst = depth[order], worst[order]
    span = float(depth[-1] - depth[0])
    step = float(np.median(np.diff(np.unique(depth)))) if span else LEVEL_METRES
    window = min(max(round(LEVEL_METRES / step), LEVEL_READINGS), len(depth)) | 1
    level = general = ndimage.median_filter(worst, window, mode="mirror")
    if mean is not None:
        general = np.minimum(ndimage.median_filter(mean[order], window, mode="mirror"), level)
    excess = worst - level
    noise = max(_deviation(excess), _deviation(np.diff(worst, prepend=worst[0])) / 2**0.5)
    noise = max(noise, float(np.quantile(excess, ONE_DEVIATION_UP)))
    least = max(PIT_DEVIATIONS * noise, SHALLOWEST_PIT_MM)

    runs, tops = _features(excess, least)
    bottom, is_pit, collars = worst[tops], np.ones(len(tops), bool), np.empty(0)
    recess, worst_collar = 0.0, list[float]()
    if has_collars and (found := _collars(depth[tops], excess[tops], span, step)).any():
        collars, sizes = depth[tops][found], excess[tops][found]
        beyond = excess[tops] - (recess := float(np.median(sizes)))
        # A collar that reads far worse than the others holds a pit, of at least the difference.
        is_pit = ~found | (beyond > max(least, PIT_DEVIATIONS * _deviation(sizes)))
        bottom = np.where(found, level[tops] + beyond, bottom)
        top = tops[~is_pit][worst[tops][~is_pit].argmax()]
        worst_collar = np.round([depth[top], worst[top], general[top], worst[top]], 4).tolist()
    elif has_collars:  # A collar that reads thick hides no loss, but serves to align logs.
        _, dips = _features(-excess, least)
        collars = depth[dips][_collars(depth[dips], -excess[dips], span, step)]
    ranked = np.flatnonzero(is_pit)[np.argsort(-worst[tops][is_pit], kind="stable")]
    kept = np.sort(ranked[:MOST_PITS])
    pits = np.column_stack([depth[tops], bottom, general[tops], worst[tops]])[kept]

    plain = (runs == 0) | np.isin(runs, ranked[MOST_PITS:] + 1)
    stretch = (depth // STRETCH_METRES).astype(np.int64)
    peak = np.where(plain, np.maximum(worst, level), level)
    at = _tops(stretch, level)
    stretches = np.column_stack([depth[at], level[at], general[at], peak[_tops(stretch, peak)]])
    log = Log(method, len(depth), noise, stretches, pits, collars, mean is not None)
    return replace(log, recess=recess, worst_collar=worst_collar)
