"""A circuit's or study's part of the drift page."""

from dataclasses import dataclass

from corrocast.records.drift import Drift
from corrocast.reports import words
from corrocast.reports.archive import night_folders
from corrocast.reports.contents import NightReport
from corrocast.reports.tables import ReportTable
from corrocast.storage.layout import Layout, slug, write_file

_WORDING = {  # These are each verdict's tone and sentence, worst first.
    "drifted": ("warn", "Drifted: {}"),
    "no data": ("plain", "No new values to compare: {}"),
    "not calibrated": ("plain", "Too little history to tell: {}"),
    "steady": ("good", "Steady: {}"),
}


def evidently_page(layout: Layout, subject: str, night: NightReport) -> str | None:
    """A night with nothing new takes a copy of the last page, whose folder may be pruned first."""
    name, tonight = f"evidently-{slug(subject)}.html", layout.report(night.as_of)
    for folder in night_folders(layout) if subject in night.drift else [tonight]:
        if folder.name <= tonight.name and (folder / name).exists():
            if folder != tonight:
                write_file(tonight / name, (folder / name).read_bytes())
            return name
    return None


@dataclass(frozen=True)
class DriftSection:
    name: str
    drift: Drift | None
    simulated: bool
    evidently: str | None

    @property
    def rank(self) -> int:
        """Puts what has drifted first, and then what could not be checked at all."""
        found = {column.verdict for column in self.drift.columns} if self.drift else set()
        return 0 if "drifted" in found else 2 if "steady" in found else 1

    @property
    def verdicts(self) -> list[tuple[str, str]]:
        """Gives a tone and a sentence for each verdict that some column has."""
        if self.drift is None or not self.drift.columns:
            return [("plain", "Drift was not assessed tonight")]
        said = []
        for verdict, (tone, text) in _WORDING.items():
            names = [
                column.column if column.of == "inputs" else f"{column.column} ({column.of})"
                for column in self.drift.columns
                if column.verdict == verdict
            ]
            if names:
                said.append((tone, text.format(words.listed(names, most=12))))
        return said

    @property
    def table(self) -> ReportTable:
        columns = self.drift.columns if self.drift else []
        columns = sorted(columns, key=lambda column: list(_WORDING).index(column.verdict))
        rows = []
        for c in columns:
            ratio = c.distance / c.threshold if c.distance is not None and c.threshold else None
            rows.append(
                [c.column, c.of, c.verdict, c.distance, c.threshold, ratio, c.detail or None]
            )
        return ReportTable(
            self.name,
            ["Column", "Of", "Verdict", "Distance", "Threshold", "Distance / threshold", "Detail"],
            rows,
            self.simulated,
            marked=frozenset(n for n, column in enumerate(columns) if column.verdict == "drifted"),
        )
