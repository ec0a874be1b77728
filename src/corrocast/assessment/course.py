"""Follows each input's part of a circuit's rate through its days."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from corrocast.assessment.champions import effects_of
from corrocast.domain.arrays import Floats
from corrocast.domain.history import History
from corrocast.inference.champion import LoadedModel
from corrocast.inference.effects import day_of_logs
from corrocast.inference.input_steps import carried, steps_of


@dataclass(frozen=True)
class Course:
    """Holds a circuit's days, and each term's part of the rate in them."""

    history: History
    daily: dict[str, Floats]  # Each cause's inputs are carried through their gaps.
    drivers: dict[str, Floats]  # These and `parts` have a value for each step.
    parts: dict[str, Floats]

    @classmethod
    def of(cls, model: LoadedModel, history: History) -> Self:
        effects, inputs = effects_of(model), model.predictor.inputs_of(history)
        usual = effects.medians
        daily = {key: carried(inputs.column(key), usual[key]) for key in usual}
        steps = {
            t.input: carried(steps_of(inputs, t.input), usual[t.input]) for t in effects.acting
        }
        drivers = {term.input: effects.driver(term, steps) for term in effects.acting}
        parts = {term.input: term.course(drivers[term.input]) for term in effects.acting}
        return cls(inputs, daily, drivers, parts)

    def logs(self, keys: Iterable[str]) -> Floats:
        """Gives the daily part of ln(rate) that these inputs have together."""
        own = [self.parts[key] for key in keys if key in self.parts]
        return day_of_logs(np.sum(own, axis=0)) if own else np.zeros(len(self.history))

    @property
    def missing(self) -> list[str]:
        """Lists the inputs that carry an effect, and have no value on the last day."""
        return [key for key in self.parts if np.isnan(self.history.column(key)[-1])]
