"""Adds its leading causes to the alarm of a probe, or of a borrowed sensor."""

import logging
from dataclasses import replace
from datetime import date, timedelta

import numpy as np

from corrocast.assessment.champions import limit_for, measured_rates, model_for
from corrocast.assessment.why import leading_causes, why
from corrocast.config.site import Site
from corrocast.datasets.cases import WEEK
from corrocast.domain.errors import CorrocastError
from corrocast.domain.history import History
from corrocast.domain.verdict import Verdict
from corrocast.inference.champion import LoadedModel
from corrocast.storage.layout import Layout


def _worst_day(model: LoadedModel, history: History, since: date, night: date) -> date:
    """An alarm outlasts its peak, so it explains its worst day of the last week with readings."""
    history = history.between(history.first_day, min(night, history.last_day))
    days = model.predictor.inputs_of(history).days_with_values
    newest = max(days, default=night)
    days = [day for day in days if day >= max(since, newest - timedelta(WEEK - 1))] or [newest]
    rates = measured_rates(model, history.between(days[0], newest))
    if np.isnan(rates[-1]):
        return newest
    return max(days, key=lambda day: np.nan_to_num(rates[(day - days[0]).days]))


def with_causes(verdict: Verdict, site: Site, layout: Layout, target: str, night: date) -> Verdict:
    """An alert keeps its identity when its words change, so new causes send no new notice."""
    from corrocast.storage.feature_files import load_history

    if verdict.level not in ("over", "suspect") or verdict.repeats:
        return verdict
    try:
        model = model_for(site, layout, f"{target}/sensor", night)
        if not (stored := load_history(layout, model.card.spec.subject)):
            return verdict
        history = stored.with_rate(model.card.spec.probe)
        day = _worst_day(model, history, verdict.since or date.min, night)
        limit = limit_for(site, model)
        causes = leading_causes(why(model, history, day, limit), limit)
    except CorrocastError:  # A young circuit has no champion, and its alarm stands without causes.
        return verdict
    except Exception:  # No fault in explaining an alarm may silence it.
        logging.getLogger("corrocast").exception("The causes of %s's alarm failed", target)
        return verdict
    return replace(verdict, reason=f"{verdict.reason} {causes}")
