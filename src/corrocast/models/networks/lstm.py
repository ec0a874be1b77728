"""The cooling-water paper's recurrent forecaster."""

from corrocast.models.estimator import Fitted, Sample
from corrocast.models.networks.fitting import train
from corrocast.models.networks.forecasters import forecaster
from corrocast.models.networks.plan import Recipe, layer, weighted

# Tables 8 and 9 up to their dense layers.
PUBLISHED = {
    "paper_primary": (weighted("LSTM", units=1000),),
    "paper_secondary": (layer("Dropout", rate=0.2), weighted("LSTM", units=100)),
}
SIZED = (layer("Cropping1D", cropping=(4, 0)), weighted("LSTM", units=12))


def recipe(sample: Sample) -> Recipe:
    return forecaster(sample, SIZED, PUBLISHED)


def fit(sample: Sample) -> Fitted:
    return train(recipe(sample), sample)
