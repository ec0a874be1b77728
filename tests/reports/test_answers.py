from datetime import date, datetime, timedelta

import numpy as np
import pytest

from corrocast.domain.alerts import Alert
from corrocast.domain.life import LifeQuestion
from corrocast.domain.night import Promotion, Standing
from corrocast.domain.screening import Delivery, Finding, Screening, Tally
from corrocast.integrity.life import assess
from corrocast.reports import answers
from corrocast.reports.attention import matters
from corrocast.reports.circuits import CircuitPanel
from corrocast.reports.contents import Contest, NightReport
from tests.support.nights import LOOP, NIGHT, STUDY, outlook, site_of


def corrosion(seen, site=None, skill=True, **more):
    site = site or site_of()
    standings = {"loop/sensor": Standing(champion="linear", skill=skill, reason="")}
    night = NightReport(NIGHT, "ok", problems=standings, outlooks={"loop": seen}, **more)
    return answers.corrosion(site, night, [CircuitPanel(site, n, night) for n in site.circuits])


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
    ("seen", "headline", "line"),
    [
        (outlook([9, 2]), "No", "2.00 mpy measured, limit 5"),
        (outlook([2], forecast=[4.4]), "No", "limit 5; may reach 5.50"),
        (outlook([2, 6]), "Yes: loop", "6.00 mpy measured, over the limit of 5"),
        (outlook([2, 2], estimated=[2, 7]), "Yes: loop", "7.00 mpy estimated, over"),
        (outlook([2, 2], forecast=[3, 8, 4]), "Yes: loop", "8.00 mpy forecast, over"),
        (outlook([9, np.nan], estimated=[2, 3]), "No", "3.00 mpy estimated"),
        (outlook([2], until=date(2025, 2, 20)), "Cannot say for loop", "no rate since 20 Feb"),
        (outlook([2] + [np.nan] * 9), "Cannot say for loop", "no rate since 20 Feb"),
        (outlook([np.nan]), "Cannot say for loop", "no rate tonight"),
        (None, "Cannot say for loop", "no rate tonight"),
    ],
)
def test_corrosion_is_denied_only_on_a_fresh_rate_under_the_limit(seen, headline, line):
    answer = corrosion(seen)
    assert answer.headline == headline
    assert line in answer.lines[0]


def test_an_estimate_without_skill_cannot_clear_a_circuit_whose_probe_is_dead():
    seen = outlook([2] + [np.nan] * 9, estimated=[2] * 10)
    assert corrosion(seen).headline == "No"
    assert corrosion(seen, skill=False).headline == "Cannot say for loop"


def test_an_open_corrosion_alert_outweighs_a_low_rate():
    alert = Alert("corrosion", "loop", "limit", NIGHT, "Too fast.")
    assert corrosion(outlook([2]), alerts=[alert]).tone == "bad"


def test_a_circuit_without_a_limit_is_not_called_safe():
    site = site_of(circuits={"loop": LOOP | {"metal": None}})
    assert corrosion(outlook([900]), site).headline == "No limit for loop"


@pytest.mark.parametrize(
    ("rate", "installed", "headline"),
    [
        ("0.01 mm/y", date(2024, 1, 1), "No"),
        ("0.01 mm/y", date(2010, 1, 1), "No, but inspect riser"),
        ("1 mm/y", date(2010, 1, 1), "Yes: riser"),
    ],
)
def test_a_well_counts_by_its_conservative_life(rate, installed, headline):
    well = {"wall": "10 mm", "required_wall": "5 mm", "rate": rate, "installed": installed}
    site = site_of(studies={"lab": STUDY}, wells={"riser": well})
    life = assess(LifeQuestion(well="riser"), site, None, None, NIGHT)
    assert corrosion(None, site, lives={"riser": life}).headline == headline
    assert corrosion(None, site).headline == "Cannot say for riser"


def test_data_is_trusted_only_when_all_was_read_and_validated():
    def trust(**night):
        return answers.trust(site_of(), NightReport(NIGHT, "ok", **night))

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
    [([], "1 new champion"), (["linear"], "1 new champion"), (["blend"], "1 champion refitted")],
)
def test_a_refit_is_not_announced_as_a_new_champion(before, headline):
    line = {"problem": "loop/sensor", "action": "promoted", "day": NIGHT, "error": 0.1}
    history = [
        Promotion(version=str(9 - age), model=model, reason="", **line)
        for age, model in enumerate(["blend", *before])
    ]
    standing = Standing(champion="blend", version="9", promoted=True, reason="")
    contest = Contest(site_of().problem("loop/sensor"), standing, history)
    assert answers.changes(NightReport(NIGHT, "ok"), {"loop/sensor": contest}).headline == headline


def test_findings_say_which_sensor_when_how_many_and_what_was_done():
    def stuck(day, line):
        start = datetime(2025, 2, day, 6)
        times = {"start": start, "end": start + timedelta(hours=3), "detail": "it stayed at 7"}
        return Finding(
            sensor="ph", flag="stuck", kept=False, count=4, file="a.csv", line=line, **times
        )

    found = {"loop": screening(findings=[stuck(28, 90), stuck(26, 50), stuck(2, 10)])}
    (recent,), (earlier,) = (matters(found, NIGHT, recent=which) for which in (True, False))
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
    told = matters({"loop": screening(findings=findings)}, NIGHT, recent=True)
    assert [matter.title for matter in told] == ["loop/ph: spike", "loop/ph and probe: stopped"]


def test_a_study_that_loses_many_rows_is_not_trusted():
    night = NightReport(NIGHT, "ok", screenings={"lab": screening(readings=20, set_aside=2)})
    assert answers.trust(site_of(studies={"lab": STUDY}), night).headline == "Not all of it"
