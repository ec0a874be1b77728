"""Screens a whole circuit or study through its checkpoint, and stores the flags and features."""

import shutil
from collections.abc import Iterator
from datetime import date

import numpy as np

from corrocast.config.site import Site
from corrocast.config.study import Study
from corrocast.domain.history import RATE
from corrocast.domain.readings import EVER, Flag
from corrocast.domain.specimens import LabRows
from corrocast.expectations.checkpoints import checkpoints
from corrocast.expectations.coupons import with_coupons
from corrocast.expectations.suites import circuit_expectations, study_expectations
from corrocast.expectations.team_suites import run_team_suites
from corrocast.records.screening import Finding, Screening, ScreeningBasis
from corrocast.screening import lab_rules
from corrocast.screening.as_read import history_as_read
from corrocast.screening.clock import end_of
from corrocast.screening.features import history_of, up_to, without_strays
from corrocast.screening.feeds import sensor_status
from corrocast.screening.findings import column_summary, findings, profile, sensor_summary, tally
from corrocast.screening.rules import RULES, circuit_rules
from corrocast.screening.tables import lab_table, readings_table, sensors_table
from corrocast.screening.thinning import outline
from corrocast.sources.stored import load_circuit, load_lab_rows
from corrocast.storage.digests import digest
from corrocast.storage.feature_files import save_history, save_specimens
from corrocast.storage.layout import Layout
from corrocast.storage.ruled_site import ruled_state
from corrocast.storage.screenings import save_flags, save_outline, save_profiles


def screen_circuit(
    site: Site, layout: Layout, name: str, as_of: date
) -> tuple[Screening, ScreeningBasis]:
    circuit, basis = site.circuits[name], ScreeningBasis()
    ruled = ruled_state(site, layout, name)
    if circuit.variables:
        screening, basis = _screen_readings(site, layout, name, as_of)
    else:  # Any readings that are stored are of sensors that it no longer has.
        shutil.rmtree(layout.features(name), ignore_errors=True)
        screening = Screening(
            subject=name, fingerprint="", tallies={}, findings=[], alerts=[], expectations=[]
        )
    basis = basis.model_copy(update={"ruled": ruled})
    return (with_coupons(screening, site, layout) if circuit.coupons else screening), basis


def _screen_readings(
    site: Site, layout: Layout, name: str, as_of: date
) -> tuple[Screening, ScreeningBasis]:
    circuit = site.circuits[name]
    readings, other_waters = load_circuit(site, layout, name)
    readings, waiting = up_to(readings, end_of(as_of, site.zone))
    sensors = circuit_rules(circuit, site.zone, readings)
    with checkpoints(layout, name) as saved:
        found, results = saved.screen(circuit_expectations(site, name), readings_table(readings))
        ends = np.cumsum([len(series.time) for series in readings.values()])
        by_row = np.zeros(ends[-1], np.uint8)
        for rule, flag in RULES.items():
            by_row[found[None, rule]] = flag
        flags = dict(zip(readings, np.split(by_row, ends[:-1]), strict=True))
        theirs, alerts = run_team_suites(
            saved, layout, lambda: sensors_table(sensors, flags), as_of
        )

    history = without_strays(whole := history_of(sensors, flags))
    as_read = history_as_read(sensors, flags, whole).between(history.first_day, history.last_day)
    save_history(layout, name, history)
    save_history(layout, name, as_read, as_read=True)
    save_flags(layout, name, {k: (readings[k].take(f != 0), f[f != 0]) for k, f in flags.items()})
    save_outline(layout, name, {k: outline(sensors[k], flags[k]) for k in sensors})
    save_profiles(layout, name, {k: profile(k, sensors[k], flags[k], history) for k in sensors})

    columns = {key: sensor_summary(key, sensors[key], flags[key], history) for key in sensors}
    screening = Screening(
        subject=name,
        fingerprint=digest(history.first_day, history.units, history.daily, history.hourly),
        tallies={key: tally(flags[key]) for key in sensors},
        findings=findings(circuit, sensors, flags),
        alerts=[],
        expectations=results + theirs,
        columns=columns,
        usable=max((columns[key].days or 0 for key in circuit.probes_by_key), default=0),
    )
    believed = (readings[key].time[flags[key] != Flag.FUTURE] for key in sensors)
    return screening, ScreeningBasis(
        newest=max(int(time.max(initial=-EVER)) for time in believed),
        waiting=waiting,
        statuses={k: status for k in sensors if (status := sensor_status(sensors[k], flags[k]))},
        suite_alerts=[*alerts, *(water.alert(name, as_of) for water in other_waters)],
    )


def _assumed_densities(site: Site, study: Study, rows: LabRows) -> Iterator[Finding]:
    if not (key := study.material_key) or not study.weight_loss or study.weight_loss.density:
        return
    for name, material in site.materials.items():
        own = np.flatnonzero(rows.factors[key] == name)
        if len(own) and material.is_taken_for_steel(name):
            yield Finding(
                sensor=key,
                flag="assumed_density",
                kept=True,
                count=len(own),
                file=rows.file[own[0]],
                line=int(rows.line[own[0]]),
                lines=rows.line[own[rows.file[own] == rows.file[own[0]]]].tolist(),
                detail=f"{name!r} is no known alloy, and is weighed as a steel of "
                f"{material.density:g} g/cm³; give its `metal` or `density` in site.toml",
            )


def screen_study(
    site: Site, layout: Layout, name: str, as_of: date
) -> tuple[Screening, ScreeningBasis]:
    study, rows = site.studies[name], load_lab_rows(site, layout, name)
    with checkpoints(layout, name) as saved:
        found, results = saved.screen(study_expectations(site, name), lab_table(rows))
        theirs, alerts = run_team_suites(saved, layout, lambda: lab_table(rows), as_of)
    kept, tallies, seen = lab_rules.conclude(site, name, rows, found)
    for finding in _assumed_densities(site, study, rows):
        seen.append(finding)
        flags = tallies[finding.sensor].flags
        flags[finding.flag] = flags.get(finding.flag, 0) + finding.count
    save_specimens(layout, name, kept)
    cells = (column.tolist() for column in (*kept.factors.values(), kept.rate, kept.group))
    values, variables = {**kept.factors, RATE: kept.rate}, {**study.factors, RATE: study.rate}
    screening = Screening(
        subject=name,
        fingerprint=digest(list(kept.factors), *cells),
        tallies=tallies,
        findings=seen,
        alerts=[],
        expectations=results + theirs,
        columns={key: column_summary(key, variables[key], values[key]) for key in values},
        usable=len(kept),
    )
    return screening, ScreeningBasis(suite_alerts=alerts)
