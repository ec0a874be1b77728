import pytest

from tests.support.service import FORECAST, RATE, SENSOR, InProcess, new_site, train


@pytest.fixture
def layout(tmp_path):
    return new_site(tmp_path / "site")


@pytest.fixture(scope="session")
def championed(tmp_path_factory):
    """Shared: a champion for each problem, and no stored readings."""
    layout = new_site(tmp_path_factory.mktemp("championed"))
    for problem in (RATE, SENSOR, FORECAST):
        train(layout, problem)
    return layout


@pytest.fixture(scope="session")
def client(championed):
    return InProcess(championed)
