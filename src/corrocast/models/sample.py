"""Joins a view of the data to what a model takes."""

from typing import Any

import numpy as np

from corrocast.domain.spec import ProblemSpec
from corrocast.models.base import Sample
from corrocast.problems.cases import Labelled, Windows
from corrocast.problems.view import View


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
