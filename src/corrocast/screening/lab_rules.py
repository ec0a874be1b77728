"""Screening of a study's rows. An empty factor is no fault: the models fill it."""

from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import date
from functools import partial
from math import log
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corrocast.config.site import Site
from corrocast.config.strict import suggest
from corrocast.domain.alerts import Alert
from corrocast.domain.arrays import Ints, Texts
from corrocast.domain.history import RATE
from corrocast.domain.specimens import LabRows, Specimens
from corrocast.records.screening import Delivery, Finding, Tally
from corrocast.screening.episodes import NOWHERE, where
from corrocast.screening.feeds import barren_alerts, unreadable_alerts
from corrocast.screening.limits import LARGEST, Check, outside, possible, possible_values

# A high replicate may be real local attack, and to drop it would err on the unsafe side.
_KEPT = {"censored", "outlier", "text"}
_OUTLYING_RATIO, _OUTLYING_SPREADS = 1.5, 5

Found = dict[str, dict[str, Ints]]  # by key and rule, the rows


def columns(rows: LabRows) -> dict[str, NDArray[Any]]:
    return {**rows.factors, RATE: rows.rate}


def _undeclared(materials: Texts, declared: list[str]) -> Ints:
    known = {None, *declared}
    return where(np.array([name not in known for name in materials], bool))


def _noted(rows: LabRows, key: str, *, with_value: bool) -> Ints:
    if key not in rows.notes:
        return NOWHERE
    return where((rows.notes[key] != "") & (np.isnan(columns(rows)[key]) != with_value))


def _outliers(rows: LabRows) -> Ints:
    """Among three or more rows of the same factors, one far from others that agree."""
    cells = ([None if x != x else x for x in values.tolist()] for values in rows.factors.values())
    replicates = defaultdict(list)
    for row, condition in enumerate(zip(rows.group, *cells, strict=True)):
        if 0 < rows.rate[row] < LARGEST:
            replicates[condition].append(row)
    found = []
    for same in replicates.values():
        if len(same) < 3:
            continue
        ranks = sorted((log(rows.rate[row]), row) for row in same)
        for (rate, row), others in ((ranks[0], ranks[1:]), (ranks[-1], ranks[:-1])):
            low, high = others[0][0], others[-1][0]
            apart = max(low - rate, rate - high)
            if apart > max(log(_OUTLYING_RATIO), _OUTLYING_SPREADS * (high - low)):
                found.append(row)
    return np.array(sorted(found), np.int64)


def checks(site: Site, study: str, rows: LabRows) -> dict[str, list[Check]]:
    """By column. A cell that several rules find gets the last."""

    def within(rule: str, key: str, low: float, high: float) -> Check:
        return Check(rule, partial(outside, columns(rows)[key], low, high), (low, high))

    every: dict[str, list[Check]] = {}
    for key, factor in site.studies[study].factors.items():
        if factor.kind == "material":
            declared = list(site.materials)
            find = partial(_undeclared, rows.factors[key], declared)
            every[key] = [Check("undeclared_material", find, allowed=declared)]
        elif not factor.nature.text:
            every[key] = [
                Check("censored", partial(_noted, rows, key, with_value=True)),
                Check("text", partial(_noted, rows, key, with_value=False)),
                within("impossible", key, *possible(factor)),
            ]
    every[RATE] = [
        Check("outlier", partial(_outliers, rows)),
        Check("censored", partial(_noted, rows, RATE, with_value=True)),
        Check("no_rate", lambda: where(np.isnan(rows.rate))),
        within("impossible", RATE, *possible(site.studies[study].rate)),
        within("mass_gain", RATE, 0, np.inf),
    ]
    return every


def _detail(site: Site, study: str, rows: LabRows, key: str, rule: str, row: int) -> str:
    value, unit = columns(rows)[key][row], site.studies[study].unit
    note = rows.notes[key][row] if key in rows.notes else ""
    variable = site.studies[study].factors.get(key) or site.studies[study].rate
    details: dict[str, Callable[[], str]] = {
        "undeclared_material": lambda: (
            f"the material {value!r} is not declared; {suggest(value, site.materials)}"
        ),
        "censored": lambda: f"given as {note!r}, so the bound stands for the value",
        "text": lambda: f"{note!r} is no number, so the cell counts as empty",
        "no_rate": lambda: f"no rate: {note}" if note else "no rate",
        "impossible": lambda: (
            f"{value:.6g}, where the possible values are {possible_values(variable)}"
        ),
        "mass_gain": lambda: (
            f"a gain in mass ({value:.3g} {unit}), as when scale or product stays on the coupon"
        ),
        "outlier": lambda: f"{value:.4g} {unit} is far from its replicates, which agree",
    }
    return details[rule]()


def conclude(
    site: Site, study: str, rows: LabRows, found: Found
) -> tuple[Specimens, dict[str, Tally], list[Finding]]:
    """The rows to train on, and what was said of the others."""
    keep = np.ones(len(rows), bool)
    tallies: dict[str, Tally] = {}
    findings: list[Finding] = []
    for key, values in columns(rows).items():
        flags = {row: rule for rule, some in found.get(key, {}).items() for row in some.tolist()}
        set_aside = [row for row, rule in flags.items() if rule not in _KEPT]
        keep[set_aside] = False
        counts = Counter(flags.values())
        tallies[key] = Tally(readings=len(values), set_aside=len(set_aside), flags=dict(counts))
        alike = defaultdict(list)
        for row, rule in sorted(flags.items()):
            alike[rule, rows.file[row], _detail(site, study, rows, key, rule, row)].append(row)
        findings += [
            Finding(
                sensor=key,
                flag=rule,
                kept=rule in _KEPT,
                count=len(same),
                file=file,
                line=int(rows.line[same[0]]),
                detail=detail,
            )
            for (rule, file, detail), same in alike.items()
        ]
    return rows.specimens(keep), tallies, findings


def study_alerts(
    site: Site,
    study: str,
    as_of: date,
    deliveries: list[Delivery],
    tallies: dict[str, Tally],
    findings: list[Finding],
) -> list[Alert]:
    """A lab has no rhythm, so it is never stale."""
    sources = site.studies[study].sources
    alerts = unreadable_alerts(sources, as_of, deliveries)
    if not tallies[RATE].readings:
        for source in sources:
            alerts += barren_alerts(site, source, as_of, deliveries)
    undeclared = {f.sensor: f for f in findings if f.flag == "undeclared_material"}
    for key, found in undeclared.items():
        message = (
            f"{found.file}, line {found.line}: {found.detail} (such rows are set aside until "
            "site.toml has a [materials.NAME] for them)"
        )
        alerts.append(Alert("data", f"{study}/{key}", "undeclared_material", as_of, message))
    return alerts
