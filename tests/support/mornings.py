"""Whole nights of a site of any size, put together from results without running one."""

from datetime import date, timedelta

import numpy as np

from corrocast.assessment.verdicts import alert_for, judge
from corrocast.domain.verdict import Verdict
from corrocast.integrity.remaining_life import assess
from corrocast.records.life import LifeQuestion
from corrocast.reports.advice import with_advice
from corrocast.reports.contents import NightReport
from tests.support.nights import LOOP, NIGHT, outlook, site_of

LIMIT = 5


def plant(rates, well_rates=(), as_of=NIGHT):
    """Gives a site and its night. A circuit over `LIMIT`, or a well over 0.4 mm/y, is `over`."""
    pipe = {"wall": "10 mm", "required_wall": "6 mm", "mill_tolerance": 0}
    pipe["installed"] = date(as_of.year - 9, 1, 1)
    wells = {f"well {n}": pipe | {"rate": f"{rate} mm/y"} for n, rate in enumerate(well_rates)}
    site = site_of(True, circuits=dict.fromkeys(rates, LOOP), wells=wells)
    random, outlooks, verdicts = np.random.default_rng(0), {}, {}
    for name, rate in rates.items():
        days = (rate * np.exp(0.05 * random.normal(size=120))).round(2).tolist()
        outlooks[name] = outlook([*days[:-1], rate], [rate] * 60, [rate] * 7, as_of)
        reason = f"The probe reads {rate:g} mpy; the limit is {LIMIT}."
        over = Verdict("over", reason, "Check the inhibitor feed.", as_of - timedelta(2))
        verdicts[name] = over if rate > LIMIT else Verdict("ok", reason)
    lives = {well: assess(LifeQuestion(well=well), site, None, None, as_of) for well in wells}
    verdicts |= {well: judge(life) for well, life in lives.items()}
    raised = filter(None, (alert_for(name, found, as_of) for name, found in verdicts.items()))
    alerts = [with_advice(alert, site, as_of) for alert in raised]
    results = {"alerts": alerts, "outlooks": outlooks, "lives": lives, "verdicts": verdicts}
    return site, NightReport(as_of, "warning" if alerts else "ok", **results)


def hundred_assets():
    """The worst circuit and the worst well are each declared last."""
    rates = {f"tower {n}": round(1 + n / 12, 2) for n in range(60)}
    return plant(rates, [round(0.02 + n / 70, 3) for n in range(40)])
