"""Forests are those of scikit-learn, but safe to grow in threads."""

import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor

from corrocast.datasets.problem import pose
from corrocast.models import extra_trees, random_forest
from corrocast.models.forms.forest import MOST_LEAVES
from tests.support.training import RATE, make_specimens

TRAIN = pose(RATE, make_specimens(200)).whole
DATA = random_forest.MODEL.preprocessors["rate"].fit(RATE, TRAIN).training_data(RATE, TRAIN)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (random_forest, RandomForestRegressor(60, max_features=0.6)),
        (extra_trees, ExtraTreesRegressor(80, max_features=0.5)),
    ],
)
def test_a_forest_answers_as_scikit_learns_does(ours, theirs):
    theirs.set_params(max_leaf_nodes=MOST_LEAVES, random_state=0).fit(DATA.x, DATA.y[:, 0])
    between = (DATA.x[1:] + DATA.x[:-1]) / 2
    assert ours.fit(DATA).predict(between)[:, 0] == pytest.approx(theirs.predict(between))


def test_forests_in_threads_leave_the_warning_filters_alone():
    filters, before = warnings.filters, list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: extra_trees.fit(DATA).predict(DATA.x), range(8)))
    assert warnings.filters is filters and filters == before
