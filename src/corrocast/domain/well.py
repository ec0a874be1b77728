"""A well or pipe whose wall is followed."""

from corrocast.domain.strict import Strict


class Well(Strict):
    study: str | None = None
    circuit: str | None = None
