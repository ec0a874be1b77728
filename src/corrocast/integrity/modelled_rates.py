"""A well's rates from a model of its conditions, as the surveys of its fleet correct them."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from functools import lru_cache, partial
from math import inf
from typing import TYPE_CHECKING

import numpy as np

from corrocast.config.co2 import is_carbon_steel
from corrocast.config.measures import measure
from corrocast.config.site import Site
from corrocast.config.well import Well
from corrocast.config.well_keys import MAX_CANDIDATES
from corrocast.domain.errors import InvalidInput
from corrocast.inference.second_opinion import in_words, second_opinions
from corrocast.integrity.exposure import Rates, yearly
from corrocast.integrity.field_checks import Checks, checks_of
from corrocast.integrity.field_correction import correct
from corrocast.integrity.field_pool import Pool
from corrocast.integrity.predicted_rates import Question, WellModel, ask_together
from corrocast.integrity.projection import least_wall, remaining
from corrocast.integrity.published_rates import bore_metres, published_prediction
from corrocast.integrity.surveys import initial_wall
from corrocast.integrity.well_prediction import WellPrediction
from corrocast.records.life import Candidate

if TYPE_CHECKING:
    from corrocast.inference.predictor import Predictor

POOLS_KEPT = 16  # A site has a pool for each study and published model that its wells use.


@dataclass(frozen=True)
class _Fleet:
    """The wells that share a study or a published model. Their pool is kept under this key."""

    site: Site = field(compare=False)
    predictor: "Predictor | None" = field(compare=False)
    identity: tuple[object, ...]
    source: tuple[str | None, str | None]
    today: date

    @classmethod
    def of(cls, site: Site, predictor: "Predictor | None", well: Well, today: date) -> "_Fleet":
        """A site is frozen, and the key keeps it alive, so its address identifies it."""
        champion = predictor and (predictor.card.version, predictor.card.fingerprint)
        return cls(site, predictor, (id(site), champion), (well.study, well.model), today)

    def predictions(self) -> Iterator[tuple[str, Well, Callable[[], WellPrediction | None]]]:
        wells = {
            name: well
            for name, well in self.site.wells.items()
            if isinstance(well, Well) and well.surveys and (well.study, well.model) == self.source
        }
        if not self.predictor:
            return ((name, well, partial(_published, well)) for name, well in wells.items())
        models = (WellModel(well, self.site, self.predictor) for well in wells.values())
        answers = ask_together([model.question(model.well.material) for model in models])
        return zip(wells, wells.values(), answers, strict=True)


def _published(well: Well) -> WellPrediction | None:
    return published_prediction(well)[1]


@lru_cache(POOLS_KEPT)
def _pool(fleet: _Fleet) -> Pool | None:
    checks: dict[str, Checks] = {}
    for name, well, predict in fleet.predictions():
        with suppress(InvalidInput):  # That well's own life names its mistake.
            if (predicted := predict()) and (found := checks_of(well, predicted, fleet.today)):
                checks[name] = found
    return Pool(checks) if checks else None


def _with_field(
    rates: Rates, name: str, well: Well, prediction: WellPrediction, fleet: _Fleet
) -> Rates:
    ends = (well.conditions[listed[-1].row].end for listed in prediction.periods.values())
    warnings = list(rates.warnings)
    if last := min(filter(None, ends), default=None):
        warnings.append(f"The conditions end on {last}; the last ones are taken to go on.")
    lasting = "The last conditions at each depth last for the rest of the life."
    rates = replace(rates, warnings=warnings, assumptions=[lasting, *rates.assumptions])

    pool = _pool(fleet)
    if fleet.site.wells.get(name) is not well:  # The question's own keys describe this well.
        checks = {key: own for key, own in (pool.checks if pool else {}).items() if key != name}
        if own := checks_of(well, prediction, fleet.today):
            checks[name] = own
        pool = Pool(checks) if checks else None
    return correct(rates, name, well, prediction, pool, fleet.today) if pool else rates


def model_rates(name: str, well: Well, site: Site, today: date) -> Rates:
    rates, prediction = published_prediction(well)
    fleet = _Fleet.of(site, None, well, today)
    return _with_field(rates, name, well, prediction, fleet) if prediction else rates


def _with_opinions(rates: Rates, asked: Question, prediction: WellPrediction, today: date) -> Rates:
    """Sets a published model's rate beside each depth at which the champion extrapolates today."""
    model, now = asked.model, prediction.in_force(today)
    well, wanted = model.well, np.zeros(len(prediction.kin), bool)
    wanted[now] = prediction.extrapolated[now]
    if not wanted.any() or (
        well.material and not is_carbon_steel(well.material, model.site.materials)
    ):
        return rates
    rows = [well.conditions[period.row] for listed in asked.periods.values() for period in listed]
    totals = (
        row.total_pressure or (well.throughout and well.throughout.total_pressure) for row in rows
    )
    known = {"total_pressure": np.array([text and measure(text, "bar") for text in totals], float)}
    if metres := bore_metres(well):
        known["diameter"] = np.full(len(rows), metres)
    found = second_opinions(model.card.spec, asked.factors, wanted, known)
    depths = list(prediction.periods)
    published = {depths[prediction.depth_places[row]]: found[row] for row in found}
    said = "No published model covers the conditions in which the champion extrapolates."
    if published:
        depth = max(published, key=lambda depth: published[depth]["rate"])
        own = rates.by_depth[depth].rate(today, yearly(rates.unit, well.wall_unit))
        said = (
            f"The champion extrapolates{well.at(depth)} to {own.expected:.3g} {rates.unit}, and "
            f"{in_words(published[depth], rates.unit)}."
        )
    return replace(rates, published=published, warnings=[*rates.warnings, said])


