import numpy as np
import pytest

from corrocast.domain.errors import CorrocastError
from corrocast.expectations.suites import Validator
from corrocast.screening.limits import Check


def broken():
    raise ZeroDivisionError("no sense")


def test_a_range_is_decided_by_gx_itself():
    validator = Validator("loop")
    values = np.array([1, np.nan, -1, 9, np.inf])
    found = validator.validate("<b>", values, [Check("impossible", broken, (0, 9))])
    assert found["impossible"].tolist() == [2, 4]
    (result,) = (result for result in validator.results if not result["success"])
    assert result["expectation_config"]["type"] == "expect_column_values_to_be_between"
    assert result["expectation_config"]["kwargs"]["column"] == "<b>"
    assert result["result"]["unexpected_count"] == 2


def test_an_empty_column_does_not_pass():
    validator = Validator("loop")
    assert validator.validate("ph", np.empty(0), [Check("impossible", broken, (0, 14))]) == {}
    assert [result["success"] for result in validator.results] == [False]


@pytest.mark.parametrize(
    ("values", "bounds"), [(np.ones(2), None), (np.array([1.0, "text"], object), (0, 14))]
)
def test_a_rule_that_raises_is_never_taken_for_a_pass(values, bounds):
    with pytest.raises(CorrocastError, match="loop/ph: the rule spike did not run"):
        Validator("loop").validate("ph", values, [Check("spike", broken, bounds)])
