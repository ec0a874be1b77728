"""Screening of a study's rows. An empty factor is no fault: the models fill it."""

from collections import Counter, defaultdict
from collections.abc import Callable
from math import log

import numpy as np
import pandas as pd

from corrocast.config.site import Site
from corrocast.config.strict import suggest
from corrocast.domain.arrays import Ints
from corrocast.domain.history import RATE
from corrocast.domain.specimens import Factors, LabRows, Specimens
from corrocast.records.screening import Finding, Tally
from corrocast.screening.episodes import NOWHERE, where
from corrocast.screening.limits import LARGEST, possible_values
from corrocast.screening.tables import note_column

# A cell that several rules find gets the last.
_RULES = (
    "undeclared_material",
    "outlier",
    "censored",
    "text",
    "no_rate",
    "impossible",
    "mass_gain",
)
# A high replicate may be real local attack, and to drop it would err on the unsafe side.
_KEPT = {"censored", "outlier", "text"}
# Sound replicates often differ by a third, and two of them may agree closely by chance.
_OUTLYING_RATIO, _OUTLYING_SPREADS = 1.5, 5
_FEWEST_REPLICATES = 3  # Of two rows that disagree, either may be the right one.


def _columns(rows: LabRows) -> Factors:
    return {**rows.factors, RATE: rows.rate}


def noted(table: pd.DataFrame, key: str, *, with_value: bool) -> Ints:
    """Gives the rows whose cell was no plain number. A table without notes has none."""
    has_value = table[key].notna().to_numpy()
    if (notes := table.get(note_column(key))) is None:
        return NOWHERE
    return where((notes.fillna("") != "").to_numpy() & (has_value == with_value))


def outliers(table: pd.DataFrame, column: str, conditions: list[str]) -> Ints:
    """Gives the rows that lie far from their replicates, while those agree."""
    rates, found = table[column].to_numpy(float), []
    groups = table.groupby(conditions, dropna=False, sort=False)
    replicates = defaultdict(list)
    for row, group in enumerate(groups.ngroup()):
        if 0 < rates[row] < LARGEST:
            replicates[group].append((log(rates[row]), row))
    for ranks in map(sorted, replicates.values()):
        if len(ranks) < _FEWEST_REPLICATES:
            continue
        for (rate, row), others in ((ranks[0], ranks[1:]), (ranks[-1], ranks[:-1])):
            low, high = others[0][0], others[-1][0]
            apart = max(low - rate, rate - high)
            if apart > max(log(_OUTLYING_RATIO), _OUTLYING_SPREADS * (high - low)):
                found.append(row)
    return np.array(found, np.int64)


def _detail(site: Site, study: str, rows: LabRows, key: str, rule: str, row: int) -> str:
    value, unit = _columns(rows)[key][row], site.studies[study].unit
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
    site: Site, study: str, rows: LabRows, found: dict[tuple[str | None, str], Ints]
) -> tuple[Specimens, dict[str, Tally], list[Finding]]:
    """Gives the rows to train on. `found` holds the rows that GX found, by column and rule."""
    keep = np.ones(len(rows), bool)
    tallies: dict[str, Tally] = {}
    findings: list[Finding] = []
    for key, values in _columns(rows).items():
        flags = {row: rule for rule in _RULES for row in found.get((key, rule), NOWHERE).tolist()}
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
                lines=rows.line[same].tolist(),
            )
            for (rule, file, detail), same in alike.items()
        ]
    return rows.specimens(keep), tallies, findings
