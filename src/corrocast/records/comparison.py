"""What `compare` says of two versions of one problem."""

from datetime import date

from corrocast.records.card import Curve, Record, TrainedRange


class ComparedVersion(Record):
    version: str
    model: str
    serves: bool
    cutoff: date
    rows: int
    unit: str
    input_units: dict[str, str | None]
    error: float  # This is the error on its own test rows, as its card has it.
    baseline_error: float
    skill: bool
    fold_spread: float | None
    training_error: float | None
    loss_ratio: float
    tested: str  # This says which rows it was tested on.
    shared_error: float | None  # This is the error on the test rows that both versions have.
    reason: str
    ranges: dict[str, TrainedRange]
    drivers: dict[str, float]
    curves: dict[str, Curve]


class DataChanges(Record):
    """These count the days or specimens in which the second version's data differs."""

    added: int
    removed: int
    changed: int


class VersionComparison(Record):
    problem: str
    simulated: bool
    comparable: bool  # Both were tested on the same rows, with the same measured rates.
    shared_rows: int
    findings: list[str]  # The sentences on the errors come first.
    data_changes: DataChanges | None  # An earlier release's version kept no data to compare.
    versions: tuple[ComparedVersion, ComparedVersion]
