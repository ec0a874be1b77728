"""The four questions of the morning page's first screen. What is not known is never a yes."""

from dataclasses import dataclass
from typing import Literal

from corrocast.config.site import Site
from corrocast.domain.verdict import Level, Verdict
from corrocast.plurals import count
from corrocast.reports.attention import RECENT_DAYS, ROUTINE, matters
from corrocast.reports.contents import Contest, NightReport
from corrocast.reports.words import listed, percent

_MOST_LINES = 5  # More would not fit on the first screen.
_SPOILT_SHARE = 0.05  # A lab table that loses more of its rows than this has more than stray slips.
Tone = Literal["bad", "warn", "good", "plain"]


@dataclass(frozen=True)
class Headline:
    question: str
    tone: Tone
    headline: str
    lines: list[str]
    link: tuple[str, str] | None = None  # These are the link's words and its page.

    @property
    def shown(self) -> list[str]:
        if len(self.lines) <= _MOST_LINES:
            return self.lines
        return [*self.lines[: _MOST_LINES - 1], f"And {len(self.lines) - _MOST_LINES + 1} more"]


CHANGES_UNKNOWN = Headline("What changed?", "plain", "Not known", ["This report was written later"])


def success(night: NightReport, contests: dict[str, Contest]) -> Headline:
    crowned = {name: c.standing for name, c in contests.items() if c.standing.champion}
    lines = (
        [f"Champions for {len(crowned)} of {count(len(contests), 'problem')}"] if contests else []
    )
    if unskilled := [name for name, standing in crowned.items() if not standing.skill]:
        lines.append(f"No skill: {listed(unskilled)}")
    boards = (contest.standing.leaderboard for contest in contests.values())
    if broken := [entry.model for board in boards for entry in board if entry.failure]:
        lines.append(f"Failed to train: {listed(broken)}")
    lines.append(count(len(night.alerts), "open alert") if night.alerts else "No open alert")
    if night.failures:
        lines.insert(0, f"{count(len(night.failures), 'step')} failed; see below")
    outcomes: dict[str, tuple[Tone, str]] = {
        "ok": ("good", "Yes"),
        "warning": ("warn", "Yes, with warnings"),
        "failed": ("bad", "No, it failed"),
    }
    link = ("Leaderboards", "models.html")
    return Headline("Did the night succeed?", *outcomes[night.status], lines, link)


# These are each verdict's tone, its name on the page, and the headline when it is the worst.
VERDICTS: dict[Level, tuple[Tone, str, str]] = {
    "over": ("bad", "Over the limit", "Yes: {}"),
    "suspect": ("bad", "Suspect", "Possibly: {}"),
    "unknown": ("warn", "Unknown", "Cannot say for {}"),
    "inspect": ("warn", "Inspect", "No, but inspect {}"),
    "no_limit": ("plain", "No limit", "No limit for {}"),
    "ok": ("good", "OK", "No"),
}


def verdicts_of(site: Site, night: NightReport) -> dict[str, Verdict]:
    """Gives every asset's verdict, worst first."""
    lacking = Verdict("unknown", "The run did not reach it.")
    found = {name: night.verdicts.get(name, lacking) for name in (*site.circuits, *site.wells)}
    places = {name: place for place, name in enumerate(night.verdicts)}
    return dict(sorted(found.items(), key=lambda each: (each[1].rank, places.get(each[0], 0))))


def corrosion(verdicts: dict[str, Verdict]) -> Headline:
    question = "Is anything corroding too fast?"
    if not verdicts:
        return Headline(question, "plain", "Nothing to watch", ["The site has no circuit or well"])
    worst = min(verdicts.values(), key=lambda verdict: verdict.rank).level
    tone, _, headline = VERDICTS[worst]
    names = [name for name, verdict in verdicts.items() if verdict.level == worst]
    which = names[0] if len(names) == 1 else f"{len(names)} of {len(verdicts)}"
    # The rest of each reason stands beside its asset, further down.
    lines = [f"{name}: {verdict.reason.split('. ')[0]}" for name, verdict in verdicts.items()]
    return Headline(question, tone, headline.format(which), [line.rstrip(".") for line in lines])


