"""A caller's DataFrame as the readings or factors of a question."""

from collections.abc import Mapping
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from corrocast.config.site import Site
from corrocast.config.source import folded
from corrocast.config.variable import Variable
from corrocast.domain.errors import InvalidInput
from corrocast.domain.readings import Readings
from corrocast.domain.specimens import Factors
from corrocast.sources.clocks import Clock
from corrocast.sources.numbers import SENTINELS
from corrocast.sources.stamps import Stamps
from corrocast.sources.time_headings import source_zone

_STAMPED = ("time", "date")  # A column of times may always have these headings.


def _by_key(frame: pd.DataFrame, variables: Mapping[str, Variable]) -> dict[str, pd.Series]:
    """A column may go by its key or by its heading in the site's files, in any letter case."""
    headings = [folded(str(heading)) for heading in frame.columns]
    found = {}
    for key, variable in variables.items():
        names = {folded(key), folded(variable.column or key)}
        places = [place for place, heading in enumerate(headings) if heading in names]
        if len(places) > 1:
            raise InvalidInput(f"the frame has {len(places)} columns for {key}")
        if places:
            found[key] = frame.iloc[:, places[0]]
    if not found or frame.empty:
        raise InvalidInput(f"the frame needs rows, and columns among {', '.join(variables)}")
    return found


def _numbers(key: str, cells: pd.Series) -> np.ndarray:
    try:
        return np.asarray(pd.to_numeric(cells).to_numpy(float, na_value=np.nan))
    except (TypeError, ValueError) as error:
        raise InvalidInput(f"{key} must hold numbers, or NaN for none: {error}") from None


def _codes(site: Site, sources: tuple[str, ...]) -> list[float]:
    """Gives the numbers that stand for no value in these sources' files."""
    return [*SENTINELS, *(number for name in sources for number in site.sources[name].missing)]


def factors_of(frame: pd.DataFrame, site: Site, study: str) -> tuple[Factors, Factors]:
    """Gives the factors, and the text of each cell that holds a code in place of a number."""
    declared = site.studies[study]
    given, no_value = _by_key(frame, declared.factors), _codes(site, declared.sources)
    found: Factors = {}
    notes: Factors = {}
    for key, factor in declared.factors.items():
        cells = given.get(key, pd.Series(np.nan, frame.index))
        if factor.nature.text:
            found[key] = np.array([None if pd.isna(cell) else str(cell) for cell in cells], object)
        else:
            coded = np.isin(values := _numbers(key, cells), no_value)
            found[key] = np.where(coded, np.nan, values)
            notes[key] = np.full(len(values), "", object)
            notes[key][coded] = [f"{code:.10g}" for code in values[coded]]
    return found, notes


def _stamps(frame: pd.DataFrame, headings: list[str]) -> pd.DatetimeIndex:
    wanted = {folded(heading) for heading in (*_STAMPED, *headings)}
    columns = [heading for heading in frame.columns if folded(str(heading)) in wanted]
    if len(columns) > 1:
        raise InvalidInput(f"the frame has its times in several columns: {columns}; join them")
    given = pd.Index(frame[columns[0]]) if columns else frame.index
    if pd.api.types.is_numeric_dtype(given):
        raise InvalidInput("the frame needs a DatetimeIndex, or a column named time")
    try:
        # Any other spelling may be of the day first or the month first, so it is not guessed.
        stamps = pd.DatetimeIndex(pd.to_datetime(given, format="ISO8601"))
    except (TypeError, ValueError):
        raise InvalidInput(
            "the frame's times must be datetimes or ISO 8601 texts, with one offset or none; "
            "convert them with pandas.to_datetime"
        ) from None
    if stamps.hasnans:
        raise InvalidInput(f"row {stamps.isna().argmax()} of the frame has no time")
    return stamps


def plan_rows(frame: pd.DataFrame, sensors: Mapping[str, Variable]) -> list[dict[str, object]]:
    """Gives a forecast's plan as a request holds it. An unknown column stays, to be refused."""
    given = _by_key(frame, sensors)
    known = {cells.name for cells in given.values()}
    others = [name for name in frame if name not in known and folded(str(name)) not in _STAMPED]
    columns = {key: _numbers(key, cells).tolist() for key, cells in given.items()}
    return [
        {"date": day, **dict.fromkeys(map(str, others))}
        | {key: values[row] for key, values in columns.items() if values[row] == values[row]}
        for row, day in enumerate(_stamps(frame, []))
    ]


def readings_of(frame: pd.DataFrame, site: Site, circuit: str) -> dict[str, Readings]:
    """A time without a zone is on the clock of the circuit's first source, as in its files."""
    declared = site.circuit(circuit)
    sources = [site.sources[name] for name in declared.sources]
    stamps = _stamps(frame, [heading for source in sources for heading in source.time_columns])
    local = np.full(len(stamps), stamps.tz is None)
    zone = ZoneInfo(source_zone(sources[0]) or site.zone.key)
    given, readings = _by_key(frame, declared.variables), {}
    time, _ = Clock(zone).to_utc(Stamps(stamps.as_unit("ms").asi8, local))
    no_value = _codes(site, declared.sources)
    for key in declared.variables:
        values = pd.Series(_numbers(key, given[key]) if key in given else np.nan, time)
        values = values.dropna().sort_index(kind="stable")
        values = values[~values.index.duplicated(keep="last")]
        readings[key] = Readings(
            values.index.to_numpy(), values.mask(values.isin(no_value)).to_numpy()
        )
    return readings
