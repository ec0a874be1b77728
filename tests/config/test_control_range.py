"""A sensor's `target` is read in each of its forms, and survives a model card."""

from math import inf

import pytest
from pydantic import ValidationError

from corrocast.config.variable import Probe, Variable


@pytest.mark.parametrize(
    ("written", "ends", "words"),
    [
        ([7.7, 8.2], (7.7, 8.2), "7.7 to 8.2"),
        ([80, inf], (80, inf), "at least 80"),
        ({"min": 0}, (0, inf), "at least 0"),
        ([-inf, 400], (-inf, 400), "at most 400"),
        ({"max": 400}, (-inf, 400), "at most 400"),
    ],
)
def test_forms(written, ends, words):
    stored = Variable.model_validate({"target": written}).model_dump_json()
    target = Variable.model_validate_json(stored).target
    assert (target.ends, str(target)) == (ends, words)


@pytest.mark.parametrize("written", [8, [8], [8.2, 7.7], [1, 2, 3], {}, [-inf, inf], ["a", 1]])
def test_mistakes_are_refused(written):
    with pytest.raises(ValidationError, match="target"):
        Variable.model_validate({"target": written})


def test_a_probe_has_a_limit_and_no_target():
    with pytest.raises(ValidationError, match="limit"):
        Probe.model_validate({"unit": "mpy", "target": [0, 3]})
