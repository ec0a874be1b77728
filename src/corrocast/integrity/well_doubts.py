"""Why a well cannot be called sound, however long its life comes out."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta

from corrocast.config.well import Well
from corrocast.integrity.exposure import Rates
from corrocast.integrity.life_words import years_text
from corrocast.integrity.projection import Projection
from corrocast.physics.wall import YEAR
from corrocast.records.life import SHORT_LIFE_YEARS, Doubt


def before_gains(projection: Projection, rates: Rates) -> Projection:
    """Gives the same place without its latest surveys, if those show a thicker wall."""
    if not (since := projection.baseline.gains_since):
        return projection
    return Projection.of(projection.well, projection.depth, rates, since - timedelta(1))


def doubts_about(
    well: Well, rates: Rates, projections: list[Projection], trusted: list[Projection], today: date
) -> Iterator[Doubt]:
    """`trusted` holds each projection as it was before any gains."""
    yield from _guessed(well, projections)
    alone = min(unconfirmed(projections, rates), key=lambda row: row.ends[1], default=None)
    if alone and _conservative_years(alone, today) < SHORT_LIFE_YEARS:
        yield Doubt(
            reason=f"The model alone would end the life{well.at(alone.depth)} within a year, and "
            "too few surveys show otherwise.",
            action="Survey the wall there.",
            alarming=True,
        )
    for projection, earlier in zip(projections, trusted, strict=True):
        years = _conservative_years(earlier, today)
        if (since := projection.baseline.gains_since) and years < SHORT_LIFE_YEARS:
            yield Doubt(
                reason=f"The survey{well.at(projection.depth)} on {since} shows a thicker wall "
                f"than before. Without it the conservative life is {years_text(years)}.",
                action="Survey the thinnest spot again.",
                alarming=True,
                since=since,
            )
    if well.installed and well.installed > today:
        yield Doubt(
            reason=f"The installation on {well.installed} is still to come, and the years "
            "count from it.",
            action="If the well is in service, correct `installed` in site.toml.",
        )


def _conservative_years(projection: Projection, today: date) -> float:
    return max(projection.ends[1] - today.toordinal(), 0) / YEAR


def unconfirmed(projections: list[Projection], rates: Rates) -> list[Projection]:
    """Gives the depths that rest on too few surveys, as the model alone has them."""
    return [replace(row, corrected=None) for row in projections if row.depth in rates.few_witnesses]


def _guessed(well: Well, projections: list[Projection]) -> Iterator[Doubt]:
    """The worst depth speaks for all that rest on a guess."""
    guessed = [(guess, row) for row in projections for guess in row.unsurveyed]
    if not guessed:
        return
    guess, row = max(guessed, key=lambda pair: (pair[0].aggressive, pair[0].void))
    said = "No life is predicted" if row.void else "The life rests on a prediction alone"
    yield Doubt(
        reason=f"{said}{well.at(row.depth)}: {guess.cause}.",
        action="Survey the wall, or test coupons of its steel in its conditions.",
        alarming=guess.aggressive,
    )
