"""What the validation page leads with: findings as sentences that say where to look."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta

from corrocast.domain.screening import Finding, Screening
from corrocast.domain.variable import RATE
from corrocast.reports import words

RECENT_DAYS = 7


def is_recent(finding: Finding, as_of: date) -> bool:
    """Lab rows have no time, so theirs stay recent until they are mended."""
    last = finding.end or finding.start
    return last is None or last.date() > as_of - timedelta(RECENT_DAYS)


def flag_name(flag: str) -> str:
    return flag.replace("_", " ")


@dataclass(frozen=True)
class Matter:
    """One sensor's findings of one kind, newest first."""

    subject: str
    findings: list[Finding]

    @property
    def newest(self) -> Finding:
        return self.findings[0]

    @property
    def count(self) -> int:
        return sum(finding.count for finding in self.findings)

    @property
    def title(self) -> str:
        found = self.newest
        sensor = "probe" if found.sensor == RATE and found.start else found.sensor
        return f"{self.subject}/{sensor}: {flag_name(found.flag)}"

    @property
    def text(self) -> str:
        found, start = self.newest, self.findings[-1].start
        many = words.count(self.count, "reading" if start else "row")
        done = f"{'was' if self.count == 1 else 'were'} {'kept' if found.kept else 'set aside'}"
        when = f" {words.period(start, found.end or found.start)}" if start else ""
        if start and len(self.findings) > 1:
            when += f", in {len(self.findings):,} spells,"
        latest = "The latest: " if start and len(self.findings) > 1 else ""
        return f"{many}{when} {done}. {latest}{words.sentence(found.detail)}"


def matters(screenings: dict[str, Screening], as_of: date, *, recent: bool) -> list[Matter]:
    """What was set aside comes before what was kept, and the larger first."""
    grouped = defaultdict(list)
    for subject, screening in screenings.items():
        for found in screening.findings:
            if is_recent(found, as_of) == recent:
                grouped[subject, found.sensor, found.flag, found.kept].append(found)
    together = [Matter(subject, findings) for (subject, *_), findings in grouped.items()]
    return sorted(together, key=lambda matter: (matter.newest.kept, -matter.count))
