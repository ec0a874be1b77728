"""A model card travels with its model, and holds the leaderboard that it came from."""

from datetime import date
from statistics import stdev

from pydantic import BaseModel, ConfigDict, JsonValue

from corrocast.config.spec import ProblemSpec

HIDES_LOSS = 0.8  # A lower `loss_ratio` is more than the chance of which coupons were held out.


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Score(Record):
    error: float  # This is the mean of |ln(predicted / measured)|.
    mape: float  # This is a percentage.
    mse: float
    rmse: float
    mae: float
    r2: float | None
    rows: int

    @property
    def figures(self) -> list[float | None]:
        """Gives them in the order of a leaderboard's columns."""
        return [self.error, self.mape, self.mae, self.rmse, self.mse, self.r2]


class Entry(Record):
    """An entry is one model's line on a leaderboard, all out of fold."""

    model: str
    score: Score | None = None
    failure: str | None = None
    by: dict[str, Score] = {}  # Each material, or each day ahead, has its own score.
    loss_ratio: float | None = None  # This is the total loss by `mean`, over the measured total.
    seconds: float = 0
    # Cards of earlier releases lack these two.
    folds: list[float] = []  # Each fold has its error here, and a circuit's oldest comes first.
    training_error: float | None = None  # The final fit has this error on rows that it has seen.

    @property
    def fold_spread(self) -> float | None:
        """Gives the standard deviation of the folds' errors."""
        return stdev(self.folds) if len(self.folds) > 1 else None


class LossCurve(Record):
    """A network's loss after so many steps of its final fit."""

    loss: str  # This names the function that the network minimises.
    steps: list[int]
    training: list[float]
    held_out: list[float] = []  # Only a network that stops early holds rows out.


class TrainedRange(Record):
    low: float | None = None
    high: float | None = None
    levels: list[str] = []  # Only a material or a category has levels.


class Curve(Record):
    """A curve is the predicted rate along one input, and those that move with it."""

    x: list[float] | list[str]
    rate: list[float]
    together_with: list[str] = []


class Holdout(Record):
    """These are the model's out-of-fold predictions, which for a forecast are one day ahead."""

    measured: list[float]
    predicted: list[float]
    low: list[float]
    high: list[float]
    labels: list[str]  # A label is a study's material or "", or a circuit's ISO date.


class ModelCard(Record):
    spec: ProblemSpec
    model: str
    version: str = ""  # The registry gives it.
    ranges: dict[str, TrainedRange]
    cutoff: date  # It was trained for this night.
    rows: int
    fingerprint: str  # This is a digest of the data and the settings.
    code_version: str
    settings: dict[str, JsonValue] = {}
    floor: float  # Lower rates count as equal to it in the error.
    error: float
    baseline_error: float
    skill: bool
    loss_ratio: float
    leaderboard: list[Entry]  # The best comes first.
    reason: str
    drivers: dict[str, float] = {}  # The out-of-fold error rises by this when an input is shuffled.
    importances: dict[str, float] = {}  # These are the inputs' shares of XGBoost's gain.
    curves: dict[str, Curve] = {}
    no_curves: dict[str, str] = {}  # Each of these inputs has the reason why it has no curve.
    loss_curves: dict[str, LossCurve] = {}  # Each network on the leaderboard has one.
    checksums: dict[str, str] = {}  # Each file that answers has its SHA-256 here.
