"""What the validation page leads with: findings as sentences that say where to look."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta

from corrocast.domain.history import RATE
from corrocast.plurals import count
from corrocast.records.screening import Delivery, Finding, Screening, Tally
from corrocast.reports import words

RECENT_DAYS = 7
RULINGS = frozenset({"excluded", "trusted"})  # Each of these is told by itself.
ROUTINE = frozenset({"stopped", "cleaning", *RULINGS})  # Nothing is at fault in these.
_OF_A_WHOLE_FEED = frozenset({"stopped", "gap", "future"})  # These are not told for each sensor.


def is_recent(finding: Finding, as_of: date) -> bool:
    """Lab rows have no time, so theirs stay recent until they are mended."""
    last = finding.end or finding.start
    return last is None or last.date() > as_of - timedelta(RECENT_DAYS)


def faulty_readings(tally: Tally) -> int:
    """Counts those that were set aside, other than by routine."""
    return tally.set_aside - sum(tally.flags.get(flag, 0) for flag in ROUTINE)


def flag_name(flag: str) -> str:
    return "outage" if flag == "gap" else flag.replace("_", " ")


@dataclass(frozen=True)
class FindingGroup:
    """Findings of one kind that a reader takes in as one."""

    subject: str
    findings: list[Finding]  # The newest comes first.

    @property
    def newest(self) -> Finding:
        return self.findings[0]

    @property
    def count(self) -> int:
        return sum(finding.count for finding in self.findings)

    @property
    def is_fault(self) -> bool:
        return not self.newest.kept and self.newest.flag not in ROUTINE

    @property
    def where(self) -> str:
        keys = ("probe" if k == RATE and f.start else k for f in self.findings for k in f.sensors)
        return f"{self.subject}/{words.listed(keys)}"

    @property
    def title(self) -> str:
        return f"{self.where}: {flag_name(self.newest.flag)}"

    @property
    def text(self) -> str:
        found, starts = self.newest, {f.start for f in self.findings if f.start}
        if found.flag == "gap" and found.start:
            which = f"In the last of {len(starts):,} outages" if len(starts) > 1 else "In an outage"
            return f"{which} {words.period(found.start, found.end)}, {found.detail}."
        many = count(self.count, "reading" if starts else "row")
        done = f"{'was' if self.count == 1 else 'were'} {'kept' if found.kept else 'set aside'}"
        when = f" {words.period(min(starts), found.end or found.start)}" if starts else ""
        if len(starts) > 1:
            when += f", in {len(starts):,} spells,"
        example = "" if len({f.detail for f in self.findings}) == 1 else ". For example"
        return f"{many}{when} {done}{example}: {words.sentence(found.detail)}"


def finding_groups(
    screenings: dict[str, Screening], as_of: date, *, recent: bool
) -> list[FindingGroup]:
    """Gives faults, then what was kept, then routine. Within each, the larger come first."""
    grouped = defaultdict(list)
    for subject, screening in screenings.items():
        for found in screening.findings:
            if is_recent(found, as_of) == recent:
                sensor = None if found.flag in _OF_A_WHOLE_FEED else found.sensor
                ruling = (found.start, found.end) if found.flag in RULINGS else None
                grouped[subject, sensor, found.flag, found.kept, ruling].append(found)
    together = [FindingGroup(subject, findings) for (subject, *_), findings in grouped.items()]
    return sorted(together, key=lambda m: (m.newest.flag in ROUTINE, m.newest.kept, -m.count))


def remarks(deliveries: list[Delivery]) -> dict[str, list[str]]:
    """Gives what was passed over in tonight's files, with the files of each remark."""
    files = defaultdict(list)
    for delivery in deliveries:
        for remark in delivery.remarks if delivery.outcome == "stored" else []:
            files[remark].append(delivery.file)
    return files
