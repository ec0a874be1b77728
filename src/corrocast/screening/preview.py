"""What a first run would make of an inbox, by the same rules, with nothing stored."""

from datetime import date, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corrocast.config.site import Site
from corrocast.config.variable import Variable
from corrocast.domain.alerts import Alert
from corrocast.domain.history import RATE
from corrocast.domain.readings import LAST_KEPT, Readings
from corrocast.domain.specimens import LabRows
from corrocast.records.card import Record
from corrocast.records.screening import Delivery, Finding, Tally
from corrocast.screening import lab_rules
from corrocast.screening.clock import local
from corrocast.screening.features import flags_of, history_of, without_strays
from corrocast.screening.feeds import Feeds
from corrocast.screening.findings import findings, tally
from corrocast.screening.months import summarise
from corrocast.screening.rules import circuit_rules


class Column(Tally):
    """How a declared column was understood. The range is of the values that were kept."""

    column: str
    kind: str
    unit: str | None
    low: float | None = None
    median: float | None = None
    high: float | None = None
    levels: list[str] = []
    first: datetime | None = None
    last: datetime | None = None
    minutes_apart: float | None = None
    days: int | None = None  # that have a value


class Preview(Record):
    columns: dict[str, Column]
    findings: list[Finding]
    alerts: list[Alert]
    usable: int  # days with a measured rate, or rows


def _column(
    key: str, variable: Variable, counted: Tally, kept: NDArray[Any], **more: Any
) -> Column:
    if kept.dtype == object:
        more["levels"] = sorted(set(kept) - {None})
    elif len(kept := kept[np.isfinite(kept)]):
        more |= {"low": kept.min(), "median": np.median(kept), "high": kept.max()}
    more |= {"column": variable.column or key, "kind": variable.kind, "unit": variable.unit}
    return Column(**counted.model_dump(), **more)


def preview_circuit(
    site: Site, name: str, readings: dict[str, Readings], as_of: date, deliveries: list[Delivery]
) -> Preview:
    circuit, zone = site.circuits[name], site.zone
    sensors = circuit_rules(circuit, zone, readings)
    flags = flags_of(sensors)
    months, history = summarise(sensors, flags), without_strays(history_of(sensors, flags))
    episodes = {key: sensor.episodes for key, sensor in sensors.items()}
    columns = {}
    for key, sensor in sensors.items():
        time = sensor.time
        columns[key] = _column(
            key,
            sensor.variable,
            tally(months, key),
            sensor.value[flags[key] <= LAST_KEPT],
            first=local(time[0], zone) if len(time) else None,
            last=local(time[-1], zone) if len(time) else None,
            minutes_apart=np.median(np.diff(time)) / 60_000 if len(time) > 1 else None,
            days=int(np.isfinite(history.column(key)).sum()),
        )
    return Preview(
        columns=columns,
        findings=findings(circuit, zone, months, episodes),
        alerts=Feeds(site, name, as_of, deliveries, months, episodes).alerts(),
        usable=max(columns[key].days or 0 for key in circuit.probes_by_key),
    )


def preview_study(
    site: Site, name: str, rows: LabRows, as_of: date, deliveries: list[Delivery]
) -> Preview:
    checks = lab_rules.checks(site, name, rows).items()
    found = {key: {check.rule: check.find() for check in its} for key, its in checks}
    kept, tallies, seen = lab_rules.conclude(site, name, rows, found)
    study, values = site.studies[name], {**kept.factors, RATE: kept.rate}
    return Preview(
        columns={
            key: _column(key, variable, tallies[key], values[key])
            for key, variable in {**study.factors, RATE: study.rate}.items()
        },
        findings=seen,
        alerts=lab_rules.study_alerts(site, name, as_of, deliveries, tallies, seen),
        usable=len(kept),
    )
