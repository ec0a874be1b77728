"""Runs plain functions as Prefect tasks, and keeps one failure from stopping the others."""

import logging
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from prefect import Task, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State
from prefect.utilities.annotations import quote

from corrocast.domain.errors import CorrocastError
from corrocast.flows.wording import explain

log = logging.getLogger("corrocast")
Given = ParamSpec("Given")
Result = TypeVar("Result")


def _may_pass(_task: Any, _run: Any, state: State[Any]) -> bool:
    """Our own errors describe the input, which a retry will not change."""
    return not isinstance(state.data, CorrocastError)


def _call(work: Callable[[], Any]) -> Any:
    return work()


def step_task(step: str, subject: str) -> Task[..., Any]:
    """It takes its work ready to call, as Prefect and Dask would walk through any arguments."""
    # Prefect's cache would hash every argument, and the ledger already knows what has changed.
    return task(
        name=step,
        # Prefect formats a run's name with the task's arguments.
        task_run_name=f"{step} {subject}".strip().replace("{", "(").replace("}", ")"),
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=1,
        retry_delay_seconds=1,
        retry_condition_fn=_may_pass,
    )(_call)


class Steps:
    def __init__(self) -> None:
        self.failures: list[str] = []
        self.failed_subjects: set[str] = set()

    def fail(self, step: str, subject: str, error: BaseException) -> None:
        self.failures.append(f"{step} {subject}".strip() + f": {explain(error)}")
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
        """None if it failed."""
        try:
            result: Result = step_task(step, subject)(
                lambda: quote(work(*args, **kwargs))
            ).unquote()
        except Exception as error:
            self.fail(step, subject, error)
            return None
        return result
