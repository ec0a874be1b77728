"""Where training runs: beside the flow, or on a Dask cluster."""

import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from corrocast.domain.policy import Policy
from corrocast.flows.processes import LOOPBACK, free_port, helper
from corrocast.storage.layout import Layout


class Trainers:
    """A task runner that starts with the first training, as a quiet night has none."""

    def __init__(self, policy: Policy, layout: Layout, stack: ExitStack) -> None:
        self._policy, self._layout, self._stack = policy, layout, stack
        self._runner: Any = None

    def _start(self) -> Any:
        if (address := self._policy.dask) is None:
            from prefect.task_runners import ThreadPoolTaskRunner

            return ThreadPoolTaskRunner(max_workers=1)
        from prefect_dask import DaskTaskRunner

        if address == "local":
            port = free_port()
            cluster = helper(self._layout, "dask", __name__, [str(port)])
            self._stack.enter_context(cluster).wait_for(port)
            address = f"tcp://{LOOPBACK}:{port}"
        logging.getLogger("corrocast").info("Training on the Dask cluster")
        return DaskTaskRunner(address=address)

    def submit(self, task: Any, parameters: dict[str, Any]) -> Any:
        if self._runner is None:
            self._runner = self._stack.enter_context(self._start())
        return self._runner.submit(task, parameters)


@contextmanager
def trainers(policy: Policy, layout: Layout) -> Iterator[Trainers]:
    with ExitStack() as stack:
        yield Trainers(policy, layout, stack)


def _serve_local_cluster(port: int) -> None:
    from dask.system import CPU_COUNT
    from distributed import LocalCluster

    with LocalCluster(
        host=LOOPBACK,
        scheduler_port=port,
        n_workers=max(2, min(CPU_COUNT // 2, 8)),  # training uses two threads and about 1 GB
        threads_per_worker=1,
        dashboard_address=f"{LOOPBACK}:0",  # the default listens on every interface
        worker_dashboard_address=f"{LOOPBACK}:0",
        silence_logs=logging.WARNING,
    ):
        threading.Event().wait()


if __name__ == "__main__":
    _serve_local_cluster(int(sys.argv[1]))
