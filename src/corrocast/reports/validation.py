"""A circuit's or study's part of the validation page, and the table of a source's files."""

import math
from dataclasses import dataclass
from typing import Any

from corrocast.domain.history import History
from corrocast.records.screening import Delivery, Finding, Screening, SensorProfile
from corrocast.reports.attention import flag_name
from corrocast.reports.sensors import SensorPanel, correlations
from corrocast.reports.tables import ReportTable
from corrocast.storage.layout import slug

_MOST_FINDINGS = 2000  # a night's CSV; `export flags` gives every reading
_OUTCOMES = {"unreadable": "unreadable", "stored": "stored tonight", "known": "stored before"}


def files_table(source: str, deliveries: list[Delivery], simulated: bool) -> ReportTable:
    files = sorted((d for d in deliveries if d.source == source), key=lambda d: d.file)[::-1]
    files.sort(key=lambda file: list(_OUTCOMES).index(file.outcome))
    return ReportTable(
        f"{source} files",
        ["File", "Outcome", "Rows", "Remarks"],
        [[d.file, _OUTCOMES[d.outcome], d.rows or None, d.cause or d.remarks] for d in files],
        simulated,
        shown=20,
    )


def _finding_cells(found: Finding) -> list[object]:
    what = [found.sensor, flag_name(found.flag), found.kept, found.count]
    return [*what, found.start, found.end, found.detail, found.file, str(found.line)]


def _expectation_cells(result: Any) -> list[object]:
    config, found = result["expectation_config"], result["result"]
    return [
        config["kwargs"].get("column"),
        flag_name(config["meta"]["rule"]),
        config["type"],
        "passed" if result["success"] else "failed",
        found.get("element_count", found.get("observed_value")),
        found.get("unexpected_count"),
        config["meta"].get("readings_from", "the start")[:10],
    ]


@dataclass(frozen=True)
class ValidationPanel:
    name: str
    screening: Screening
    simulated: bool
    profiles: dict[str, SensorProfile]  # a study has none, and no history
    history: History | None

    @property
    def results_file(self) -> str:
        return f"gx-{slug(self.name)}.json"

    @property
    def tallies(self) -> ReportTable:
        rows: list[list[object]] = []
        for key, tally in self.screening.tallies.items():
            flags = sorted(tally.flags.items(), key=lambda flag: -flag[1])
            flagged = ", ".join(f"{flag_name(flag)} {many:,}" for flag, many in flags if many)
            share = 100 * tally.set_aside / tally.readings if tally.readings else None
            rows.append([key, tally.readings, tally.set_aside, share, flagged or None])
        columns = ["Column", "Readings", "Set aside", "Set aside (%)", "Flags"]
        return ReportTable(f"{self.name} readings", columns, rows, self.simulated)

    @property
    def findings(self) -> ReportTable:
        findings = self.screening.findings
        more = f"{len(findings) - _MOST_FINDINGS:,} older ones are left out."
        return ReportTable(
            f"{self.name} findings",
            ["Column", "Flag", "Kept", "Readings", "From", "To", "Seen", "File", "Line"],
            [_finding_cells(found) for found in findings[:_MOST_FINDINGS]],
            self.simulated,
            more if len(findings) > _MOST_FINDINGS else "",
            shown=40,
        )

    @property
    def sensors(self) -> list[SensorPanel]:
        if not self.history:
            return []
        return [
            SensorPanel(key, tally, self.profiles[key], self.history)
            for key, tally in self.screening.tallies.items()
            if key in self.profiles and key in self.history.units
        ]

    @property
    def correlations(self) -> ReportTable | None:
        if not self.history:
            return None
        keys, matrix = self.history.keys, correlations(self.history.daily).tolist()
        return ReportTable(
            f"{self.name} correlations",
            ["Column", *keys],
            [
                [key, *(None if math.isnan(r) else r for r in row)]
                for key, row in zip(keys, matrix, strict=True)
            ],
            self.simulated,
            "Pearson's r of daily means, over the days that have both: association, not cause.",
            tinted=True,
            shown=len(keys),
        )

    @property
    def expectations(self) -> ReportTable:
        results = sorted(self.screening.expectations, key=lambda result: bool(result["success"]))
        return ReportTable(
            f"{self.name} expectations",
            ["Column", "Rule", "Expectation", "Result", "Checked", "Unexpected", "Checked from"],
            [_expectation_cells(result) for result in results],
            self.simulated,
            "A failed expectation flags its readings. It does not stop the night.",
            shown=200,
        )