def study_rates(
    name: str, well: Well, site: Site, predictor: "Predictor", today: date
) -> tuple[Rates, list[Candidate]]:
    """Gives the well's rates, and its candidates from the longest conservative life down."""
    model, since = WellModel(well, site, predictor), max(today, well.installed or today)
    materials = model.candidates[: MAX_CANDIDATES + 1]
    asked, *new = model.question(well.material), *(model.question(m, since) for m in materials)
    prediction, *strings = (read() for read in ask_together([asked, *new]))
    fleet = _Fleet.of(site, predictor, well, today)
    rates = _with_opinions(model.rates(asked, prediction), asked, prediction, today)
    rates = _with_field(rates, name, well, prediction, fleet)
    # What makes this well harsher than the lab would meet a new string too. Luck might not.
    harsher = max(rates.field_check.factor.expected, 1) if rates.field_check else 1
    strings = [replace(string, rates=string.rates * harsher) for string in strings]
    candidates = [
        _candidate(model, material, string, model.outside(question), since)
        for material, question, string in zip(materials, new, strings, strict=True)
    ]
    candidates.sort(
        key=lambda row: (row.tested, row.conservative_years or 0, row.remaining_years or 0),
        reverse=True,
    )
    return rates, candidates


def _candidate(
    model: WellModel, material: str, string: WellPrediction, outside: list[str], since: date
) -> Candidate:
    well, tested = model.well, model.is_tested(material)
    allowance = round(initial_wall(well) - least_wall(well), 12)
    exposures, day = string.exposures(), since.toordinal()
    ends = {
        depth: (own.expected.reaches(day, allowance), own.high.reaches(day, allowance))
        for depth, own in exposures.items()
    }
    void = [at for at, own in string.guesses.items() if any(guess.void for guess in own)]
    known = tested and not (void and allowance > 0)
    worst = void[0] if void else min(ends, key=ends.__getitem__)
    first = (ends[worst][0], min(high for _, high in ends.values())) if known else (inf, inf)
    return Candidate(
        **remaining(*first, since),
        material=material,
        depth=worst,
        tested=tested,
        rate=exposures[worst].rate(since, yearly(model.unit, well.wall_unit)) if known else None,
        warnings=[*outside, *string.contradictions],
    )
