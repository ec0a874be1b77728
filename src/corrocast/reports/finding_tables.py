"""The findings and the files of the validation page, worst first."""

from collections import defaultdict
from datetime import date
from urllib.parse import urlencode

from corrocast.config.site import Site
from corrocast.records.screening import Delivery, Finding, Screening
from corrocast.reports.attention import ROUTINE, RULINGS, flag_name, is_recent
from corrocast.reports.search_tables import SearchTable
from corrocast.reports.tables import ReportTable

_TONES = {"Faulty, set aside": "bad", "Kept": "warn", "Routine": "plain", "Ruled on": "plain"}
_PROBE_WEIGHT = 5  # A probe's fault hides the rate, so it outranks a sensor's longer one.
_FILE_OUTCOMES = {
    "unreadable": ("unreadable", "bad"),
    "stored": ("stored tonight", "good"),
    "known": ("stored before", "plain"),
}


def outcome(flag: str, kept: bool) -> str:
    if flag in RULINGS:
        return "Ruled on"
    return "Routine" if flag in ROUTINE else "Kept" if kept else "Faulty, set aside"


def tone(flag: str, kept: bool) -> str:
    return _TONES[outcome(flag, kept)]


def address(asset: str, found: Finding) -> dict[str, str]:
    """Names a finding by what it is, so that the name outlasts the night that wrote it."""
    named = {"asset": asset, "sensor": found.sensor, "flag": found.flag}
    if not found.start:
        return named | {"file": found.file, "line": str(found.line)}
    until = {"until": found.end.isoformat()} if found.end and found.end != found.start else {}
    return named | {"at": found.start.isoformat()} | until


def worst_first(
    site: Site, screenings: dict[str, Screening], as_of: date
) -> list[tuple[str, Finding]]:
    """Puts the last week before the past, faults before the rest, and the longer first."""
    probes = {name: circuit.probes_by_key for name, circuit in site.circuits.items()}

    def rank(pair: tuple[str, Finding]) -> tuple[object, ...]:
        name, found = pair
        lasted = (found.end - found.start).total_seconds() if found.start and found.end else 0
        is_probe = found.sensor in probes.get(name, ())
        kind = found.flag in ROUTINE, not is_recent(found, as_of), found.kept
        return *kind, -lasted * (_PROBE_WEIGHT if is_probe else 1), not is_probe, -found.count

    return sorted(((n, found) for n, s in screenings.items() for found in s.findings), key=rank)


def findings_table(site: Site, title: str, findings: list[tuple[str, Finding]]) -> SearchTable:
    labels = {name: "simulated" if site.is_simulated(name) else None for name in dict(findings)}
    rows = [
        [
            *(flag_name(found.flag), name, tuple(found.sensors)),
            None if found.flag == "gap" else found.count,
            *(found.start, found.end, found.detail, found.file, str(found.line)),
            *(outcome(found.flag, found.kept), labels[name]),
        ]
        for name, found in findings
    ]
    shown = ["Flag", "Asset", "Column", "Readings", "From", "To", "Seen", "File", "Line"]
    return SearchTable(
        "findings",
        ReportTable(title, [*shown, "Outcome", "Data"], rows),
        shown,
        ["Asset", "Column", "Flag", "Outcome"],
        [tone(found.flag, found.kept) for _, found in findings],
        [urlencode(address(name, found), safe=":") for name, found in findings],
    )


def files_table(site: Site, title: str, deliveries: list[Delivery]) -> SearchTable:
    """A file that several sources read, or one source in two ways, has one row."""
    outcomes, by_file = list(_FILE_OUTCOMES), defaultdict(list)
    newest_first = sorted(deliveries, key=lambda delivery: delivery.file, reverse=True)
    for delivery in sorted(newest_first, key=lambda delivery: outcomes.index(delivery.outcome)):
        by_file[delivery.file].append(delivery)
    rows, tones = [], []
    for file, own in by_file.items():
        sources = tuple(dict.fromkeys(delivery.source for delivery in own))
        said = (text for each in own for text in (each.cause, *each.remarks) if text)
        simulated = any(site.sources[name].simulated for name in sources if name in site.sources)
        worst, its_tone = _FILE_OUTCOMES[own[0].outcome]
        most, remarks = max(each.rows for each in own) or None, " ".join(dict.fromkeys(said))
        rows.append([file, sources, worst, most, remarks, "simulated" if simulated else None])
        tones.append(its_tone)
    shown = ["File", "Source", "Outcome", "Rows", "Remarks"]
    table = ReportTable(title, [*shown, "Data"], rows)
    return SearchTable("files", table, shown, ["Source", "Outcome"], tones)
