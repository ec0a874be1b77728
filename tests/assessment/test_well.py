from datetime import date

import pytest

from corrocast.assessment.verdicts import judge
from corrocast.assessment.well_verdict import judge_well
from tests.support.wells import PLATE, ask, surveys


@pytest.mark.parametrize(
    ("keys", "level", "words"),
    [
        ({"surveys": surveys(y2020=9, y2024=8.6)}, "ok", "is 26.0 years"),
        ({"surveys": surveys(y2020=9, y2024=6.3)}, "over", "6.3 mm, losing up to 0.675 mm/y"),
        ({"surveys": surveys(y2024=5)}, "over", "6 mm is required"),
        ({"surveys": surveys(y2010=9, y2015=8.8)}, "inspect", "due since 2020-01-01"),
        ({"surveys": surveys(y2024=9)}, "unknown", "No loss is predicted or measured"),
        ({"rate": "1 mpy", "installed": "2061-01-01"}, "unknown", "still to come"),
        ({"surveys": surveys(y2010=10, y2021=9.5, y2022=7.5, y2024=9.4)}, "suspect", "thicker"),
    ],
)
def test_a_verdict_quotes_its_figures_and_says_what_to_do(keys, level, words):
    verdict = judge_well(ask(**PLATE, **keys))
    assert verdict.level == level
    assert words in verdict.reason
    assert bool(verdict.action) == (level != "ok")


def test_an_overdue_inspection_dates_from_its_day():
    assert judge_well(ask(**PLATE, surveys=surveys(y2010=9, y2015=8.8))).since == date(2020, 1, 1)


def test_one_depth_without_a_rate_keeps_the_well_from_ok():
    rows = [row | {"depth": "100 m"} for row in surveys(y2020=9, y2024=8.6)]
    rows += [row | {"depth": "900 m"} for row in surveys(y2024=6.2)]
    verdict = judge_well(ask(**PLATE, surveys=rows))
    assert verdict.level == "unknown" and "at 900 m" in verdict.reason


def test_a_well_that_could_not_be_assessed_is_unknown():
    verdict = judge("wells.a in site.toml: unknown study 'labs'.")
    assert verdict.level == "unknown"
    assert verdict.reason.endswith("unknown study 'labs'.")
