"""Before and after training: which problems need it, and what becomes of the result."""

from datetime import date

from corrocast.config.site import Site
from corrocast.config.spec import ProblemSpec
from corrocast.datasets.problem import LEAST_DAYS, LEAST_ROWS
from corrocast.domain.alerts import Alert
from corrocast.domain.errors import NotEnoughData
from corrocast.features.materialize import FeatureRevision
from corrocast.features.tables import Joins
from corrocast.inference.champion import unusable
from corrocast.records.standing import Standing
from corrocast.services.registry import promote
from corrocast.storage.layout import Layout, write_file
from corrocast.storage.standings import TrainingRecord, last_training, save_training, with_champion
from corrocast.storage.versions import champion_of, load_card, versions
from corrocast.training.job import Job, Outcome

REFUSED = "refit refused"


def plan(
    site: Site,
    layout: Layout,
    problem: str,
    revision: FeatureRevision,
    as_of: date,
    full_search: bool,
    joins: Joins | None = None,
) -> Job | None:
    """Gives None when the latest training saw the same data and settings.

    It raises `NotEnoughData` when the problem's circuit or study has no rows.
    """
    spec = site.problem(problem)
    if spec.lack:
        raise NotEnoughData(spec.lack)
    if problem not in revision.fingerprints:
        raise NotEnoughData(
            f"{spec.subject} has no usable data yet; a model needs "
            + (f"{LEAST_ROWS} lab rows." if spec.kind == "rate" else f"{LEAST_DAYS} labelled days.")
        )
    last, stored = last_training(layout, spec.name), versions(layout, spec.name)
    unchanged = last is not None and last.fingerprint == revision.fingerprints[problem]
    if unchanged and stored and not unusable(stored[0].folder):
        return None
    from corrocast.features.offline import training_table

    champion = champion_of(layout, spec.name)
    card = load_card(champion.folder) if champion and not unusable(champion.folder) else None
    kept = layout.training(spec.name)
    memory = kept.read_bytes() if kept.exists() else None
    return Job(spec, training_table(site, layout, spec, joins), as_of, card, memory, full_search)


def settle(layout: Layout, outcome: Outcome) -> bool:
    """Tells if a new version serves. The training is recorded last, so a kill repeats it."""
    card = outcome.card
    promoted = outcome.promote and promote(layout, card, outcome.files, outcome.reason)
    write_file(layout.training(card.spec.name), outcome.memory)
    training = TrainingRecord(card.fingerprint, outcome.reason, outcome.leaderboard)
    save_training(layout, card.spec.name, training)
    return promoted


def refusals(layout: Layout, spec: ProblemSpec, as_of: date) -> list[Alert]:
    """An older model goes on serving after a refused refit, which a person should know."""
    last, stored = last_training(layout, spec.name), versions(layout, spec.name)
    if last and stored and last.fingerprint != stored[0].fingerprint:
        return [Alert("model", spec.name, REFUSED, as_of, last.reason)]
    return []


def standing(layout: Layout, spec: ProblemSpec, promoted: bool, remark: str | None) -> Standing:
    """`remark` says why the problem was not trained tonight, so an older reason stays unsaid."""
    last = last_training(layout, spec.name)
    known = Standing(
        promoted=promoted,
        reason=remark or (last.reason if last else ""),
        leaderboard=last.leaderboard if last else [],
        simulated=spec.simulated,
    )
    return with_champion(known, champion_of(layout, spec.name))
