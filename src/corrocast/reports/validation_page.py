"""Writes the validation page, and on a large site a page for each circuit and study."""

import json
from collections import Counter
from dataclasses import dataclass

from corrocast.config.site import Site
from corrocast.domain.alerts import Alert
from corrocast.reports import attention
from corrocast.reports.contents import NightReport
from corrocast.reports.finding_tables import address, files_table, findings_table, tone, worst_first
from corrocast.reports.pages import Pages
from corrocast.reports.split_tables import split_tables
from corrocast.reports.validation import ValidationSection
from corrocast.storage.feature_files import load_history
from corrocast.storage.layout import slug, write_file
from corrocast.storage.screenings import load_profiles

_MOST_SECTIONS = 6  # The charts of more circuits than this make one page slow and long.


@dataclass(frozen=True)
class AssetRow:
    """A circuit's or study's line in the overview."""

    name: str
    alerts: int
    recent_faults: int
    findings: int
    readings: int
    faulty: int  # This many readings were set aside, other than by routine.

    @property
    def faulty_share(self) -> float:
        return self.faulty / (self.readings or 1)


def _overview(night: NightReport, names: list[str], site: Site) -> list[AssetRow]:
    rows = []
    for name in names:
        screening = night.screenings[name]
        faults = (f for f in screening.findings if not f.kept and f.flag not in attention.ROUTINE)
        tallies = screening.tallies.values()
        row = AssetRow(
            name,
            alerts=len(_alerts(site, night, name)),
            recent_faults=sum(attention.is_recent(fault, night.as_of) for fault in faults),
            findings=len(screening.findings),
            readings=sum(tally.readings for tally in tallies),
            faulty=sum(map(attention.faulty_readings, tallies)),
        )
        rows.append(row)
    return sorted(rows, key=lambda row: (-row.alerts, -row.recent_faults, -row.faulty_share))


def _alerts(site: Site, night: NightReport, only: str | None) -> list[Alert]:
    """Two sources that read one broken file each raise an alert, which says the same."""
    concerned = {only, *site.sources_of(only)} if only else None
    alerts = [a for a in night.alerts_of("data") if not concerned or a.asset in concerned]
    named = {(a.cause.startswith("unreadable ") or a.subject, a.cause): a for a in alerts}
    return list(named.values())


def _section(pages: Pages, site: Site, night: NightReport, name: str) -> ValidationSection:
    screening, circuit = night.screenings[name], site.circuits.get(name)
    section = ValidationSection(
        name,
        screening,
        site.is_simulated(name),
        load_profiles(pages.layout, name) if circuit else {},
        load_history(pages.layout, name) if circuit else None,
        {key: sensor.target for key, sensor in circuit.sensors.items()} if circuit else {},
    )
    results = {"subject": name, "simulated": section.simulated, "results": screening.expectations}
    write_file(pages.folder / section.results_file, json.dumps(results))
    return section


def _context(site: Site, night: NightReport, only: str | None) -> dict[str, object]:
    screenings = {only: night.screenings[only]} if only else night.screenings
    sources = site.sources_of(only) if only else None
    deliveries = [d for d in night.deliveries if sources is None or d.source in sources]
    alerts = _alerts(site, night, only)
    told = {alert.cause for alert in alerts}
    unreadable = {file.file: file for file in night.unreadable if file in deliveries}
    findings = worst_first(site, screenings, night.as_of)
    return {
        "only": only,
        "address": address,
        "tone": tone,
        "alerts": alerts,
        "unreadable": [f for name, f in unreadable.items() if f"unreadable {name}" not in told],
        "recent_days": attention.RECENT_DAYS,
        "recent": attention.finding_groups(screenings, night.as_of, recent=True),
        "remarks": attention.remarks(deliveries),
        "findings": findings_table(site, f"{only or ''} all findings".lstrip(), findings),
        "files": files_table(site, f"{only or ''} all files".lstrip(), deliveries),
    }


def own_page(name: str) -> str:
    return f"validation-{slug(name)}.html"


def write_validation(pages: Pages, site: Site, night: NightReport) -> None:
    names = [name for name in (*site.circuits, *site.studies) if name in night.screenings]
    taken: Counter[str] = Counter()
    for table in split_tables(site, night):
        if table.rows:
            pages.download(table, "validation", taken)
    overview = _overview(night, names, site)
    apart = {name: own_page(name) for name in names if len(names) > _MOST_SECTIONS}
    for name, page in apart.items():
        own = {"panels": [_section(pages, site, night, name)], "overview": [], "apart": {}}
        pages.write(pages.folder / page, "validation", _context(site, night, name) | own)
    panels = [_section(pages, site, night, row.name) for row in overview if not apart]
    whole = {"panels": panels, "overview": overview, "apart": apart}
    pages.write(pages.folder / "validation.html", "validation", _context(site, night, None) | whole)
