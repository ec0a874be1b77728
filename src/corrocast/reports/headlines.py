"""The four questions of the morning page's first screen. What is not known is never a yes."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal

from corrocast.config.site import Site
from corrocast.domain.verdict import Level, Verdict
from corrocast.plurals import count
from corrocast.reports.attention import RECENT_DAYS, faulty_readings, finding_groups
from corrocast.reports.contents import NightReport, ProblemReport
from corrocast.reports.words import listed, percent

_MOST_NAMED = 4  # More assets would not fit on the first screen.
_SPOILT_SHARE = 0.05  # A lab table that loses more of its rows than this has more than stray slips.
_ALERTS, _MODELS, _VALIDATION = "#all-alerts", "models.html", "validation.html"
Tone = Literal["bad", "warn", "good", "plain"]


@dataclass(frozen=True)
class Headline:
    question: str
    tone: Tone
    headline: str
    lines: list[str]
    link: tuple[str, str] | None = None  # These are the link's words and its page.
    links: Mapping[str, str] = field(default_factory=dict)  # These are by the line.


CHANGES_UNKNOWN = Headline("What changed?", "plain", "Not known", ["This report was written later"])


def success(night: NightReport, problems: dict[str, ProblemReport]) -> Headline:
    ready = [problem for problem in problems.values() if problem.standing.champion]
    links = {}
    if night.failures:
        links[f"{count(len(night.failures), 'step')} failed"] = _ALERTS
    links[count(len(night.alerts), "open alert") if night.alerts else "No open alert"] = (
        _ALERTS if night.alerts else ""
    )
    if problems:
        links[f"{len(ready)} of {count(len(problems), 'model')} ready"] = _MODELS
    if guesses := [problem.title for problem in ready if not problem.standing.skill]:
        links[f"No better than a simple guess: {listed(guesses, most=2)}"] = _MODELS
    boards = (problem.standing.leaderboard for problem in problems.values())
    if broken := [entry.model for board in boards for entry in board if entry.failure]:
        links[f"Failed to train: {listed(broken)}"] = _MODELS
    outcomes: dict[str, tuple[Tone, str]] = {
        "ok": ("good", "Yes"),
        "warning": ("warn", "Yes, with warnings"),
        "failed": ("bad", "No, it failed"),
    }
    return Headline("Did the night succeed?", *outcomes[night.status], list(links), links=links)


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


def _gist(verdict: Verdict) -> str:
    """The rest of the reason stands beside its asset, and a sound one needs the least said."""
    first = verdict.reason.split(". ")[0].rstrip(".")
    return first.split(": the wall")[0] if verdict.level == "ok" else first


def corrosion(
    verdicts: dict[str, Verdict], places: Mapping[str, str], wells: Collection[str]
) -> Headline:
    """`verdicts` has the worst first, and `places` each asset's address."""
    question = "Is anything corroding too fast?"
    if not verdicts:
        return Headline(question, "plain", "Nothing to watch", ["The site has no circuit or well"])
    worst = min(verdicts.values(), key=lambda verdict: verdict.rank).level
    tone, _, headline = VERDICTS[worst]
    names = [name for name, verdict in verdicts.items() if verdict.level == worst]
    which = names[0] if len(names) == 1 else f"{len(names)} of {len(verdicts)}"
    assets = list(verdicts)
    named = assets if len(assets) <= _MOST_NAMED + 1 else assets[: _MOST_NAMED - 1]
    links = {f"{n}: {_gist(verdicts[n])}": places[n] for n in named}
    for noun, address in (("circuit", "#all-circuits"), ("well", "fleet.html")):
        rest = [n for n in assets[len(named) :] if (n in wells) == (noun == "well")]
        levels = Counter(VERDICTS[verdicts[name].level][1] for name in rest)
        told = ", ".join(f"{n:,} {w if w.isupper() else w.lower()}" for w, n in levels.items())
        if rest:
            links[f"{count(len(rest), f'more {noun}')}: {told}"] = address
    return Headline(question, tone, headline.format(which), list(links), links=links)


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
            faults = faulty_readings(tally)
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
    recent = finding_groups(night.screenings, night.as_of, recent=True)
    if lately := [group.where for group in recent if group.is_fault and group.newest.start]:
        lines.append(f"Faults in the last {RECENT_DAYS} days: {listed(lately, most=2)}")
    if excluded := [group.where for group in recent if group.newest.flag == "excluded"]:
        lines.append(f"Excluded: {listed(excluded, most=2)}")
    headline = "There is none" if not total and not unchecked else "Not all of it"
    link = ("Review the data", _VALIDATION)
    return Headline(question, tone, "Yes" if tone == "good" else headline, lines, link)


def changes(night: NightReport, problems: dict[str, ProblemReport]) -> Headline:
    new, refitted = [], []
    for problem in problems.values():
        if problem.standing.promoted:
            served = (step for step in problem.history if step.action != "held")
            before = next((s.model for s in served if s.version != problem.standing.version), None)
            if before == problem.standing.champion:
                refitted.append(problem.title)
            else:
                new.append(problem.title)
    stored = [file for file in night.deliveries if file.outcome == "stored"]
    rows = count(sum(file.rows for file in stored), "row")
    opened, closed = (
        [f"{a.subject} ({a.kind})" for a in each] for each in (night.opened, night.resolved)
    )
    corrected = [f"{file.corrects} in {file.source}" for file in night.deliveries if file.corrects]
    happened = [
        (opened, f"{count(len(opened), 'alert')} opened", listed(opened), _ALERTS),
        (closed, f"{count(len(closed), 'alert')} closed", listed(closed), _ALERTS),
        (corrected, "Old data changed", f"{listed(corrected)}; see `export corrections`", ""),
        (new, count(len(new), "new model"), listed(new, most=2), _MODELS),
        (refitted, f"{count(len(refitted), 'model')} retrained", listed(refitted, most=2), _MODELS),
        (stored, count(len(stored), "new file"), rows, _VALIDATION),
    ]
    told = [(what, detail, address) for things, what, detail, address in happened if things]
    question, earlier = "What changed?", ("Earlier nights", "nights.html")
    if not told:
        return Headline(question, "plain", "Nothing", ["No new file, model or alert"], earlier)
    links = {f"{what}: {detail}": address for what, detail, address in told}
    return Headline(
        question, "warn" if opened else "plain", told[0][0], list(links), earlier, links
    )
