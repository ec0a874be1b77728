"""Where training runs: in a process beside the flow, or on a Dask cluster."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from prefect.task_runners import ThreadPoolTaskRunner
from prefect.utilities.engine import link_state_to_task_run_result

from corrocast.config.policy import Policy
from corrocast.domain.errors import CorrocastError, NotEnoughData
from corrocast.flows.failures import explain
from corrocast.flows.night import Handle
from corrocast.flows.steps import step
from corrocast.flows.training_process import load_libraries, run_job
from corrocast.runtime.helpers import free_port, helper
from corrocast.runtime.loopback import LOOPBACK
from corrocast.runtime.warm_process import WarmProcess
from corrocast.storage.layout import Layout
from corrocast.training.job import Job, Outcome

log = logging.getLogger("corrocast")

_LOOK_SECONDS = 1  # The scheduler is asked this often whether it still has a worker.
# Each asset under way holds its training data in memory. Three keep one process busy, as one
# trains, one waits and one is validated, and a cluster needs enough to fill its workers.
_ASSETS_BESIDE_A_PROCESS, _ASSETS_ON_A_CLUSTER = 3, 32


@step("train {job.value.spec.name}")
def train(job: Handle[Job], process: WarmProcess | None) -> Outcome | NotEnoughData:
    """Trains in the given process, or else here, which is on a Dask worker."""
    log.info("Training %s", job.value.spec.name)
    return process.run(run_job, job.value) if process else run_job(job.value)


@dataclass(frozen=True)
class PendingTraining:
    """`result` waits for the training, and raises whatever kept it from running."""

    problem: str
    result: Callable[[], Outcome | NotEnoughData]


class Workers:
    """What the subflows of a night share. Its task runner starts with the first training.

    A cluster that cannot train fails the trainings alone, so the night still judges its assets.
    """

    def __init__(self, policy: Policy, layout: Layout, stack: ExitStack) -> None:
        self._policy, self._layout, self._stack = policy, layout, stack
        self._process = WarmProcess("training", load_libraries)
        self._lost: str | None = None  # It is kept, so that only one training waits in vain.
        self.assets_at_a_time = _ASSETS_ON_A_CLUSTER if policy.dask else _ASSETS_BESIDE_A_PROCESS
        # The libraries keep global state, so subflows take turns at all but waiting.
        self.turn = threading.Lock()
        self.begun: dict[str, threading.Event] = {}  # An asset's is set at its first turn.

    def warm_up(self) -> None:
        if self._policy.dask is None:
            self._process.start()

    def abandon(self) -> None:
        """Ends the wait for every training."""
        self._lost = "the run was stopped"
        self._process.close()

    @cached_property
    def _runner(self) -> Any:  # prefect-dask has no types.
        if (address := self._policy.dask) is None:
            return self._stack.enter_context(ThreadPoolTaskRunner(max_workers=1))
        from prefect_dask import DaskTaskRunner

        if address == "local":
            port = free_port()
            cluster = helper(self._layout, "dask", "corrocast.runtime.dask_cluster", [str(port)])
            self._stack.enter_context(cluster).wait_for(port)
            address = f"tcp://{LOOPBACK}:{port}"
        log.info("Training on the Dask cluster")
        # A default client would have to be closed by the thread that opened it.
        client = {"timeout": self._policy.dask_wait_seconds, "set_as_default": False}
        return self._stack.enter_context(DaskTaskRunner(address=address, client_kwargs=client))

    def _from_cluster(self, future: Any) -> Outcome | NotEnoughData:
        """Dask would wait for a worker for ever, also after the last one has died."""
        wait, worker_seen = self._policy.dask_wait_seconds, time.monotonic()
        while future is None or not future.wrapped_future.done():
            if self._lost:
                raise CorrocastError(self._lost)
            if self._runner.client.nthreads():
                worker_seen = time.monotonic()
            elif time.monotonic() - worker_seen > wait:
                self._lost = (
                    f"the Dask scheduler has had no worker for {wait} seconds "
                    "(policy.dask_wait_seconds)"
                )
            future.wait(_LOOK_SECONDS)
        outcome: Outcome | NotEnoughData = future.result()
        link_state_to_task_run_result(future.state, outcome)  # The worker linked only its own copy.
        return outcome

    def submit(self, job: Handle[Job]) -> PendingTraining:
        problem, future = job.value.spec.name, None
        if self._policy.dask is None:
            future = self._runner.submit(train, {"job": job, "process": self._process})
            return PendingTraining(problem, future.result)
        try:
            if not self._lost:
                future = self._runner.submit(train, {"job": job, "process": None})
        except Exception as error:
            self._lost = f"the Dask cluster cannot be used: {explain(error)}"
        return PendingTraining(problem, partial(self._from_cluster, future))


# Prefect sends a subflow's parameters to Dask, which a lock and a process could not survive.
_CURRENT: ContextVar[Workers] = ContextVar("workers")


def current_workers() -> Workers:
    return _CURRENT.get()


@contextmanager
def start_workers(policy: Policy, layout: Layout) -> Iterator[Workers]:
    with ExitStack() as stack:
        workers = Workers(policy, layout, stack)
        stack.callback(_CURRENT.reset, _CURRENT.set(workers))
        try:
            yield workers
        finally:
            workers.abandon()
