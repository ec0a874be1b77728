"""What the training process runs. It is a module apart, so that the process loads no Prefect."""

from importlib import import_module

from corrocast.domain.errors import NotEnoughData
from corrocast.training.job import Job, Outcome


def load_libraries() -> None:
    from corrocast.models.discovery import find_models

    find_models()
    import_module("corrocast.models.networks.compiled_loop")


def run_job(job: Job) -> Outcome | NotEnoughData:
    from corrocast.training.model_selection import train

    try:
        return train(job)
    except NotEnoughData as lack:  # The problem is young, and no step has failed.
        return lack
