"""Restates a lender's effects in the keys and units of the circuit that borrows them."""

from collections.abc import Iterable

import numpy as np

from corrocast.inference.effects import Effects, Scale

# By the lender's key, this holds the borrower's, and the factor and offset from its unit.
Pairs = dict[str, tuple[str, float, float]]


def _converted(scale: Scale, times: float, plus: float) -> Scale:
    if scale.knee:  # Only a scale with a true zero has a knee, so there is no offset.
        return scale.model_copy(update={"knee": scale.knee / times})
    return Scale(centre=(scale.centre - plus) / times, spread=scale.spread / times)


def borrowed_effects(
    lent: Effects, pairs: Pairs, inputs: Iterable[str], lift: float, spread: float
) -> Effects:
    """`lift` and `spread` are what borrowing adds to ln(rate), and to each side of its interval.

    An input that the borrower lacks stays at the lender's median, where its term is zero.
    """
    terms = {}
    for key, term in lent.terms.items():
        if key in pairs and term.lead in pairs:
            own, times, plus = pairs[key]
            restated = {
                "input": own,
                "lead": pairs[term.lead][0],
                "scale": _converted(term.scale, times, plus),
                "seen": ((np.array(term.seen) - plus) / times).tolist(),
            }
            terms[own] = term.model_copy(update=restated)
    left_out = {key: f"the lender shows no effect of {key}" for key in inputs if key not in terms}
    spread = float(np.hypot(lent.spread, spread))
    return Effects(terms=terms, left_out=left_out, level=lent.level + lift, spread=spread)
