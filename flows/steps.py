"""The settings that all tasks share, and how a flow goes on after one of them has failed."""

import threading
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from prefect import Task, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State, TaskRun
from prefect.utilities.annotations import opaque
from prefect.utilities.callables import get_call_parameters

from corrocast.domain.errors import CorrocastError
from corrocast.flows.failures import failure

Given = ParamSpec("Given")
Result = TypeVar("Result")

# A signal reaches only the main thread, which sets this so that the subflows start no more tasks.
stopping = threading.Event()


def _may_pass(_task: Task[..., Any], _run: TaskRun, state: State[Any]) -> bool:
    """Our own errors describe the input, which a retry will not change."""
    return not isinstance(state.data, CorrocastError)


def step(run_name: str) -> Callable[[Callable[Given, Result]], Task[Given, Result]]:
    """Is Prefect's `@task`. The run's name, such as "validate {asset}", also names its failure."""
    return task(
        task_run_name=run_name,
        cache_policy=NO_CACHE,  # It would hash each argument, and the ledger knows what changed.
        persist_result=False,
        retries=1,
        retry_delay_seconds=1,  # A locked file or a dropped connection is free again by then.
        retry_condition_fn=_may_pass,
    )


def _linked(argument: object) -> object:
    """Prefect draws an edge to an `opaque` result, without walking through all that it holds."""
    return [*map(opaque, argument)] if isinstance(argument, list) else opaque(argument)


def call(work: Task[Given, Result], *args: Given.args, **kwargs: Given.kwargs) -> Result:
    """Runs a task that the flow cannot do without."""
    if stopping.is_set():
        raise CorrocastError("the run was stopped")
    run: Callable[..., Result] = work
    return run(*map(_linked, args), **kwargs)


def attempt(
    failures: list[str], work: Task[Given, Result], *args: Given.args, **kwargs: Given.kwargs
) -> Result | None:
    """Runs a task. If it fails, that is added to `failures`, and the result is None."""
    try:
        return call(work, *args, **kwargs)
    except Exception as error:
        if stopping.is_set():
            raise
        name = str(work.task_run_name).format(**get_call_parameters(work.fn, args, kwargs))
        failures.append(failure(name, error))
        return None
