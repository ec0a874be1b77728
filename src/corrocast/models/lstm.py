"""The cooling-water paper's recurrent network forecasts from the last seven days."""

from corrocast.datasets.forecast_preprocessors import LastWeek
from corrocast.models.estimator import Estimator, Fitted, TrainingData
from corrocast.models.networks.fitting import train
from corrocast.models.networks.forecasters import forecaster
from corrocast.models.networks.plan import TrainingPlan, layer, weighted

# These are Tables 8 and 9 up to their dense layers.
PUBLISHED = {
    "paper_primary": (weighted("LSTM", units=1000),),
    "paper_secondary": (layer("Dropout", rate=0.2), weighted("LSTM", units=100)),
}
SIZED = (layer("Cropping1D", cropping=(4, 0)), weighted("LSTM", units=12))


def plan(data: TrainingData) -> TrainingPlan:
    return forecaster(data, SIZED, PUBLISHED)


def fit(data: TrainingData) -> Fitted:
    return train(plan(data), data)


MODEL = Estimator(fit, {"forecast": LastWeek}, network=True)
