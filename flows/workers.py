"""Where training runs: beside the flow, or on a Dask cluster."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from prefect.task_runners import ThreadPoolTaskRunner

from corrocast.config.policy import Policy
from corrocast.domain.errors import CorrocastError
from corrocast.flows.steps import step_task
from corrocast.flows.trainer import Trainer, attempt
from corrocast.flows.wording import explain
from corrocast.runtime.helpers import free_port, helper
from corrocast.runtime.loopback import LOOPBACK
from corrocast.storage.layout import Layout
from corrocast.training.job import Job

_LOOK_SECONDS = 1  # The scheduler is asked this often whether it still has a worker.


@dataclass(frozen=True)
class Training:
    """`result` waits for the training, and raises whatever kept it from running."""

    result: Callable[[], Any]


class Trainers:
    """A task runner that starts with the first training, as a quiet night has none.

    A cluster that cannot train fails the trainings alone, so the night still judges its assets.
    """

    def __init__(self, policy: Policy, layout: Layout, stack: ExitStack, local: Trainer) -> None:
        self._policy, self._layout, self._stack, self._local = policy, layout, stack, local
        self._lost: str | None = None  # It is kept, so that only one training waits in vain.

    def warm_up(self) -> None:
        if self._policy.dask is None:
            self._local.start()

    @cached_property
    def _runner(self) -> Any:
        return self._stack.enter_context(self._start())

    def _start(self) -> Any:
        if (address := self._policy.dask) is None:
            return ThreadPoolTaskRunner(max_workers=1)
        from prefect_dask import DaskTaskRunner

        if address == "local":
            port = free_port()
            cluster = helper(self._layout, "dask", "corrocast.flows.cluster", [str(port)])
            self._stack.enter_context(cluster).wait_for(port)
            address = f"tcp://{LOOPBACK}:{port}"
        logging.getLogger("corrocast").info("Training on the Dask cluster")
        patience = {"timeout": self._policy.dask_wait_seconds}
        return DaskTaskRunner(address=address, client_kwargs=patience)

    def _from_cluster(self, future: Any) -> Any:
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
        return future.result()

    def submit(self, job: Job) -> Training:
        task = step_task("train", job.spec.name)
        if self._policy.dask is None:
            work = partial(self._local.train, job)
            return Training(self._runner.submit(task, {"work": work}).result)
        future = None
        try:
            if not self._lost:
                future = self._runner.submit(task, {"work": partial(attempt, job)})
        except Exception as error:
            self._lost = f"the Dask cluster cannot be used: {explain(error)}"
        return Training(partial(self._from_cluster, future))


@contextmanager
def trainers(policy: Policy, layout: Layout) -> Iterator[Trainers]:
    with ExitStack() as stack, closing(Trainer()) as local:
        yield Trainers(policy, layout, stack, local)
