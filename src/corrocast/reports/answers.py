"""The four questions of the morning page's first screen. What is not known is never a yes."""

from dataclasses import dataclass
from typing import Literal

from corrocast.domain.life import Life
from corrocast.domain.site import Site
from corrocast.integrity.wording import years_text
from corrocast.reports.attention import RECENT_DAYS, is_recent
from corrocast.reports.circuits import CircuitPanel, Rate
from corrocast.reports.contents import Contest, NightReport
from corrocast.reports.words import count, day, listed, number, percent

_MOST_LINES = 4
Tone = Literal["bad", "warn", "good", "plain"]


@dataclass(frozen=True)
class Answer:
    question: str
    tone: Tone
    headline: str
    lines: list[str]
    link: tuple[str, str] | None = None  # its words and its page

    @property
    def shown(self) -> list[str]:
        if len(self.lines) <= _MOST_LINES:
            return self.lines
        return [*self.lines[: _MOST_LINES - 1], f"And {len(self.lines) - _MOST_LINES + 1} more"]


CHANGES_UNKNOWN = Answer("What changed?", "plain", "Not known", ["This report was written later"])


def success(night: NightReport, contests: dict[str, Contest]) -> Answer:
    crowned = {name: c.standing for name, c in contests.items() if c.standing.champion}
    lines = [f"Champions for {len(crowned)} of {count(len(contests), 'problem')}"]
    if unskilled := [name for name, standing in crowned.items() if not standing.skill]:
        lines.append(f"No skill: {listed(unskilled)}")
    lines.append(count(len(night.alerts), "open alert") if night.alerts else "No open alert")
    if night.failures:
        lines.insert(0, f"{count(len(night.failures), 'step')} failed; see below")
    outcomes: dict[str, tuple[Tone, str]] = {
        "ok": ("good", "Yes"),
        "warning": ("warn", "Yes, with warnings"),
        "failed": ("bad", "No, it failed"),
    }
    link = ("Leaderboards", "models.html")
    return Answer("Did the night succeed?", *outcomes[night.status], lines, link)


def _circuit_verdict(panel: CircuitPanel, night: NightReport, stale_days: int) -> tuple[Tone, str]:
    def said(rate: Rate) -> str:
        return f"{number(rate.value)} {panel.unit} {rate.basis}"

    latest, limit = panel.latest, panel.limit
    fresh = latest is not None and (night.as_of - latest.day).days <= stale_days
    if latest and limit and fresh:
        rates = [latest, *panel.estimated[-1:], *panel.forecast]
        worst = max((r for r in rates if r.day >= latest.day), key=lambda rate: rate.value)
        if worst.value > limit:
            return "bad", f"{said(worst)}, over the limit of {limit:.4g}"
    if any(alert.subject.split("/")[0] == panel.name for alert in night.alerts_of("corrosion")):
        return "bad", "its corrosion alert is still open"
    if latest is None:
        return "warn", "no rate tonight"
    if not fresh:
        return "warn", f"no rate since {day(latest.day)}"
    if not limit:
        return "plain", f"{said(latest)}; no limit is set"
    return "good", f"{said(latest)}, limit {limit:.4g}"


def _well_verdict(life: Life | None) -> tuple[Tone, str]:
    if life is None or life.conservative_years is None:
        return "warn", "its life is not known"
    if life.conservative_years == 0:
        return "bad", f"{'is' if life.remaining_years == 0 else 'may be'} at its required wall"
    left = f"{years_text(life.conservative_years)} left, conservatively"
    if life.conservative_years < 1:
        return "bad", left
    return "good", left + ("; inspection overdue" if life.overdue_since else "")


def corrosion(site: Site, night: NightReport, circuits: list[CircuitPanel]) -> Answer:
    stale_days = site.policy.stale_after_days
    verdicts = [(panel.name, *_circuit_verdict(panel, night, stale_days)) for panel in circuits]
    verdicts += [(name, *_well_verdict(night.lives.get(name))) for name in site.wells]
    question, worst_first = "Is anything corroding too fast?", ("bad", "warn", "plain", "good")
    if not verdicts:
        return Answer(question, "plain", "Nothing to watch", ["The site has no circuit or well"])
    verdicts.sort(key=lambda verdict: worst_first.index(verdict[1]))
    tone = verdicts[0][1]
    names = listed((name for name, of, _ in verdicts if of == tone), most=2)
    headlines = {
        "bad": f"Yes: {names}",
        "warn": f"Cannot say for {names}",
        "plain": f"No limit for {names}",
        "good": "No",
    }
    lines = [f"{name}: {line}" for name, _, line in verdicts]
    overdue = [name for name, life in night.lives.items() if life.overdue_since]
    if tone == "good" and overdue:
        return Answer(question, "warn", f"No, but inspect {listed(overdue, most=2)}", lines)
    return Answer(question, tone, headlines[tone], lines)


def trust(site: Site, night: NightReport) -> Answer:
    unchecked = [name for name in (*site.circuits, *site.studies) if name not in night.screenings]
    alerts, unreadable = night.alerts_of("data"), night.unreadable
    tallies = [tally for each in night.screenings.values() for tally in each.tallies.values()]
    total, aside = sum(t.readings for t in tallies), sum(t.set_aside for t in tallies)
    lately = [
        f"{subject}/{found.sensor}"
        for subject, screening in night.screenings.items()
        for found in screening.findings
        if not found.kept and found.start and is_recent(found, night.as_of)
    ]
    lines = []
    if unchecked:
        lines.append(f"Not validated: {listed(unchecked)}")
    if unreadable:
        lines.append(f"{count(len(unreadable), 'file')} could not be read")
    if alerts:
        subjects = listed(alert.subject for alert in alerts)
        lines.append(f"{count(len(alerts), 'data alert')}: {subjects}")
    tone: Tone = "bad" if unchecked or not total else "warn" if lines else "good"
    if total:
        lines.append(f"Set aside: {percent(aside / total)} of {count(total, 'reading')}")
    if lately:
        lines.append(f"In the last {RECENT_DAYS} days, from {listed(lately, most=2)}")
    headline = "There is none" if not total and not unchecked else "Not all of it"
    link = ("Validation report", "validation.html")
    return Answer("Can I trust the data?", tone, "Yes" if tone == "good" else headline, lines, link)


def changes(night: NightReport, contests: dict[str, Contest]) -> Answer:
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
    opened, closed = ([alert.subject for alert in each] for each in (night.opened, night.closed))
    happened = [
        (opened, f"{count(len(opened), 'alert')} opened", listed(opened)),
        (closed, f"{count(len(closed), 'alert')} closed", listed(closed)),
        (new, count(len(new), "new champion"), listed(new)),
        (refitted, f"{count(len(refitted), 'champion')} refitted", "same recipe, newer data"),
        (stored, count(len(stored), "new file"), rows),
    ]
    told = [(what, detail) for things, what, detail in happened if things]
    if not told:
        return Answer("What changed?", "plain", "Nothing", ["No new file, champion or alert"])
    lines = [f"{what}: {detail}" for what, detail in told]
    return Answer("What changed?", "warn" if opened else "plain", told[0][0], lines)
