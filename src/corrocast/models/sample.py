"""Joins a view of the data to what a model takes."""

from typing import Any

import numpy as np

from corrocast.config.spec import ProblemSpec
from corrocast.datasets.cases import Labelled, Windows
from corrocast.datasets.preprocessor import View
from corrocast.models.estimator import Sample


def sample_of(spec: ProblemSpec, view: View[Any], train: Labelled) -> Sample:
    lesson = view.lesson(train)
    return Sample(
        x=lesson.x.astype(np.float32),
        y=lesson.y,
        group=train.group[lesson.case],
        preset=spec.declared.preset,
        future=None if lesson.future is None else lesson.future.astype(np.float32),
        anchor=lesson.anchor,
        day=train.cases.day[lesson.case] if isinstance(train.cases, Windows) else None,
        inputs=view.inputs,
        family=np.array(view.families),
    )
