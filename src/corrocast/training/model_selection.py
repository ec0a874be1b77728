"""Trains one problem: data in, a leaderboard and an artefact out. It touches no site."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from math import isfinite
from typing import Any

import numpy as np

from corrocast import __version__
from corrocast.datasets.cases import Windows
from corrocast.datasets.forecast_preprocessors import silent_days
from corrocast.datasets.problem import pose
from corrocast.domain.errors import CorrocastError
from corrocast.domain.history import RATE
from corrocast.inference.artefact import Artefact, Recipe
from corrocast.inference.level_checks import check_levels
from corrocast.models.discovery import find_models
from corrocast.records.card import Entry, ModelCard
from corrocast.storage.digests import checksum
from corrocast.training.blend import BLEND
from corrocast.training.cache import Memory
from corrocast.training.cross_validation import Contest
from corrocast.training.drivers import (
    hourly_ranges,
    response_curves,
    shuffle_inputs,
    sparse_inputs,
    trained_ranges,
)
from corrocast.training.job import Job, Outcome, fingerprint
from corrocast.training.out_of_fold import Leaderboard
from corrocast.training.promotion import Incumbent, decide


def train(job: Job, models: Collection[str] | None = None) -> Outcome:
    """`models` limits the leaderboard to those names and the baseline. Raises NotEnoughData."""
    spec, baseline = job.spec, job.spec.baseline
    problem = pose(spec, job.data)
    entrants = {
        name: model
        for name, model in find_models(None if models is None else [baseline, *models]).items()
        if spec.kind in model.views and model.views[spec.kind].suits(spec, problem.whole.train)
    }
    memory = Memory.read(job.memory)
    contest = Contest(problem, entrants, replace(memory, notes={}) if job.full_search else memory)
    contest.run()
    if baseline in contest.failures:
        raise CorrocastError(f"{spec.name} cannot be trained: {contest.failures[baseline]}")

    blend = models is None or BLEND in models
    board = Leaderboard(problem, contest.panels, contest.predicted, blend)
    entries = [board.entry(name, contest.seconds.get(name, 0)) for name in board.predicted]
    errors = {entry.model: entry.score.error for entry in entries if entry.score}
    entries.sort(key=lambda entry: errors[entry.model])
    entries += [Entry(model=name, failure=why) for name, why in sorted(contest.failures.items())]
    mark = fingerprint(spec, job.data)
    decision = decide(errors, board.gain, baseline, _incumbent(job, mark))

    champion, final = decision.model, contest.panels[-1]
    drivers, reach = shuffle_inputs(board, champion)
    recipe = _recipe(board, champion, reach)
    files = Artefact(recipe, final).pack()
    ranges = trained_ranges(problem)
    notes: dict[str, Any] = {name: final.members[name].notes for name in contest.predicted}
    settings = {name: notes[name] for name in recipe.weights if notes[name]}
    card = ModelCard(
        spec=spec,
        model=champion,
        ranges=ranges,
        cutoff=job.as_of,
        rows=len(problem.whole.train),
        fingerprint=mark,
        code_version=__version__,
        settings={"weights": dict(recipe.weights), **settings},
        floor=board.floor,
        error=errors[champion],
        baseline_error=errors[baseline],
        skill=decision.skill,
        loss_ratio=board.loss_ratio(champion),
        leaderboard=entries,
        reason=decision.reason,
        drivers=drivers,
        importances=notes.get("xgboost", {}).get("importances", {}),
        curves=response_curves(
            problem.whole.train.cases, ranges, partial(final.predict, weights=recipe.weights)
        ),
        checksums={name: checksum(content) for name, content in files.items()},
    )
    files["holdout.json"] = board.holdout(champion).model_dump_json().encode()
    kept = contest.remembered().write()
    return Outcome(card, files, decision.promote, decision.reason, entries, kept)


def _incumbent(job: Job, mark: str) -> Incumbent | None:
    if (card := job.champion) is None:
        return None
    trusted = card.spec == job.spec and not job.full_search
    return Incumbent(card.model, card.error, card.skill, card.fingerprint == mark, trusted)


def _recipe(board: Leaderboard, name: str, reach: dict[str, float]) -> Recipe:
    spec, cases = board.problem.spec, board.problem.tested.cases
    whole, (panel, weights) = board.problem.whole.train, board.final(name)
    extras: dict[str, Any] = {"sparse": sparse_inputs(board.problem)}
    if isinstance(whole.cases, Windows):
        extras["hourly"] = hourly_ranges(whole.cases)
    if not isinstance(cases, Windows):
        fitted = panel.predict(whole.cases, weights)
        extras["levels"] = check_levels(spec, whole, fitted, board.floor)
        extras["limits"] = {
            key: [limit if isfinite(limit) else None for limit in factor.limits]
            for key, factor in spec.inputs.items()
            if not factor.nature.text
        }
    elif spec.kind == "forecast":
        dead = cases.fixed(RATE, np.full(len(cases), np.nan))
        extras["blind"] = board.calibration(board.retest(name, dead), dead)
        extras["usual_silence"] = silent_days(cases).mean()
    calibration = board.calibration(board.predicted[name], cases)
    return Recipe(weights=weights, calibration=calibration, reach=reach, **extras)
