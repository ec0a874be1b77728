"""What was predicted, against what the probe then read."""

from datetime import date
from typing import Literal

from corrocast.records.card import Record

# Only `issued` was made without its outcome to hand. An earlier release kept no time of issue.
Basis = Literal["issued", "afterwards", "undated", "backtest"]


class Outcome(Record):
    issued: date  # This is the last day of the readings that the prediction was made from.
    date: date
    horizon: int  # An estimate has 0.
    basis: Basis
    rate: float
    low: float
    high: float
    measured: float | None
    probe: Literal["believed", "in doubt", "no reading"]
    error: float | None  # This is |ln(measured / rate)|, on a day when the probe is believed.
    held: bool | None
    unit: str
    version: str
    simulated: bool


class HorizonScore(Record):
    horizon: int
    days: int
    error: float
    held: float  # The interval held the measured rate on this share of the days.
    under: int  # On so many days the probe read above the interval.


class TrackRecord(Record):
    problem: str
    unit: str
    outcomes: list[Outcome]  # These are the issued ones alone.
    scores: list[HorizonScore]
    days_in_doubt: int
    not_issued: int  # So many other predictions are on record for these days.
