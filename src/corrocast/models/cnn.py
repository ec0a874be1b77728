"""The cooling-water paper's convolutional network forecasts from the last seven days."""

from corrocast.datasets.forecast_preprocessors import LastWeek
from corrocast.models.estimator import Estimator, Fitted, TrainingData
from corrocast.models.networks.fitting import train
from corrocast.models.networks.forecasters import forecaster
from corrocast.models.networks.plan import TrainingPlan, layer, weighted

# These are Tables 6 and 7 up to their dense layers. Each kernel spans the days that are kept.
PUBLISHED = {
    "paper_primary": (
        layer("Cropping1D", cropping=(4, 0)),
        weighted("Conv1D", filters=1000, kernel_size=3, activation="relu"),
    ),
    "paper_secondary": (
        layer("Cropping1D", cropping=(2, 0)),
        layer("Dropout", rate=0.2),
        weighted("Conv1D", filters=200, kernel_size=5, activation="relu"),
    ),
}
SIZED = (
    layer("Cropping1D", cropping=(4, 0)),
    weighted("Conv1D", filters=16, kernel_size=3, activation="tanh"),
    layer("Reshape", target_shape=(16,)),
)


def plan(data: TrainingData) -> TrainingPlan:
    return forecaster(data, SIZED, PUBLISHED)


def fit(data: TrainingData) -> Fitted:
    return train(plan(data), data)


MODEL = Estimator(fit, {"forecast": LastWeek}, network=True)
