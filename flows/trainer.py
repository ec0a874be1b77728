"""Training in its own process: TensorFlow loads while the flow works, and a crash costs one job."""

import logging
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from importlib import import_module

from corrocast.domain.errors import CorrocastError, NotEnoughData
from corrocast.runtime.children import end_with_parent
from corrocast.training.job import Job, Outcome


def attempt(job: Job) -> Outcome | NotEnoughData:
    from corrocast.training.model_selection import train

    try:
        return train(job)
    except NotEnoughData as lack:  # a young problem, not a failed step
        return lack


def _load_libraries() -> None:
    from corrocast.models.discovery import find_models

    find_models()
    import_module("corrocast.models.networks.compiled_loop")


class Trainer:
    """For one job at a time."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None
        self._closed = False

    def start(self) -> ProcessPoolExecutor:
        if self._closed:  # an interrupted run must not start another for its queued jobs
            raise CorrocastError("the run was stopped")
        if self._pool is None:
            spawn = multiprocessing.get_context("spawn")
            self._pool = ProcessPoolExecutor(1, spawn, initializer=end_with_parent)
            self._pool.submit(_load_libraries)
        return self._pool

    def train(self, job: Job) -> Outcome | NotEnoughData:
        logging.getLogger("corrocast").info("Training %s", job.spec.name)
        try:
            return self.start().submit(attempt, job).result()
        except BrokenProcessPool:
            self._pool = None
            raise CorrocastError(
                "the training process died; it may have run out of memory"
            ) from None

    def close(self) -> None:
        """At once: it holds nothing, and TensorFlow takes seconds to wind down."""
        self._closed = True
        for child in multiprocessing.active_children():
            child.kill()
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
