"""A question's rows are checked against the champion's card, and become its inputs."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from corrocast.config.circuit import ProbedCircuit
from corrocast.config.strict import suggest
from corrocast.config.variable import Variable
from corrocast.domain.arrays import Floats, Ints
from corrocast.domain.errors import InvalidInput
from corrocast.domain.readings import DAY_MS, Readings
from corrocast.domain.specimens import Factors
from corrocast.screening.limits import LARGEST
from corrocast.screening.rules import FIRST_STAMP

Rows = Sequence[Mapping[str, Any]]

MAX_SPAN_DAYS = 3660  # Every hour of the span takes memory, however few the readings are.
MAX_NAME_LENGTH = 1000  # Anything longer is no material or category, and a warning would quote it.
_TYPE_NAMES = {bool: "true or false", str: "text", list: "a list", dict: "an object"}


def in_listed_units(circuit: ProbedCircuit) -> ProbedCircuit:
    """A request or a frame is in the listed units, whatever the site's files have changed to.

    The changes keep their dates, since each also says that a step there is no fault.
    """

    def listed(variable: Variable) -> Variable:
        unit = {"unit": variable.column_unit}
        changes = tuple(change.model_copy(update=unit) for change in variable.unit_changes)
        return variable.model_copy(update={"unit_changes": changes}) if changes else variable

    sensors = {key: listed(sensor) for key, sensor in circuit.sensors.items()}
    return circuit.model_copy(update={"probe": listed(circuit.probe), "sensors": sensors})


def refuse_unknown(fields: Iterable[str], known: Collection[str], where: str) -> None:
    for field in fields:
        if field not in known:
            raise InvalidInput(f"{where}{field[:80]}: unknown field; {suggest(field, known)}")


def _refuse_unknown_columns(rows: Rows, known: set[str], name: str) -> None:
    if not rows:
        raise InvalidInput(f"{name}: must hold at least one row")
    if not all(map(known.issuperset, rows)):
        for place, row in enumerate(rows):
            refuse_unknown(row, sorted(known), f"{name}[{place}].")


def numbers_from(rows: Rows, key: str, name: str) -> Floats:
    """Gives NaN where a value is absent or None."""
    cells: list[Any] = [row.get(key) for row in rows]
    for place, cell in enumerate(cells):
        if type(cell) in (float, int) or isinstance(cell, np.floating | np.integer):
            if not -LARGEST <= cell <= LARGEST:
                raise InvalidInput(
                    f"{name}[{place}].{key}: must be a finite number under {LARGEST:g}; "
                    "send null for a missing value"
                )
        elif cell is not None:
            found = _TYPE_NAMES.get(type(cell), type(cell).__name__)
            raise InvalidInput(f"{name}[{place}].{key}: must be a number, not {found}")
    return np.array(cells, float)


def _texts(rows: Rows, key: str) -> NDArray[np.object_]:
    cells: list[Any] = [row.get(key) for row in rows]
    for place, cell in enumerate(cells):
        if type(cell) is int:  # A category may be a number, such as a batch's.
            cells[place] = str(cell)
        elif cell is not None and (type(cell) is not str or len(cell) > MAX_NAME_LENGTH):
            raise InvalidInput(f"rows[{place}].{key}: must be a name, as text")
    return np.array(cells, object)


def factors_from(rows: Rows, inputs: dict[str, Variable]) -> Factors:
    _refuse_unknown_columns(rows, set(inputs), "rows")
    return {
        key: _texts(rows, key) if factor.nature.text else numbers_from(rows, key, "rows")
        for key, factor in inputs.items()
    }


def _times(rows: Rows, zone: ZoneInfo) -> Ints:
    seconds: list[float] = []
    for place, row in enumerate(rows):
        try:
            stamp = datetime.fromisoformat(
                str(at) if isinstance(at := row["time"], datetime) else at
            )
        except (KeyError, TypeError, ValueError):
            raise InvalidInput(
                f'readings[{place}].time: must be an ISO 8601 time, such as "2025-03-01T14:00:00"'
            ) from None
        if stamp.tzinfo is None:
            stamp = stamp.replace(tzinfo=zone)
            if seconds and stamp.timestamp() <= seconds[-1]:
                # The clock went back, so this is the repeated autumn hour's second pass.
                stamp = max(stamp, stamp.replace(fold=1), key=datetime.timestamp)
        seconds.append(stamp.timestamp())
    times: Ints = np.rint(np.array(seconds) * 1000).astype(np.int64)
    if times.min() < FIRST_STAMP:
        raise InvalidInput(f"readings[{times.argmin()}].time: must not be before 1990")
    if np.ptp(times) > MAX_SPAN_DAYS * DAY_MS:
        raise InvalidInput(
            f"readings[{times.argmax()}].time: over {MAX_SPAN_DAYS} days after "
            f"readings[{times.argmin()}].time, which is the most that one request may span"
        )
    return times


def readings_from(
    rows: Rows, variables: dict[str, Variable], zone: ZoneInfo
) -> tuple[dict[str, Readings], dict[str, Ints]]:
    """Gives each variable's readings and their rows. Of two for one time, the later row wins."""
    _refuse_unknown_columns(rows, {"time", *variables}, "readings")
    times = _times(rows, zone)
    order = np.argsort(times, kind="stable")
    readings, places = {}, {}
    for key in variables:
        values = numbers_from(rows, key, "readings")
        given = order[~np.isnan(values[order])]
        last = np.ones(len(given), bool)
        last[:-1] = times[given[1:]] != times[given[:-1]]
        places[key] = given[last]
        readings[key] = Readings(times[places[key]], values[places[key]])
    return readings, places
