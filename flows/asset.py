"""The subflow of one circuit or study, and its tasks.

A parameter named `after` holds the result of a task that must come first, so Prefect draws an edge.
"""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from dataclasses import replace
from threading import Event

from prefect import flow
from prefect.client.schemas.objects import State
from prefect.states import Completed, Failed
from prefect.utilities.engine import link_state_to_flow_run_result

from corrocast.domain.errors import NoModel, NotEnoughData
from corrocast.expectations import validation
from corrocast.features import materialize as features
from corrocast.features.materialize import FeatureRevision
from corrocast.features.tables import Joins
from corrocast.flows import train
from corrocast.flows.failures import failure
from corrocast.flows.ingest import Deliveries
from corrocast.flows.night import AssetResult, Handle, Night, Validated
from corrocast.flows.steps import attempt, step, stopping
from corrocast.flows.workers import PendingTraining, current_workers, start_workers
from corrocast.inference.champion import load_champion
from corrocast.monitoring import nightly_checks
from corrocast.monitoring.nightly_checks import Champions, Issue, Watch
from corrocast.records.standing import Outlook
from corrocast.storage.screenings import load_screening
from corrocast.training.job import Job, Outcome

log = logging.getLogger("corrocast")


def _champions(night: Night, asset: str) -> Champions:
    found = {}
    for spec in night.problems_of(asset):
        with suppress(NoModel):
            found[spec.name] = load_champion(night.layout, spec.name).predictor
    return found


@step("validate {asset}")
def validate(night: Night, asset: str, deliveries: Deliveries) -> Validated:
    log.info("Validating %s", asset)
    screening = validation.validate(night.site, night.layout, asset, night.as_of, deliveries.value)
    return Validated(screening.fingerprint, screening.alerts)


@step("watch {asset}")
def watch(night: Night, asset: str, after: Validated) -> Watch:
    """Looks for drift with last night's champions, since retraining would absorb it."""
    log.info("Monitoring %s", asset)
    champions = _champions(night, asset)
    return nightly_checks.watch(night.site, night.layout, asset, night.as_of, champions)


@step("materialize {asset}")
def materialize(night: Night, asset: str, data: Validated) -> FeatureRevision:
    log.info("Materializing %s", asset)
    return features.materialize(night.site, night.layout, asset, data.fingerprint)


@step("plan {problem}")
def plan(
    night: Night,
    problem: str,
    revision: FeatureRevision,
    watched: Watch | None,
    joins: Handle[Joins],
) -> Handle[Job] | str:
    """Gives the training that the features call for, or the reason for none."""
    full_search = watched is not None and problem in watched.search_again
    try:
        job = train.plan(
            night.site, night.layout, problem, revision, night.as_of, full_search, joins.value
        )
    except NotEnoughData as lack:
        return str(lack)
    return Handle(job) if job else "Nothing new to train on."


@step("promote {problem}")
def promote(night: Night, problem: str, outcome: Outcome) -> Handle[bool]:
    """Says whether a new version serves. Prefect could draw no edge from a bare `bool`."""
    if promoted := train.settle(night.layout, outcome):
        log.info("Promoted %s for %s", outcome.card.model, problem)
    return Handle(promoted)


@step("issue {asset}")
def issue(night: Night, asset: str, after: Sequence[object]) -> Issue:
    """Predicts with tonight's champions, and raises the alerts that rest on them."""
    site, layout, as_of = night.site, night.layout, night.as_of
    issued = nightly_checks.issue(site, layout, asset, as_of, _champions(night, asset))
    refused = [a for spec in night.problems_of(asset) for a in train.refusals(layout, spec, as_of)]
    return replace(issued, alerts=refused + issued.alerts)


@step("recall {asset}")
def recall(night: Night, asset: str, after: Validated | None) -> dict[str, Outlook]:
    """Predicts with the champions that serve, and records nothing."""
    champions = _champions(night, asset)
    return nightly_checks.outlooks(night.site, night.layout, asset, night.as_of, champions)


def _validate(night: Night, result: AssetResult, deliveries: Deliveries) -> Validated | None:
    if data := attempt(result.failures, validate, night, result.name, deliveries):
        result.validated, result.alerts = True, list(data.alerts)
    return data


