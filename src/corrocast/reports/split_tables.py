"""The findings by asset and the files by source, as CSV for the queries that read them so."""

from collections.abc import Iterator

from corrocast.config.site import Site
from corrocast.reports.attention import flag_name
from corrocast.reports.contents import NightReport
from corrocast.reports.finding_tables import files_table
from corrocast.reports.tables import ReportTable

_OF_A_FINDING = ["Column", "Flag", "Kept", "Readings", "From", "To", "Seen", "File", "Line"]


def split_tables(site: Site, night: NightReport) -> Iterator[ReportTable]:
    """A finding that several sensors share has a row for each, so a filter by column finds it."""
    for name, screening in night.screenings.items():
        rows = [
            [
                *(key, flag_name(f.flag), f.kept),
                None if f.others else f.count,  # A shared count is that of all its sensors.
                *(f.start, f.end, f.detail, f.file, str(f.line)),
            ]
            for f in screening.findings
            for key in f.sensors
        ]
        yield ReportTable(f"{name} findings", _OF_A_FINDING, rows, site.is_simulated(name))
    for name, source in site.sources.items():
        own = files_table(site, name, [d for d in night.deliveries if d.source == name]).table
        files = [[file, *rest] for file, _, *rest, _ in own.rows]
        columns = ["File", "Outcome", "Rows", "Remarks"]
        yield ReportTable(f"{name} files", columns, files, source.simulated)
