"""A process that loads its libraries while its parent works, and whose crash costs one job."""

import multiprocessing
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from corrocast.domain.errors import CorrocastError
from corrocast.runtime.children import end_with_parent
from corrocast.runtime.garbage import collect_seldom

Argument = TypeVar("Argument")
Result = TypeVar("Result")


class WarmProcess:
    """It runs one job at a time, and is started again after a crash."""

    def __init__(self, name: str, warm_up: Callable[[], None]) -> None:
        self._name, self._warm_up = name, warm_up
        self._pool: ProcessPoolExecutor | None = None
        self._closed, self._changing = False, threading.Lock()

    def start(self) -> ProcessPoolExecutor:
        with self._changing:
            if self._closed:  # An interrupted run must not start another for its queued jobs.
                raise CorrocastError("the run was stopped")
            if self._pool is None:
                spawn = multiprocessing.get_context("spawn")
                self._pool = ProcessPoolExecutor(1, spawn, initializer=end_with_parent)
                self._pool.submit(collect_seldom)
                self._pool.submit(self._warm_up)
            return self._pool

    def run(self, work: Callable[[Argument], Result], argument: Argument) -> Result:
        try:
            return self.start().submit(work, argument).result()
        except BrokenProcessPool:
            self._pool = None
            raise CorrocastError(
                f"the {self._name} process died; it may have run out of memory"
            ) from None

    def close(self) -> None:
        """Kills the process, since it holds nothing and TensorFlow takes seconds to wind down."""
        with self._changing:
            self._closed = True
        for child in multiprocessing.active_children():
            child.kill()
        if pool := self._pool:
            pool.shutdown(cancel_futures=True)
