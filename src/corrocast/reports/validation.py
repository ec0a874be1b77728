"""A circuit's or study's part of the validation page."""

import math
from dataclasses import dataclass, field
from typing import Any

from corrocast.config.variable import ControlRange
from corrocast.domain.history import History
from corrocast.records.screening import Screening, SensorProfile
from corrocast.reports.attention import flag_name
from corrocast.reports.sensors import SensorCharts, correlations
from corrocast.reports.tables import ReportTable
from corrocast.storage.layout import slug

_MOST_VALUES = 5  # More unexpected values would not fit a table's cell.


def _expectation_cells(result: Any) -> list[object]:
    config, found = result["expectation_config"], result["result"]
    meta, error = config["meta"], result.get("exception_info", {}).get("exception_message")
    seen = found.get("partial_unexpected_list") or [found.get("observed_value")]
    return [
        meta.get("suite", "Corrocast"),
        config["kwargs"].get("column") or ", ".join(found.get("details", {}).get("sensors", ())),
        config["type"],
        "could not run" if error else "passed" if result["success"] else "failed",
        found.get("element_count"),
        found.get("unexpected_count"),
        error or ", ".join(str(value) for value in seen[:_MOST_VALUES] if value is not None),
        meta.get("first_unexpected"),
    ]


@dataclass(frozen=True)
class ValidationSection:
    name: str
    screening: Screening
    simulated: bool
    profiles: dict[str, SensorProfile]  # A study has none, and no history.
    history: History | None
    targets: dict[str, ControlRange | None] = field(default_factory=dict)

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
    def sensors(self) -> list[SensorCharts]:
        if not self.history:
            return []
        return [
            SensorCharts(key, tally, self.profiles[key], self.history, self.targets.get(key))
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

    def _results(self, name: str, note: str, *, of_team: bool) -> ReportTable:
        results: list[Any] = self.screening.expectations
        chosen = [r for r in results if ("suite" in r["expectation_config"]["meta"]) == of_team]
        rows = [_expectation_cells(result) for result in sorted(chosen, key=lambda r: r["success"])]
        columns = [
            "Suite",
            "Columns",
            "Expectation",
            "Result",
            "Checked",
            "Unexpected",
            "Seen",
            "First",
        ]
        return ReportTable(f"{self.name} {name}", columns, rows, self.simulated, note, shown=200)

    @property
    def expectations(self) -> ReportTable:
        note = "A failed expectation flags its readings. It does not stop the night."
        return self._results("expectations", note, of_team=False)

    @property
    def team_expectations(self) -> ReportTable:
        note = "A failure here raises a data alert, and changes no flag."
        return self._results("own suites", note, of_team=True)
