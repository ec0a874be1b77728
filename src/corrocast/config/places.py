"""Decides which depths are one place."""

from bisect import bisect
from collections.abc import Iterable, Iterator

ONE_PLACE_METRES = 5  # Two logs of one spot can disagree on its depth by this much.


def is_one_place(one: float, other: float) -> bool:
    """Both depths are in metres. The slack forgives a unit conversion's rounding."""
    return abs(one - other) <= ONE_PLACE_METRES + 1e-6


def place_near(places: list[float], metres: float) -> float | None:
    """Gives the nearest of the sorted places, if the depth is one place with it."""
    below = bisect(places, metres)
    around = places[max(below - 1, 0) : below + 1]
    nearest = min(around, key=lambda place: abs(place - metres), default=None)
    return nearest if nearest is not None and is_one_place(nearest, metres) else None


def places_of(metres: Iterable[float]) -> Iterator[list[float]]:
    """Groups the distinct depths, from the top down.

    A run that is too long for one place is cut at its widest gap. The closest readings so stay
    together, and a chain of close ones cannot become one place.
    """
    runs = [sorted(set(metres))]
    while runs and (run := runs.pop()):
        if is_one_place(run[0], run[-1]):
            yield run
            continue
        *_, cut = max(
            (round(run[at] - run[at - 1], 3), -abs(2 * at - len(run)), at)
            for at in range(1, len(run))
        )
        runs += [run[cut:], run[:cut]]
