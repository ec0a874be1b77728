"""The rates that the readings of one place show, after API 570.

Times are day numbers, losses count from the nominal wall, and rates are per year. Readings are
grouped by their dates alone, and every rate rises with the last loss. That is why a thinner
reading can never lengthen a life.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from corrocast.physics.wall import YEAR

SurveyBasis = Literal["long-term", "short-term", "earlier surveys"]
Reading = tuple[int, float]  # This is a day and a loss.

ONE_SURVEY_DAYS = 90  # Over less time, a difference is mostly the gauge's and the spot's.
# A repeat of a repeat is still a confirmation, so a survey keeps its whole weight this long.
HELD_DAYS = 2 * ONE_SURVEY_DAYS
FADED_DAYS = 365  # A survey a year on has seen every season, and stands by itself.


@dataclass(frozen=True)
class Visit:
    """Readings close in time count as one, with the first one's day and the thinnest wall."""

    day: int
    loss: float  # Metal does not come back, so this is the most that was read by then.
    gain: float = 0  # Its own thinnest reading is thicker than an earlier one by this much.
    sudden_rate: float = 0  # This is what its later readings show, if they show real loss.


def held(days: float) -> float:
    """Gives the weight of an event that lies so many days before a survey."""
    return min(max((FADED_DAYS - days) / (FADED_DAYS - HELD_DAYS), 0), 1)


def gauge_error(difference: float, tolerance: float) -> float:
    """The gauge may explain all of a difference within its tolerance, and none at twice that."""
    return max(min(difference, 2 * tolerance - difference), 0)


def visits_of(readings: Sequence[Reading], tolerance: float) -> list[Visit]:
    """Each visit counts its days from its first reading, so a chain of them cannot become one."""
    groups: list[list[Reading]] = []
    for day, loss in sorted(readings):
        if not groups or day - groups[-1][0][0] > ONE_SURVEY_DAYS:
            groups.append([])
        groups[-1].append((day, loss))
    visits: list[Visit] = []
    half = ONE_SURVEY_DAYS / 2
    for group in groups:
        first, before = group[0][0], [visit.loss for visit in visits[-1:]]
        found, own = max(group, key=lambda reading: reading[1])
        loss = max([own, *before])
        drop = loss - max([early for day, early in group if day - first <= half] + before)
        # The weight grows to 1 on the day when the reading would be a survey of its own.
        weight = max(found - first - half, 0) / half
        sudden = weight * (drop - gauge_error(drop, tolerance)) / max(found - first, 1) * YEAR
        visits.append(Visit(first, loss, loss - own, sudden))
    return visits


@dataclass(frozen=True)
class Trend:
    visits: list[Visit]
    installed: int | None
    tolerance: float
    as_delivered: float = 0  # A new pipe may lack this much of the nominal wall.
    cautious: bool = False  # Loss within one survey then counts as a rate.

    def since(self, change: int) -> "Trend":
        """Gives the trend of a new service, once surveys have followed it for a year.

        Unless a survey marks the change, all loss since the one before is laid to the new service.
        """
        old = [visit for visit in self.visits if visit.day <= change + ONE_SURVEY_DAYS]
        start = Visit(max(change, old[-1].day), old[-1].loss) if old else Visit(change, 0)
        if self.visits[-1].day - start.day < FADED_DAYS:
            return self
        return Trend([start, *self.visits[len(old) :]], None, self.tolerance, 0, self.cautious)

    def _between(self, earlier: int, later: int) -> tuple[float, float]:
        """Gives the loss and the years from one visit to another."""
        one, other = self.visits[earlier], self.visits[later]
        return other.loss - one.loss, (other.day - one.day) / YEAR

    def long_term(self, place: int) -> float | None:
        """It runs from the installation, or from the first survey if that date is not known."""
        first, visit = self.visits[0], self.visits[place]
        if self.installed is not None and (age := visit.day - self.installed):
            # What a survey of the new pipe found missing is how it came, and no loss.
            came = held(first.day - self.installed) * min(first.loss, self.as_delivered)
            loss = max(visit.loss - max(came, 0), 0)
            return loss / max(age, ONE_SURVEY_DAYS) * YEAR
        loss, years = self._between(0, place)
        return loss / years if years else None

    def _shown(self, earlier: int, later: int) -> float:
        """Gives the rate between two visits, less any rise that the gauge could have made up."""
        loss, years = self._between(earlier, later)
        if (usual := self.long_term(later - 1)) is None:
            return loss / years
        return (loss - gauge_error(loss - usual * years, self.tolerance)) / years

    def _own_rates(self, place: int) -> dict[SurveyBasis, float]:
        rates: dict[SurveyBasis, float] = {}
        if (long_term := self.long_term(place)) is not None:
            rates["long-term"] = long_term
        if place:
            loss, years = self._between(place - 1, place)
            shown = [self._shown(earlier, place) for earlier in range(place)]
            # Steps that are each within the tolerance add up, so older surveys can bear one out.
            rates["short-term"] = min(loss / years, max(shown))
            rates["earlier surveys"] = shown[0]
        if self.cautious and (sudden := self.visits[place].sudden_rate):
            rates["short-term"] = max(rates.get("short-term", 0), sudden)
        return rates

    def outlook(self) -> tuple[dict[SurveyBasis, float], float]:
        """Gives the rates to go on with, and the loss to start from on the day of the last visit.

        An earlier rate stays until a survey is far enough from it, in time and in wall, to show
        that it has fallen.
        """
        place, last = len(self.visits) - 1, self.visits[-1]
        rates, loss = self._own_rates(place), last.loss
        for earlier in reversed(range(place)):
            lost, years = self._between(earlier, place)
            weight, previous = held(years * YEAR), earlier == place - 1
            if not (weight or previous):
                break
            rate = max(self._own_rates(earlier).values(), default=0)
            stays = weight * rate
            loss = max(loss, self.visits[earlier].loss + stays * years)
            if previous:
                unseen = gauge_error(rate * years - lost, self.tolerance)
                stays = max(stays, min(rate, (lost + unseen) / years))
            rates["earlier surveys"] = max(rates["earlier surveys"], stays)
        return rates, loss

    def rate_from(self, other: Visit) -> float:
        """Gives the short-term rate as if `other` came just before, or 0 if a later survey did."""
        *before, last = self.visits
        if last.day - other.day <= ONE_SURVEY_DAYS:
            return 0
        if before and other.day - before[-1].day <= ONE_SURVEY_DAYS:
            return 0
        joined = Trend([*before, other, last], self.installed, self.tolerance, self.as_delivered)
        return joined._shown(len(before), len(before) + 1)
