"""The night's validation: stored readings go through Great Expectations and become features."""

from datetime import date
from typing import TYPE_CHECKING

from corrocast import __version__
from corrocast.config.site import Site
from corrocast.domain.history import History
from corrocast.domain.readings import EVER, Flag, Flags
from corrocast.records.memo import Memo
from corrocast.records.screening import Delivery, Screening
from corrocast.screening import lab_rules, resume
from corrocast.screening.as_read import history_as_read
from corrocast.screening.clock import end_of, instant, local, month_of
from corrocast.screening.episodes import LOOK_BACK
from corrocast.screening.features import history_of, without_strays
from corrocast.screening.feeds import Feeds
from corrocast.screening.findings import findings, profile, tally
from corrocast.screening.months import month_edges, month_name, summarise
from corrocast.screening.rules import SensorRules, circuit_rules
from corrocast.sources.stored import load_lab_rows, load_readings, revisions, study_revision
from corrocast.storage import screenings as stored
from corrocast.storage.derived import take_inventory
from corrocast.storage.digests import digest
from corrocast.storage.feature_files import (
    AS_READ,
    DAYS,
    SPECIMENS,
    load_history,
    save_history,
    save_specimens,
)
from corrocast.storage.layout import Layout

if TYPE_CHECKING:
    from corrocast.expectations.suites import Validator


def validate(
    site: Site, layout: Layout, subject: str, as_of: date, deliveries: list[Delivery]
) -> Screening:
    """Screens what has changed in a circuit or study, and stores its flags and features."""
    work = _validate_circuit if subject in site.circuits else _validate_study
    screening = work(site, layout, subject, as_of, deliveries)
    stored.save_screening(layout, screening)
    take_inventory(layout, subject)
    return screening


def _validator(subject: str, covering: dict[str, str] | None = None) -> "Validator":
    from corrocast.expectations.suites import Validator  # a night with nothing new never loads GX

    return Validator(subject, covering)


def _settings(site: Site, subject: str) -> str:
    declared = site.circuits.get(subject) or site.studies[subject]
    sources = [site.sources[name] for name in declared.sources]
    tables = (table.model_dump_json() for table in (declared, *sources))
    materials = site.materials if subject in site.studies else None
    return digest(__version__, site.timezone, materials, *tables)


def _validate_study(
    site: Site, layout: Layout, study: str, as_of: date, deliveries: list[Delivery]
) -> Screening:
    settings = digest(_settings(site, study), study_revision(site, layout, study))
    memo, screening = stored.load_memo(layout, study), stored.load_screening(layout, study)
    current = memo and memo.settings == settings and (layout.features(study) / SPECIMENS).exists()
    if not (current and screening):
        rows, validator = load_lab_rows(site, layout, study), _validator(study)
        found = {
            key: validator.validate(key, lab_rules.columns(rows)[key], checks)
            for key, checks in lab_rules.checks(site, study, rows).items()
        }
        kept, tallies, seen = lab_rules.conclude(site, study, rows, found)
        cells = (c.tolist() for c in (*kept.factors.values(), kept.rate, kept.group))
        screening = Screening(
            subject=study,
            fingerprint=digest(list(kept.factors), *cells),
            tallies=tallies,
            findings=seen,
            alerts=[],
            expectations=validator.results,
        )
        stored.save_memo(layout, study, Memo(settings=""))
        save_specimens(layout, study, kept)
        stored.save_screening(layout, screening)
        stored.save_memo(layout, study, Memo(settings=settings))
    alerts = lab_rules.study_alerts(
        site, study, as_of, deliveries, screening.tallies, screening.findings
    )
    return screening.model_copy(update={"alerts": alerts})


def _validate_circuit(
    site: Site, layout: Layout, name: str, as_of: date, deliveries: list[Delivery]
) -> Screening:
    circuit, settings = site.circuits[name], _settings(site, name)
    memo = stored.load_memo(layout, name)
    averaged = all((layout.features(name) / file).exists() for file in (DAYS, AS_READ))
    if not (memo and memo.settings == settings and averaged):
        memo = Memo(settings=settings, unfinished=-EVER)
    end, tonight = end_of(as_of, site.zone), revisions(site, layout, name)
    if (change := resume.first_change(memo, tonight, end)) is not None:
        memo = _screen_from(site, layout, name, memo, change, end)
        memo = memo.model_copy(update={"revisions": tonight})
        stored.save_memo(layout, name, memo)
    return Screening(
        subject=name,
        fingerprint=memo.fingerprint,
        tallies={key: tally(memo.months, key) for key in circuit.variables},
        findings=findings(circuit, site.zone, memo.months, memo.episodes),
        alerts=Feeds(site, name, as_of, deliveries, memo.months, memo.episodes).alerts(),
        expectations=memo.expectations,
    )


