from datetime import datetime, timedelta

import pytest

from corrocast.domain.alerts import Alert
from corrocast.domain.verdict import Verdict
from corrocast.records.screening import Delivery, Finding, Screening, Tally
from corrocast.records.standing import Promotion, Standing
from corrocast.reports import headlines
from corrocast.reports.attention import finding_groups
from corrocast.reports.circuits import CircuitSection
from corrocast.reports.contents import NightReport, ProblemReport
from tests.support.nights import LOOP, NIGHT, STUDY, outlook, site_of


def screening(readings=1000, set_aside=0, findings=()):
    tallies = {"ph": Tally(readings=readings, set_aside=set_aside, flags={})}
    return Screening(
        subject="loop",
        fingerprint="",
        tallies=tallies,
        findings=findings,
        alerts=[],
        expectations=[],
    )


@pytest.mark.parametrize(
    ("levels", "tone", "headline"),
    [
        (["ok", "ok"], "good", "No"),
        (["ok", "no_limit"], "plain", "No limit for b"),
        (["inspect", "no_limit"], "warn", "No, but inspect a"),
        (["inspect", "unknown"], "warn", "Cannot say for b"),
        (["unknown", "suspect"], "bad", "Possibly: b"),
        (["over", "over"], "bad", "Yes: 2 of 2"),
        (["ok"], "warn", "Cannot say for b"),
    ],
)
def test_the_page_answers_with_the_worst_verdict(levels, tone, headline):
    found = {
        name: Verdict(level, f"It is {level}.") for name, level in zip("ab", levels, strict=False)
    }
    site = site_of(circuits={"a": LOOP, "b": LOOP})
    verdicts = headlines.verdicts_of(site, NightReport(NIGHT, "ok", verdicts=found))
    answer = headlines.corrosion(verdicts, {"a": "#a", "b": "#b"}, [])
    assert (answer.tone, answer.headline) == (tone, headline)


def test_no_kind_band_stands_beside_an_alarm_or_an_extrapolation():
    def tags(seen, level):
        night = NightReport(
            NIGHT, "ok", outlooks={"loop": seen}, verdicts={"loop": Verdict(level, "")}
        )
        site = site_of(circuits={"loop": LOOP | {"limit": 2.5}})
        return [fact.tag for fact in CircuitSection(site, "loop", night).facts[:2]]

    assert tags(outlook([2], [2]), "ok") == ["very good", "very good"]
    assert tags(outlook([2.8], [2]), "over") == ["over the limit", None]
    seen = outlook([2], [2])
    seen.estimates.extrapolated[:] = True
    assert tags(seen, "ok") == ["very good", None]


def test_data_is_trusted_only_when_all_was_read_and_validated():
    def trust(**night):
        return headlines.trust(site_of(), NightReport(NIGHT, "ok", **night))

    sound = {"loop": screening(set_aside=3)}
    unreadable = Delivery(source="log", file="a.csv", outcome="unreadable", cause="no header")
    stale = Alert("data", "loop/ph", "stale", NIGHT, "Nothing since Monday.")
    assert trust(screenings=sound).headline == "Yes"
    assert trust(screenings=sound).lines == ["Set aside as faulty: 0.3% of 1,000 readings"]
    assert trust().lines == ["Not validated: loop"]
    assert trust(screenings={"loop": screening(readings=0)}).headline == "There is none"
    assert trust(screenings=sound, deliveries=[unreadable]).headline == "Not all of it"
    assert trust(screenings=sound, alerts=[stale]).lines[0] == "1 data alert: loop/ph"


@pytest.mark.parametrize(
    ("before", "headline"),
    [([], "1 new model"), (["linear"], "1 new model"), (["blend"], "1 model retrained")],
)
def test_a_refit_is_not_announced_as_a_new_champion(before, headline):
    line = {"problem": "loop/sensor", "action": "promoted", "day": NIGHT, "error": 0.1}
    history = [
        Promotion(version=str(9 - age), model=model, reason="", **line)
        for age, model in enumerate(["blend", *before])
    ]
    standing = Standing(champion="blend", version="9", promoted=True, reason="")
    problem = ProblemReport(site_of().problem("loop/sensor"), standing, history)
    assert (
        headlines.changes(NightReport(NIGHT, "ok"), {"loop/sensor": problem}).headline == headline
    )


def test_findings_say_which_sensor_when_how_many_and_what_was_done():
    def stuck(day, line):
        start = datetime(2025, 2, day, 6)
        times = {"start": start, "end": start + timedelta(hours=3), "detail": "it stayed at 7"}
        return Finding(
            sensor="ph", flag="stuck", kept=False, count=4, file="a.csv", line=line, **times
        )

    found = {"loop": screening(findings=[stuck(28, 90), stuck(26, 50), stuck(2, 10)])}
    (recent,), (earlier,) = (finding_groups(found, NIGHT, recent=which) for which in (True, False))
    assert (recent.title, recent.newest.line) == ("loop/ph: stuck", 90)
    assert recent.text == (
        "8 readings from 26 Feb 2025 06:00 to 28 Feb 2025 09:00, in 2 spells, were set aside: "
        "it stayed at 7."
    )
    assert earlier.text.startswith("4 readings from 2 Feb 2025 06:00 to 09:00 were set aside:")


def test_a_stop_is_told_once_and_after_the_faults():
    when = {"start": datetime(2025, 3, 1, 6), "kept": False, "file": "a", "line": 2, "detail": ""}
    findings = [Finding(sensor=key, flag="stopped", count=80, **when) for key in ("ph", "rate")]
    findings.append(Finding(sensor="ph", flag="spike", count=1, **when))
    told = finding_groups({"loop": screening(findings=findings)}, NIGHT, recent=True)
    assert [group.title for group in told] == ["loop/ph: spike", "loop/ph and probe: stopped"]


def test_a_study_that_loses_many_rows_is_not_trusted():
    night = NightReport(NIGHT, "ok", screenings={"lab": screening(readings=20, set_aside=2)})
    assert headlines.trust(site_of(studies={"lab": STUDY}), night).headline == "Not all of it"