def _start_trainings(night: Night, result: AssetResult, data: Validated) -> list[PendingTraining]:
    if watched := attempt(result.failures, watch, night, result.name, data):
        result.drift = watched.drift
        result.alerts += watched.alerts
    if not (revision := attempt(result.failures, materialize, night, result.name, data)):
        return []
    trainings, joins = [], Handle[Joins]({})
    for spec in night.problems_of(result.name):
        job = attempt(result.failures, plan, night, spec.name, revision, watched, joins)
        if isinstance(job, Handle):
            trainings.append(current_workers().submit(job))
        elif job:
            result.untrained[spec.name] = job
    return trainings


def _conclude(night: Night, result: AssetResult, training: PendingTraining) -> Handle[bool] | None:
    """Waits for the training, while other assets take their turns, and promotes its winner."""
    problem = training.problem
    try:
        outcome = training.result()
    except Exception as error:
        result.failures.append(failure(f"train {problem}", error))
        result.untrained[problem] = "Tonight's training failed."
        return None
    if isinstance(outcome, NotEnoughData):
        result.untrained[problem] = str(outcome)
        return None
    with current_workers().turn:
        promotion = attempt(result.failures, promote, night, problem, outcome)
    if promotion and promotion.value:
        result.promoted.add(problem)
    return promotion


@flow(
    name="corrocast-asset", flow_run_name="{asset}", persist_result=False, validate_parameters=False
)
def update_asset(night: Night, asset: str, deliveries: Deliveries) -> State[AssetResult]:
    """Validate, monitor, materialize, train, promote and predict for one circuit or study."""
    result, workers = AssetResult(asset), current_workers()
    with workers.turn:
        workers.begun[asset].set()
        data = _validate(night, result, deliveries)
        trainings = _start_trainings(night, result, data) if data else []
    promotions = [_conclude(night, result, training) for training in trainings]
    with workers.turn:
        if data and (issued := attempt(result.failures, issue, night, asset, [data, *promotions])):
            result.alerts += issued.alerts
            result.outlooks = issued.outlooks
    if result.failures:
        return Failed(message="; ".join(result.failures), data=result)
    return Completed(data=result)


def _run_subflow(night: Night, asset: str, deliveries: Deliveries) -> AssetResult:
    """A subflow that failed still gives what its other tasks found."""
    try:
        state = update_asset(night, asset, deliveries, return_state=True)
        result: object = state.result(raise_on_failure=False)
    except Exception as error:
        return AssetResult(asset, failures=[failure(f"update {asset}", error)])
    finally:
        current_workers().begun[asset].set()
    if not isinstance(result, AssetResult):
        return AssetResult(asset, failures=[f"update {asset}: {state.message}"])
    link_state_to_flow_run_result(state, result)
    return result


def update_assets(night: Night, deliveries: Deliveries) -> list[AssetResult]:
    """Runs the subflows side by side, so that one asset trains while the next is validated."""
    with start_workers(night.site.policy, night.layout) as workers:
        if any(delivery.outcome == "stored" for delivery in deliveries.value):
            workers.warm_up()
        threads = ThreadPoolExecutor(workers.assets_at_a_time)
        try:
            subflows = []
            for asset in night.subjects:
                begun = workers.begun[asset] = Event()
                context = copy_context()  # It makes the thread's flow run a child of this one.
                subflows.append(threads.submit(context.run, _run_subflow, night, asset, deliveries))
                begun.wait()  # The assets thus take their first turns in the order of site.toml.
            return [subflow.result() for subflow in subflows]
        except BaseException:
            stopping.set()
            workers.abandon()
            raise
        finally:
            threads.shutdown(cancel_futures=True)  # No thread may write once the site is let go.


def read_asset(night: Night, asset: str, deliveries: Deliveries | None) -> AssetResult:
    """Serves a run that trains nothing. Without deliveries, it uses the stored screening."""
    result, data = AssetResult(asset), None
    if deliveries:
        data = _validate(night, result, deliveries)
    else:
        result.validated = load_screening(night.layout, asset) is not None
    if result.validated and asset in night.site.circuits:
        result.outlooks = attempt(result.failures, recall, night, asset, data) or {}
    return result