def _screen_from(site: Site, layout: Layout, name: str, memo: Memo, change: int, end: int) -> Memo:
    zone = site.zone
    earlier = load_history(layout, name) if change > -EVER else None
    since = resume.resume_at(change, earlier, zone)
    start = instant(month_of(since - LOOK_BACK, zone), zone) if since > -EVER else None
    sensors, waiting = _traces(site, layout, name, memo, start, since, end)
    validator = _validator(name, {"readings_from": local(start, zone).isoformat()} if start else {})
    flags = {
        key: sensor.flags(validator.validate(key, sensor.value, sensor.checks()))
        for key, sensor in sensors.items()
    }
    episodes = {key: sensor.episodes for key, sensor in sensors.items()}
    if (retracted := resume.first_retraction(memo, episodes, since)) is not None:
        return _screen_from(site, layout, name, memo, retracted, end)
    if earlier is None or since == -EVER:
        history, first_month = history_of(sensors, flags), ""
        as_read = history_as_read(sensors, flags, history)
    elif later := history_of(sensors, flags, local(since, zone).date()):
        history, first_month = resume.spliced(earlier, later), month_name(later.first_day)
        read_earlier = load_history(layout, name, as_read=True)
        assert read_earlier is not None
        as_read = resume.spliced(read_earlier, history_as_read(sensors, flags, later))
    else:  # the history now ends before the months that were screened
        return _screen_from(site, layout, name, memo, -EVER, end)
    history = without_strays(history)
    as_read = as_read.between(history.first_day, history.last_day)
    months = {month: sensors for month, sensors in memo.months.items() if month < first_month}
    months |= summarise(sensors, flags, since)

    stored.save_memo(layout, name, memo.model_copy(update={"unfinished": since}))
    stored.drop_flags(layout, name, first_month)
    _save_flags(layout, name, sensors, flags, since)
    save_history(layout, name, history)
    save_history(layout, name, as_read, as_read=True)
    stored.save_profiles(
        layout, name, {key: profile(zone, months, history, key) for key in sensors}
    )
    believed = (sensor.time[flags[key] != Flag.FUTURE] for key, sensor in sensors.items())
    return Memo(
        settings=memo.settings,
        fingerprint=_fingerprint(history),
        newest=max(int(time.max(initial=-EVER)) for time in believed),
        waiting=waiting,
        months=months,
        episodes=episodes,
        expectations=validator.results,
    )


def _traces(
    site: Site, layout: Layout, name: str, memo: Memo, start: int | None, since: int, end: int
) -> tuple[dict[str, SensorRules], int]:
    """And the time of the first reading that is after the night's end."""
    readings, waiting = load_readings(site, layout, name, start), EVER
    for key in readings:
        readings[key], later = resume.up_to(readings[key], end)
        waiting = min(waiting, later)
        if start is not None:
            readings[key] = resume.with_previous(readings[key], memo.months, key, start)
    circuit = site.circuits[name]
    return circuit_rules(circuit, site.zone, readings, EVER, memo.episodes, since), waiting


def _save_flags(
    layout: Layout, name: str, sensors: dict[str, SensorRules], flags: dict[str, Flags], since: int
) -> None:
    flagged = {key: (sensors[key].readings.take(f != 0), f[f != 0]) for key, f in flags.items()}
    for month, edges in month_edges(sensors, since):
        parts = {}
        for key, (readings, its_flags) in flagged.items():
            inside = slice(*readings.time.searchsorted(edges[[0, -1]]))
            parts[key] = readings.take(inside), its_flags[inside]
        stored.save_flags(layout, name, month, parts)


def _fingerprint(history: History) -> str:
    return digest(history.first_day, history.units, history.daily, history.hourly)
