"""Where training runs: beside the flow, or on a Dask cluster."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property, partial
from typing import Any

from prefect.task_runners import ThreadPoolTaskRunner

from corrocast.domain.policy import Policy
from corrocast.flows.processes import LOOPBACK, free_port, helper
from corrocast.flows.steps import step_task
from corrocast.flows.trainer import Trainer, attempt
from corrocast.storage.layout import Layout
from corrocast.training.job import Job


class Trainers:
    """A task runner that starts with the first training, as a quiet night has none."""

    def __init__(self, policy: Policy, layout: Layout, stack: ExitStack, local: Trainer) -> None:
        self._policy, self._layout, self._stack, self._local = policy, layout, stack, local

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
        return DaskTaskRunner(address=address)

    def submit(self, job: Job) -> Any:
        work = partial(attempt if self._policy.dask else self._local.train, job)
        return self._runner.submit(step_task("train", job.spec.name), {"work": work})


@contextmanager
def trainers(policy: Policy, layout: Layout) -> Iterator[Trainers]:
    with ExitStack() as stack, closing(Trainer()) as local:
        yield Trainers(policy, layout, stack, local)
