"""Each level of a category gets one effect, at a cost that is linear in rows and levels."""

import numpy as np

from corrocast.domain.arrays import Floats, Ints, Texts

Effects = dict[str, dict[str, float]]  # Effects are in ln(rate), by key and level.

ROUNDS = 12  # Backfitting has settled by then, unless two inputs repeat each other.
STANDS_OUT = 3  # A level that is so many standard errors out keeps its effect among alike ones.


def numbered(cells: Texts) -> tuple[list[str], Ints]:
    """Gives the sorted levels and each row's place among them. An empty cell comes last."""
    levels = sorted(set(cells.tolist()) - {None})
    places = {level: place for place, level in enumerate(levels)}
    return levels, np.array([places.get(cell, len(levels)) for cell in cells.tolist()], np.int64)


def rows_by_level(cells: Texts) -> dict[str, Ints]:
    levels, codes = numbered(cells)
    ends = np.bincount(codes, minlength=len(levels)).cumsum()
    return dict(zip(levels, np.split(np.argsort(codes, kind="stable"), ends), strict=False))


def _shrunk_means(codes: Ints, values: Floats) -> Floats:
    """Gives each level's mean, drawn towards 0 as far as it may be noise (empirical Bayes)."""
    rows = np.bincount(codes)
    means = np.bincount(codes, values) / rows
    spare = len(values) - len(rows)
    noise = (((values - means[codes]) ** 2).sum() / spare if spare else values.var()) / rows
    usual = max(float(np.mean(means**2 - noise)), 0)
    signal = np.maximum(usual, means**2 - STANDS_OUT**2 * noise)
    return np.asarray(means * signal / (signal + noise + 1e-12))


def net_effects(categories: dict[str, Texts], others: Floats, log_rates: Floats) -> Effects:
    """Gives what each level adds to ln(rate), net of other categories and a trend in `others`."""
    design = np.column_stack([np.ones(len(others)), others])
    inverse = np.linalg.pinv(design.T @ design, hermitian=True)
    coded = {key: numbered(cells) for key, cells in categories.items()}
    by_row = {key: np.zeros(len(others)) for key in coded}
    effects, left = {}, log_rates
    for _ in range(ROUNDS):
        left = left - design @ (inverse @ (design.T @ left))
        for key, (levels, codes) in coded.items():
            left = left + by_row[key]
            means = _shrunk_means(codes, left)
            effects[key] = dict(zip(levels, means.tolist(), strict=False))
            by_row[key] = means[codes]
            left = left - by_row[key]
    return effects


def with_untested(effects: dict[str, float], chromium: dict[str, float]) -> dict[str, float]:
    """A steel without coupons lies between its neighbours in chromium."""
    alike: dict[float, list[float]] = {}
    for name in sorted(effects.keys() & chromium.keys()):
        alike.setdefault(chromium[name], []).append(effects[name])
    if not (tested := sorted(alike)):
        return effects
    means = [np.mean(alike[share]) for share in tested]
    placed = np.interp(list(chromium.values()), tested, means).tolist()
    return dict(zip(chromium, placed, strict=True)) | effects
