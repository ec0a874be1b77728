"""The answer of `corrocast suggest`."""

from typing import Literal

from corrocast.records.card import Record


class NextTest(Record):
    """Its figures hold once it and the tests before it have been run."""

    conditions: dict[str, float | str | None]
    days: float | None  # This is its duration, if the study records one.
    uncertainty: float  # The 90% interval then reaches this factor to either side.
    reduction: float  # It removes this share of today's variance.
    wells: list[str]  # It helps these most.
    beyond: list[str]  # These factors lie outside what the lab has run so far.


class NextTests(Record):
    study: str
    aim: Literal["lives", "study"]
    wells: int
    rows: int
    units: dict[str, str | None]
    uncertainty: float  # This is today's.
    tests: list[NextTest]
    simulated: bool
    warnings: list[str]
