"""An answer has the same shape from the command, the service and Python."""

import datetime
from typing import Annotated, Any, NotRequired

from pydantic import Field
from typing_extensions import TypedDict  # Pydantic needs this one before Python 3.12.

from corrocast.domain.verdict import Level


def says(description: str) -> Any:
    return Field(description=description)


Warnings = Annotated[list[str], says("Reasons to doubt the figures, in plain words.")]
CircuitVerdict = Annotated[
    Level,
    says(
        "The circuit's, as `status` gives it. With over, suspect or unknown, no figure here is an "
        "all-clear. Absent for a study, in a bundle, and before a run has judged the circuit."
    ),
]


class PublishedRate(TypedDict):
    model: str
    rate: Annotated[float, says("For bare carbon steel, in the study's unit.")]


class Prediction(TypedDict):
    issued: NotRequired[Annotated[datetime.date, says("A forecast's last day of readings.")]]
    date: NotRequired[Annotated[datetime.date, says("A circuit's day, in the site's zone.")]]
    rate: Annotated[
        float | None,
        says("As likely too high as too low. Null for a day without a usable reading."),
    ]
    mean: Annotated[float | None, says("The expected value: use it for any sum over time.")]
    low: Annotated[float | None, says("The bottom of a 90% interval.")]
    high: Annotated[float | None, says("The top of a 90% interval.")]
    band: Annotated[
        str | None,
        says(
            "The rating of the rate, where the site declares bands. Null when an input is outside "
            "the trained range, a material is untested, or most inputs are missing. Null too for a "
            "current rate within the limit, while the verdict is over, suspect or unknown."
        ),
    ]
    published: NotRequired[
        Annotated[PublishedRate, says("A published model's rate, where the champion extrapolates.")]
    ]
    warnings: Warnings


class Answer(TypedDict):
    verdict: NotRequired[CircuitVerdict]
    problem: str
    model: str
    version: str
    unit: Annotated[str, says("Of rate, mean, low and high.")]
    data_until: Annotated[
        datetime.date,
        says("The newest day of readings used; for a study, the night it was trained."),
    ]
    data_age_days: Annotated[int, says("From data_until to today, in the site's zone.")]
    skill: Annotated[bool, says("Whether the model beats its baseline beyond noise.")]
    simulated: Annotated[bool, says("Whether the model learnt from simulated data.")]
    warnings: Annotated[
        list[str], says("Read these first. They gather those of the predictions too.")
    ]
    plan: NotRequired[
        Annotated[list[dict[str, Any]], says("The plan that a forecast assumes, as it was read.")]
    ]
    predictions: list[Prediction]
