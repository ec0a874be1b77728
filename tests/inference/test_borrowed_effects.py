"""A circuit that borrows a sensor is answered in its own keys and units."""

import numpy as np
import pytest

from corrocast import open_site
from tests.inference.test_borrowed import Borrower, champion

__all__ = ["champion"]


def test_a_borrower_has_the_lenders_effects_at_its_own_level(tmp_path, champion):
    tower = Borrower(tmp_path, champion)
    site = open_site(tower.layout.root)
    found = site.what_if("b", change={"basin": "+5.4"})  # That is 3 degC.
    assert found["ratio"] == pytest.approx(np.exp(0.15), rel=0.02)
    assert found["before"] == pytest.approx(tower.true[-1], rel=0.1)
    assert any(text.startswith("borrowed from a") for text in found["warnings"])
    estimates = tower.estimates(399)[1]
    width = estimates.high[-1] / estimates.rate[-1]
    assert found["high"] / found["after"] == pytest.approx(width, rel=0.1)
    explained = site.why("b")
    assert not explained["measured"]
    assert explained["unexplained"] == pytest.approx(1, abs=0.05)
