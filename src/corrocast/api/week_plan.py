"""A forecast's plan comes as rows, a frame or a file, and is checked against the card."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias
from zoneinfo import ZoneInfo

import numpy as np

from corrocast.api.rows import Rows, numbers_from, refuse_unknown
from corrocast.config.spec import HORIZON_DAYS, ProblemSpec
from corrocast.domain.arrays import Floats
from corrocast.domain.errors import InvalidInput
from corrocast.domain.history import History
from corrocast.inference import answers
from corrocast.inference.champion import LoadedModel
from corrocast.inference.possible import impossible
from corrocast.inference.screened import Screened
from corrocast.records.answer import Answer

if TYPE_CHECKING:
    import pandas as pd

GivenPlan: TypeAlias = "Rows | pd.DataFrame | str | PathLike[str]"


def planned_answer(model: LoadedModel, past: History | Screened, given: GivenPlan) -> Answer:
    """It rests on a supposition, so it is neither cached nor logged, and no verdict sees it."""
    screened = past if isinstance(past, Screened) else None
    issued = answers.issue_day(past) if isinstance(past, Screened) else past.last_day
    plan = _checked(given, model.card.spec, issued)
    if isinstance(past, Screened):
        rows = answers.forecast_rows(model, past, [issued], plan)
    else:
        rows = answers.stored_rows(model, past, plan)
    answer = answers.answer(model, rows, issued, screened)
    answer["plan"] = []
    for row, values in zip(rows, plan.tolist(), strict=True):
        cells = zip(model.card.spec.circuit.sensors, values, strict=True)
        if planned := {key: value for key, value in cells if value == value}:
            answer["plan"].append({"date": row["date"], **planned})
    return answer


def _checked(given: GivenPlan, spec: ProblemSpec, issued: date) -> Floats:
    """Gives the seven days after `issued` by sensor, with NaN where nothing is planned."""
    if not (sensors := spec.circuit.sensors):
        raise InvalidInput(f"plan: {spec.subject} has no sensors to plan")
    week = [issued + timedelta(day + 1) for day in range(HORIZON_DAYS)]
    plan = np.full((HORIZON_DAYS, len(sensors)), np.nan)
    labelled = _rows(given, spec, week)
    rows = list(labelled.values())
    columns = np.array([numbers_from(rows, key, "plan") for key in sensors])
    for (where, row), values in zip(labelled.items(), columns.T.tolist(), strict=True):
        refuse_unknown(map(str, row), ["date", *sensors], where)
        if (day := _day(row.get("date"), where)) not in week:
            raise InvalidInput(
                f"{where}date: {day} is outside the forecast's week, {week[0]} to {week[-1]}"
            )
        planned = plan[week.index(day)]
        for place, (key, sensor) in enumerate(sensors.items()):
            if np.isnan(value := values[place]):
                continue
            if not sensor.limits[0] <= value <= sensor.limits[1]:
                raise InvalidInput(f"{where}{key}: {impossible(value, sensor.limits, sensor.unit)}")
            if planned[place] != value and not np.isnan(planned[place]):
                raise InvalidInput(f"{where}{key}: {day} has another value; give one daily mean")
            planned[place] = value
    if np.isnan(plan).all():
        raise InvalidInput(f"plan: holds no value; give a date and any of {', '.join(sensors)}")
    return plan


def _rows(given: GivenPlan, spec: ProblemSpec, week: list[date]) -> Mapping[str, Mapping[str, Any]]:
    """Gives each row under the words that point to it. A bundle lacks the readers."""
    if isinstance(given, str | PathLike):
        from corrocast.sources.plan_file import read_plan

        return read_plan(Path(given), spec.circuit.sensors, week, ZoneInfo(spec.timezone))
    rows: Any = given
    if hasattr(rows, "columns"):
        from corrocast.api.frames import plan_rows

        rows = plan_rows(rows, spec.circuit.sensors)
    if not isinstance(rows, Sequence) or not all(isinstance(row, Mapping) for row in rows):
        raise InvalidInput("plan: must be a DataFrame, a file, or a list of rows with a date each")
    return {f"plan[{place}].": row for place, row in enumerate(rows)}


def _day(given: object, where: str) -> date:
    """A frame's or a client's day may come as its midnight."""
    try:
        moment = datetime.fromisoformat(given if isinstance(given, str) else str(given))
        if isinstance(given, str | date) and moment.time() == datetime.min.time():
            return moment.date()
    except ValueError:
        pass
    raise InvalidInput(f'{where}date: must be a whole day in ISO 8601, such as "2027-01-05"')
