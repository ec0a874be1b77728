"""What was flagged in a circuit, in plain words and in numbers that a page can draw."""

from collections import Counter, defaultdict
from datetime import date
from zoneinfo import ZoneInfo

import numpy as np

from corrocast.config.circuit import Circuit
from corrocast.domain.history import History
from corrocast.domain.readings import Flag
from corrocast.records.memo import Episode, Months, Spell
from corrocast.records.screening import Finding, SensorProfile, Tally
from corrocast.screening.clock import local
from corrocast.screening.episodes import where
from corrocast.screening.limits import possible_values
from corrocast.screening.months import SPELL_BREAK, of_sensor
from corrocast.screening.rules import FIRST_STAMP, ruled_periods

_MOST_MARKS = 300  # per sensor and flag
_BINS = 30


def _spells(months: Months, key: str) -> list[Spell]:
    """With those that run on across the end of a month joined."""
    joined: list[Spell] = []
    newest: dict[int, int] = {}
    for month in of_sensor(months, key).values():
        for spell in month.spells:
            if spell.flag in newest and spell.start - joined[newest[spell.flag]].end <= SPELL_BREAK:
                first = joined[newest[spell.flag]]
                seen = [x for x in (first.low, first.high, spell.low, spell.high) if x is not None]
                joined[newest[spell.flag]] = first._replace(
                    end=spell.end,
                    readings=first.readings + spell.readings,
                    low=min(seen, default=None),
                    high=max(seen, default=None),
                )
            else:
                newest[spell.flag] = len(joined)
                joined.append(spell)
    return joined


def unit_story(step: Episode) -> str:
    return f"stepped as if its unit had changed from {step.units[0]} to {step.units[1]}"


def _detail(
    circuit: Circuit, zone: ZoneInfo, key: str, spell: Spell, episodes: list[Episode]
) -> str:
    variable = circuit.variables[key]
    ends = dict.fromkeys(f"{x:.6g}" for x in (spell.low, spell.high) if x is not None)
    read = f"read {' to '.join(ends) or 'no finite number'}"
    within = {e.cause: e for e in episodes if e.start <= spell.end and spell.start < e.end}
    match Flag(spell.flag):
        case Flag.SATURATED:
            return f"{read}, the top of its scale, so the true value is at least that"
        case Flag.CENSORED:
            return f"given as {spell.note!r}, so the bound stands for the value"
        case Flag.GAP:
            return "the readings resume after a silence longer than a reading holds"
        case Flag.STATUS:
            return f"the file says {spell.note!r} in place of a value" if spell.note else "no value"
        case Flag.IMPOSSIBLE if spell.start < FIRST_STAMP:
            return "stamped before 1990, as by a clock that was never set"
        case Flag.NEGATIVE | Flag.IMPOSSIBLE:
            return f"{read}, where the possible values are {possible_values(variable)}"
        case Flag.STUCK:
            return f"{read} again and again, where it usually moves"
        case Flag.DEAD:
            return f"{read}, far under anything that it had read in weeks, as a dead probe does"
        case Flag.SPIKE if "erratic" in within:
            return f"{read}, jumping about far more than this probe ever did: it may have failed"
        case Flag.SPIKE:
            return f"{read}, far from the readings on both sides"
        case Flag.FUTURE:
            return "stamped later than the day its file arrived"
        case Flag.STOPPED:
            return "the circuit was stopped"
        case Flag.CLEANING:
            return f"{read} while recovering from a recorded cleaning"
        case Flag.UNIT_CHANGE:
            return f"{read} after it {unit_story(within['unit'])}"
        case _:
            excluded = ruled_periods(circuit.exclude, zone, key).items()
            reasons = [
                why for (start, end), why in excluded if start <= spell.end and spell.start < end
            ]
            return f"excluded in site.toml: {'; '.join(dict.fromkeys(reasons))}"


def findings(
    circuit: Circuit, zone: ZoneInfo, months: Months, episodes: dict[str, list[Episode]]
) -> list[Finding]:
    spells = [(spell, key) for key in circuit.variables for spell in _spells(months, key)]
    return [
        Finding(
            sensor=key,
            flag=Flag(spell.flag).name.lower(),
            kept=Flag(spell.flag).kept,
            count=spell.readings,
            start=local(spell.start, zone),
            end=local(spell.end, zone),
            file=spell.file,
            line=spell.line,
            detail=_detail(circuit, zone, key, spell, episodes.get(key, [])),
        )
        for spell, key in sorted(spells, key=lambda found: -found[0].end)
    ]


def tally(months: Months, key: str) -> Tally:
    flags: Counter[str] = Counter()
    readings = kept = 0
    for month in of_sensor(months, key).values():
        readings, kept = readings + sum(month.readings), kept + sum(month.kept)
        for spell in month.spells:
            flags[Flag(spell.flag).name.lower()] += spell.readings
    return Tally(readings=readings, set_aside=readings - kept, flags=dict(flags))


def _good_shares(months: Months, key: str, history: History) -> list[float | None]:
    counts = np.zeros((2, len(history)))
    for name, month in of_sensor(months, key).items():
        first = (date.fromisoformat(f"{name}-01") - history.first_day).days
        start, stop = max(first, 0), min(first + len(month.kept), len(history))
        if start < stop:
            inside = slice(start - first, stop - first)
            counts[:, start:stop] = month.kept[inside], month.readings[inside]
    kept, readings = counts
    shares: list[float | None] = (kept / np.maximum(readings, 1)).round(4).tolist()
    for day in where(readings == 0).tolist():
        shares[day] = None
    return shares


def profile(zone: ZoneInfo, months: Months, history: History, key: str) -> SensorProfile:
    """Over the days of the history, so that a stray stamp does not stretch a plot."""
    by_flag = defaultdict(list)
    for month in of_sensor(months, key).values():
        for mark in month.marks:
            by_flag[mark[2]].append(mark)
    sample = (
        mark for marks in by_flag.values() for mark in marks[:: -(-len(marks) // _MOST_MARKS)]
    )
    dated = (
        (local(at, zone), value, flag) for at, value, flag in sorted(sample, key=lambda m: m[0])
    )
    marks = [mark for mark in dated if history.first_day <= mark[0].date() <= history.last_day]
    hourly = history.hourly[:, :, history.keys.index(key)]
    # Single precision, or means that differ only by rounding would leave no room for the bins.
    values = hourly[np.isfinite(hourly)].astype(np.float32).astype(float)
    if len(values):
        room = 0 if values.min() < values.max() else max(abs(values[0]) / 100, 0.01)
        counts, edges = np.histogram(values, _BINS, (values.min() - room, values.max() + room))
    return SensorProfile(
        first_day=history.first_day,
        good_share=_good_shares(months, key, history),
        flagged_time=[mark[0] for mark in marks],
        flagged_value=[mark[1] for mark in marks],
        flagged_as=[Flag(mark[2]).name.lower() for mark in marks],
        histogram_edges=edges.tolist() if len(values) else [],
        histogram_counts=counts.tolist() if len(values) else [],
    )
