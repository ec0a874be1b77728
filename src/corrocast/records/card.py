"""The record that travels with a model, and the leaderboard that it came from."""

from datetime import date

from pydantic import BaseModel, ConfigDict, JsonValue

from corrocast.config.spec import ProblemSpec

HIDES_LOSS = 0.8  # A lower `loss_ratio` is more than the chance of which coupons were held out.


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Score(Record):
    error: float  # mean |ln(predicted / measured)|
    mape: float  # percent
    mse: float
    rmse: float
    mae: float
    r2: float | None
    rows: int


class Entry(Record):
    """One model's line on a leaderboard, all out of fold."""

    model: str
    score: Score | None = None
    failure: str | None = None
    by: dict[str, Score] = {}  # per material, or per horizon
    loss_ratio: float | None = None  # total loss by `mean`, over the measured total
    seconds: float = 0


class TrainedRange(Record):
    low: float | None = None
    high: float | None = None
    levels: list[str] = []  # of a material or category


class Curve(Record):
    """The predicted rate along one input, with the others as they were measured."""

    x: list[float] | list[str]
    rate: list[float]


class Holdout(Record):
    """The model's out-of-fold predictions; for a forecast, those one day ahead."""

    measured: list[float]
    predicted: list[float]
    low: list[float]
    high: list[float]
    labels: list[str]  # a study's material or "", a circuit's ISO date


class ModelCard(Record):
    spec: ProblemSpec
    model: str
    version: str = ""  # given by the registry
    ranges: dict[str, TrainedRange]
    cutoff: date  # the night it was trained for
    rows: int
    fingerprint: str  # of the data and settings
    code_version: str
    settings: dict[str, JsonValue] = {}
    floor: float  # rates under it count as equal to it in the error
    error: float
    baseline_error: float
    skill: bool
    loss_ratio: float
    leaderboard: list[Entry]  # best first
    reason: str
    drivers: dict[str, float] = {}  # rise in out-of-fold error when the input is shuffled
    importances: dict[str, float] = {}  # XGBoost's share of gain
    curves: dict[str, Curve] = {}
    checksums: dict[str, str] = {}  # SHA-256 of the files that answer
