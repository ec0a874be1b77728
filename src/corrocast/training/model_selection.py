"""Trains one problem, and gives its leaderboard and its artefact. It touches no site."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from math import isfinite
from typing import Any

from corrocast import __version__
from corrocast.datasets.cases import WEEK, CircuitCases
from corrocast.datasets.forecast_preprocessors import silent_days
from corrocast.datasets.problem import pose
from corrocast.domain.errors import CorrocastError
from corrocast.domain.history import WINDOW_DAYS
from corrocast.inference.artefact import Artefact, Manifest
from corrocast.inference.effects import EFFECTS
from corrocast.inference.level_checks import apply_level_checks, check_levels
from corrocast.models.discovery import find_models
from corrocast.models.networks.loss_trace import LOSS_CURVE
from corrocast.records.card import Entry, ModelCard
from corrocast.storage.digests import checksum
from corrocast.training.blend import BLEND
from corrocast.training.cache import TrainingCache
from corrocast.training.cross_validation import CrossValidation
from corrocast.training.drivers import (
    hourly_ranges,
    response_curves,
    shuffle_inputs,
    sparse_inputs,
    trained_ranges,
)
from corrocast.training.edges import edge_errors
from corrocast.training.effects_fit import fit_effects
from corrocast.training.fast_coupons_fit import find_fast_coupons
from corrocast.training.job import Job, Outcome, fingerprint, from_table
from corrocast.training.kept_data import pack_table
from corrocast.training.out_of_fold import OutOfFold
from corrocast.training.plan_fit import fit_plan
from corrocast.training.promotion import Incumbent, decide


def train(job: Job, models: Collection[str] | None = None) -> Outcome:
    """`models` limits the leaderboard to those names and the baseline. Raises NotEnoughData."""
    spec, baseline = job.spec, job.spec.baseline
    problem = pose(spec, data := from_table(spec, job.data))
    entrants = {
        name: model
        for name, model in find_models(None if models is None else [baseline, *models]).items()
        if spec.kind in model.preprocessors
        and model.preprocessors[spec.kind].suits(spec, problem.whole)
    }
    cache = TrainingCache.read(job.memory)
    cache = replace(cache, notes={}) if job.full_search else cache
    validation = CrossValidation(problem, entrants, cache)
    validation.run()
    if baseline in validation.failures:
        raise CorrocastError(f"{spec.name} cannot be trained: {validation.failures[baseline]}")

    blend = models is None or BLEND in models
    out_of_fold = OutOfFold(problem, validation.ensembles, validation.predicted, blend)
    entries = [
        out_of_fold.entry(name, validation.seconds.get(name, 0)) for name in out_of_fold.predicted
    ]
    errors = {entry.model: entry.score.error for entry in entries if entry.score}
    entries.sort(key=lambda entry: errors[entry.model])
    entries += [Entry(model=name, failure=why) for name, why in sorted(validation.failures.items())]
    mark = fingerprint(spec, job.data)
    decision = decide(errors, out_of_fold.gain, baseline, _incumbent(job, mark))

    champion, final = decision.model, validation.ensembles[-1]
    drivers, reach = shuffle_inputs(out_of_fold, champion)
    manifest = _manifest(out_of_fold, champion, reach)
    files = Artefact(manifest, final).pack()
    ranges = trained_ranges(problem)
    if effects := None if spec.kind == "forecast" else fit_effects(spec, data):
        files[EFFECTS] = effects.model_dump_json().encode()
    predict = partial(final.predict, weights=manifest.weights)
    curves = response_curves(problem, ranges, effects, predict)
    notes: dict[str, Any] = {name: {**final.pipelines[name].notes} for name in validation.predicted}
    losses = {name: own.pop(LOSS_CURVE) for name, own in notes.items() if LOSS_CURVE in own}
    settings = {name: notes[name] for name in manifest.weights if notes[name]}
    card = ModelCard(
        spec=spec,
        model=champion,
        ranges=ranges,
        cutoff=job.as_of,
        rows=len(problem.whole),
        fingerprint=mark,
        code_version=__version__,
        settings={"weights": dict(manifest.weights), **settings},
        floor=out_of_fold.floor,
        error=errors[champion],
        baseline_error=errors[baseline],
        skill=decision.skill,
        loss_ratio=out_of_fold.loss_ratio(champion),
        leaderboard=entries,
        reason=decision.reason,
        drivers=drivers,
        importances=notes.get("xgboost", {}).get("importances", {}),
        curves={key: curve for key, curve in curves.items() if not isinstance(curve, str)},
        no_curves={key: reason for key, reason in curves.items() if isinstance(reason, str)},
        loss_curves=losses,
        checksums={name: checksum(content) for name, content in files.items()},
    )
    files["holdout.json"] = out_of_fold.holdout(champion).model_dump_json().encode()
    files |= pack_table(job.data, problem.whole.cases)
    kept = validation.next_cache().write()
    return Outcome(card, files, decision.promote, decision.reason, entries, kept)


def _incumbent(job: Job, mark: str) -> Incumbent | None:
    if (card := job.champion) is None:
        return None
    trusted = card.spec == job.spec and not job.full_search
    return Incumbent(card.model, card.error, card.skill, card.fingerprint == mark, trusted)


def _manifest(out_of_fold: OutOfFold, name: str, reach: dict[str, float]) -> Manifest:
    """Measures what the champion needs to serve, which depends on the kind of problem."""
    problem, (ensemble, weights) = out_of_fold.problem, out_of_fold.final(name)
    spec, whole, cases = problem.spec, problem.whole, problem.test.cases
    extras: dict[str, Any] = {"sparse": sparse_inputs(problem)}
    extras["edges"] = edge_errors(problem, out_of_fold.floor)
    if isinstance(whole.cases, CircuitCases):
        extras["hourly"] = hourly_ranges(whole.cases)
    else:
        fitted = ensemble.predict(whole.cases, weights)
        extras["levels"] = levels = check_levels(spec, whole, fitted, out_of_fold.floor)
        fitted, unseen = (
            apply_level_checks(levels, whole.cases, own, own)[0]
            for own in (fitted, out_of_fold.predicted[name])
        )
        extras["fast"] = find_fast_coupons(spec, whole, fitted, unseen, reach, out_of_fold.floor)
        extras["limits"] = {
            key: [limit if isfinite(limit) else None for limit in factor.limits]
            for key, factor in spec.inputs.items()
            if not factor.nature.text
        }
    if isinstance(cases, CircuitCases) and spec.kind == "forecast":
        # Without sensors, a probe that has been silent for a whole week gets no forecast.
        dead = cases.silenced(WINDOW_DAYS if ensemble.sensor else WEEK - 1)
        extras["blind"] = out_of_fold.calibration(out_of_fold.retest(name, dead), dead)
        extras["usual_silence"] = silent_days(cases).mean()
        extras["plan"] = fit_plan(out_of_fold, name)
    calibration = out_of_fold.calibration(out_of_fold.predicted[name], cases, weights)
    return Manifest(weights=weights, calibration=calibration, reach=reach, **extras)
