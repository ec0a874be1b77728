"""Finds the coupons that corroded far faster than a study's champion says."""

from typing import cast

import numpy as np

from corrocast.config.spec import ProblemSpec
from corrocast.datasets.cases import Dataset, StudyCases
from corrocast.datasets.lab_preprocessors import POWER_LAWS
from corrocast.datasets.preprocessor import log_rate
from corrocast.datasets.scaler import Scaler, spans_decades
from corrocast.domain.arrays import Floats
from corrocast.inference.fast_coupons import FAR_FASTER, FastCoupon, FastCoupons, Layout, numbers_of
from corrocast.inference.level_checks import MAD_TO_SD

BEYOND_SCATTER = 3  # A fast coupon is also so many standard deviations above the champion.
MOST_REPEATS = 20  # One coupon in more exact repeats is the tail that a 90% interval leaves out.
RIVALS = 16  # So many neighbours enclose a coupon on most sides.
MOST_COUPONS = 300  # Each adds to the time of every answer, so only the furthest missed are kept.
# An input that seems idle may be the cause, so it still counts by this share of the average one.
LEAST_WEIGHT = 0.25
# A well is asked about at the longest duration, which must not part it from a shorter test.
DURATION_WEIGHT = 0.01
NAMED_INPUTS = 8  # A warning quotes so many of the coupon's inputs, which are the weightiest.


def _layout(spec: ProblemSpec, cases: StudyCases, reach: dict[str, float]) -> Layout:
    texts = [key for key, factor in spec.inputs.items() if factor.nature.text]
    numbers = [key for key in spec.inputs if key not in texts]
    table = numbers_of(cases, numbers)
    kinds = np.array([spec.inputs[key].kind for key in numbers + texts])
    logged = [
        kind in POWER_LAWS or spans_decades(own) for kind, own in zip(kinds, table.T, strict=False)
    ]
    weights = np.array([reach[key] for key in numbers + texts]) ** 2
    weights = weights / (weights.mean() or 1) + LEAST_WEIGHT
    levels = {key: sorted(set(cases.factors[key]) - {None}) for key in texts}
    scaler = Scaler.fit(table, np.array(logged, bool))
    # A row beyond the trained range counts as at its edge, and so stays near a coupon there.
    standard = np.nan_to_num(scaler.standardise(table))
    edges = {"low": standard.min(axis=0).tolist(), "high": standard.max(axis=0).tolist()}
    return Layout(
        numbers=numbers,
        scaler=scaler.model_copy(update=edges),
        codes={key: {level: code for code, level in enumerate(levels[key])} for key in texts},
        weights=np.where(kinds == "duration", DURATION_WEIGHT, weights).tolist(),
        material=spec.study.material_key,
    )


def _warning(spec: ProblemSpec, train: Dataset, row: int, reach: dict[str, float]) -> str:
    cells = {key: train.cases.column(key)[row] for key in spec.inputs}
    given = [key for key, cell in cells.items() if cell is not None and cell == cell]
    named = sorted(given, key=lambda key: -reach[key])[:NAMED_INPUTS]
    conditions = ", ".join(
        f"{key} {cells[key]}"
        if factor.nature.text
        else f"{key} {cells[key]:.4g} {factor.unit or ''}".rstrip()
        for key, factor in spec.inputs.items()
        if key in named
    )
    return (
        f"a coupon near these conditions measured {train.measured[row, 0]:.3g} {spec.unit}, far "
        f"above the model's rate ({conditions or 'no input was recorded'})"
    )


def _places(layout: Layout, cases: StudyCases) -> Floats:
    """A tested row's gap gets its expected value, or a coupon with gaps would be near every row."""
    places, count = layout.place(cases), len(layout.numbers)
    if count:
        places[:, :count] = layout.scaler.apply(numbers_of(cases, layout.numbers))
    return np.nan_to_num(places, nan=-1)


def find_fast_coupons(
    spec: ProblemSpec,
    train: Dataset,
    fitted: Floats,
    unseen: Floats,
    reach: dict[str, float],
    floor: float,
) -> FastCoupons | None:
    """Takes the champion's ln(rate) for its own rows, as `fitted` on them and as `unseen` in folds.

    The lower one counts, since trees repeat a coupon at its own conditions and nowhere beside it.
    """
    truth = log_rate(train.measured[:, 0], floor)
    fitted, unseen = (np.maximum(own[:, 0], np.log(floor)) for own in (fitted, unseen))
    scatter = MAD_TO_SD * np.median(np.abs(truth - unseen))
    misses = truth - np.minimum(fitted, unseen)
    fast = misses > max(np.log(FAR_FASTER), BEYOND_SCATTER * scatter)
    cases = cast(StudyCases, train.cases)
    layout = _layout(spec, cases, reach)
    places = _places(layout, cases)
    _, firsts, condition = np.unique(places, axis=0, return_index=True, return_inverse=True)
    condition = condition.ravel()
    struck = MOST_REPEATS * np.bincount(condition, fast) >= np.bincount(condition)
    rows = np.flatnonzero(fast & struck[condition])
    rows = rows[np.argsort(-misses[rows], kind="stable")]
    rows = rows[np.sort(np.unique(condition[rows], return_index=True)[1])][:MOST_COUPONS]
    others, coupons = places[firsts[~struck]], []
    for row in rows.tolist():
        place = places[row]
        rivals = others[layout.same_steel(place, others)]
        squares = layout.squares(place, rivals)
        nearest = np.argsort(np.where(squares > 0, squares, np.inf), kind="stable")
        nearest = nearest[: min(RIVALS, np.count_nonzero(squares))]
        coupons.append(
            FastCoupon(
                rate=train.measured[row, 0],
                excess=np.exp(truth[row] - fitted[row]),
                warning=_warning(spec, train, row, reach),
                place=place.tolist(),
                rivals=rivals[nearest].tolist(),
                radius=squares[nearest[-1]] if len(nearest) == RIVALS else None,
            )
        )
    return FastCoupons(layout=layout, coupons=coupons) if coupons else None
