"""Runs plain functions as Prefect tasks, and keeps one failure from stopping the others."""

import logging
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from prefect import Task, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State
from prefect.utilities.annotations import quote

from corrocast.domain.errors import CorrocastError, NotEnoughData
from corrocast.training.job import Job, Outcome

log = logging.getLogger("corrocast")
Given = ParamSpec("Given")
Result = TypeVar("Result")


def _may_pass(_task: Any, _run: Any, state: State[Any]) -> bool:
    """Our own errors describe the input, which a retry will not change."""
    return not isinstance(state.data, CorrocastError)


def _as_task(work: Callable[..., Result], name: str) -> Task[..., Result]:
    # Prefect's cache would hash every argument, and the ledger already knows what has changed.
    return task(
        name=name,
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=1,
        retry_delay_seconds=1,
        retry_condition_fn=_may_pass,
    )(work)


def _train(job: Job) -> Outcome | NotEnoughData:
    from corrocast.training.train import train

    try:
        return train(job)
    except NotEnoughData as lack:  # a young problem, not a failed step
        return lack


def _plain(text: str) -> str:
    """Prefect formats a run's name with the task's arguments."""
    return text.replace("{", "(").replace("}", ")")


class Steps:
    def __init__(self) -> None:
        self.failures: list[str] = []
        self.failed_subjects: set[str] = set()

    def fail(self, step: str, subject: str, error: BaseException) -> None:
        known = isinstance(error, CorrocastError | OSError)
        cause = str(error) if known else f"{type(error).__name__}: {error}"
        self.failures.append(f"{step} {subject}".strip() + f": {cause[:500]}")
        self.failed_subjects.add(subject.partition("/")[0])
        log.error("Failed to %s", self.failures[-1], exc_info=error)

    def run(
        self,
        step: str,
        subject: str,
        work: Callable[Given, Result],
        *args: Given.args,
        **kwargs: Given.kwargs,
    ) -> Result | None:
        """None if it failed. A closure, as Prefect would walk through and copy the arguments."""
        named = _as_task(lambda: quote(work(*args, **kwargs)), step)
        try:
            wrapped = named.with_options(task_run_name=_plain(f"{step} {subject}".strip()))()
            result: Result = wrapped.unquote()
        except Exception as error:
            self.fail(step, subject, error)
            return None
        return result

    def submit_training(self, runner: Any, job: Job) -> Any:
        named = _as_task(_train, "train").with_options(
            task_run_name=_plain(f"train {job.spec.name}")
        )
        return runner.submit(named, {"job": quote(job)})