def trust(site: Site, night: NightReport) -> Headline:
    question = "Can I trust the data?"
    if not site.circuits and not site.studies:
        return Headline(question, "plain", "Nothing to check", ["The site has no circuit or study"])
    unchecked = [name for name in (*site.circuits, *site.studies) if name not in night.screenings]
    alerts, unreadable = night.alerts_of("data"), night.unreadable
    total = faulty = 0
    spoilt = []  # A circuit's faults pass and raise alerts, but a study's stay in its table.
    for name, screening in night.screenings.items():
        for tally in screening.tallies.values():
            faults = tally.set_aside - sum(tally.flags.get(flag, 0) for flag in ROUTINE)
            total, faulty = total + tally.readings, faulty + faults
            if name in site.studies and faults > _SPOILT_SHARE * tally.readings:
                spoilt.append(name)
    suspect = [
        n for n in site.circuits if n in night.verdicts and night.verdicts[n].level == "suspect"
    ]
    doubts = [
        (suspect, f"The evidence is in doubt for {listed(suspect)}"),
        (unchecked, f"Not validated: {listed(unchecked)}"),
        (unreadable, f"{count(len(unreadable), 'file')} could not be read"),
        (alerts, f"{count(len(alerts), 'data alert')}: {listed(a.subject for a in alerts)}"),
        (spoilt, f"Over {_SPOILT_SHARE:.0%} of rows set aside: {listed(spoilt)}"),
    ]
    lines = [line for things, line in doubts if things]
    tone: Tone = "bad" if unchecked or not total else "warn" if lines else "good"
    if total:
        lines.append(f"Set aside as faulty: {percent(faulty / total)} of {count(total, 'reading')}")
    recent = matters(night.screenings, night.as_of, recent=True)
    if lately := [matter.where for matter in recent if matter.is_fault and matter.newest.start]:
        lines.append(f"Faults in the last {RECENT_DAYS} days: {listed(lately, most=2)}")
    if excluded := [matter.where for matter in recent if matter.newest.flag == "excluded"]:
        lines.append(f"Excluded: {listed(excluded, most=2)}")
    headline = "There is none" if not total and not unchecked else "Not all of it"
    link = ("Validation report", "validation.html")
    return Headline(question, tone, "Yes" if tone == "good" else headline, lines, link)


def changes(night: NightReport, contests: dict[str, Contest]) -> Headline:
    new, refitted = [], []
    for name, contest in contests.items():
        if contest.standing.promoted:
            served = (step for step in contest.history if step.action != "held")
            before = next((s.model for s in served if s.version != contest.standing.version), None)
            if before == contest.standing.champion:
                refitted.append(name)
            else:
                new.append(name)
    stored = [file for file in night.deliveries if file.outcome == "stored"]
    rows = count(sum(file.rows for file in stored), "row")
    opened, closed = (
        [f"{a.subject} ({a.kind})" for a in each] for each in (night.opened, night.resolved)
    )
    corrected = [f"{file.corrects} in {file.source}" for file in night.deliveries if file.corrects]
    happened = [
        (opened, f"{count(len(opened), 'alert')} opened", listed(opened)),
        (closed, f"{count(len(closed), 'alert')} closed", listed(closed)),
        (corrected, "Old data changed", f"{listed(corrected)}; see `export corrections`"),
        (new, count(len(new), "new champion"), listed(new)),
        (refitted, f"{count(len(refitted), 'champion')} refitted", listed(refitted)),
        (stored, count(len(stored), "new file"), rows),
    ]
    told = [(what, detail) for things, what, detail in happened if things]
    if not told:
        return Headline("What changed?", "plain", "Nothing", ["No new file, champion or alert"])
    lines = [told[0][1], *(f"{what}: {detail}" for what, detail in told[1:])]
    return Headline("What changed?", "warn" if opened else "plain", told[0][0], lines)
