"""What a well's logs show, and why to doubt them."""

from collections.abc import Iterator

import numpy as np

from corrocast.config.well import Well
from corrocast.domain.logs import DEPTH, HIDES_PITS, STRETCH_METRES, AlignedLog, Log
from corrocast.domain.units import convert
from corrocast.records.life import Doubt, Life, LogSummary

PROFILE_POINTS = 250  # A chart shows no more. The worst stretch of each group stands for it.
PROFILE_PITS = 50
TOLD_DEPTHS = 5
ONE_SIDED = 2  # A groove that is too long for a pit is named from so many times the general loss.
TOLD_SHIFT_METRES = 0.5  # A smaller shift is within a log's own step.
_FIND_PITS = (
    "Give the largest bore or the least wall too. If this column is one of those, declare it so in "
    "site.toml."
)


def _summary(each: AlignedLog, life: Life) -> LogSummary:
    log, units = each.log, life.units
    scale = convert(1.0, "mm", units.wall)
    rows = np.vstack([log.stretches, log.pits])
    depths = convert(each.aligned(rows[:, DEPTH]), "m", units.depth).round(3)
    general, loss = (np.round(mm * scale, 5) for mm in log.losses(rows, each.new))
    stretches = len(log.stretches)
    worn = int(general[:stretches].argmax())
    pits = stretches + np.argsort(-loss[stretches:], kind="stable")[:PROFILE_PITS]
    size = -(-stretches // PROFILE_POINTS)
    groups = np.pad(loss[:stretches], (0, -stretches % size), "edge").reshape(-1, size)
    shown = np.concatenate([groups.argmax(axis=1) + size * np.arange(len(groups)), pits])
    shown = shown[np.argsort(depths[shown], kind="stable")]
    assert log.day
    return LogSummary(
        file=log.file,
        date=log.day,
        method=log.method,
        readings=log.readings,
        top=depths.min(),
        bottom=depths.max(),
        shift=convert(each.shift + each.slope * float(rows[:, DEPTH].mean()), "m", units.depth),
        noise=log.noise * scale,
        collars=len(log.collars),
        general_loss=general[worn],
        general_depth=depths[worn],
        pit_loss=loss[pits[0]] if len(pits) else None,
        pit_depth=depths[pits[0]] if len(pits) else None,
        profile=np.column_stack([depths, general, loss])[shown].tolist(),
    )


def _finding(log: LogSummary, life: Life) -> str:
    wall, depth = life.units.wall, life.units.depth
    general = (
        f"The worst general loss is {log.general_loss:.3g} {wall}, at "
        f"{log.general_depth:.10g} {depth}."
    )
    at, around, loss = max(log.profile, key=lambda point: point[2])
    if loss > max(log.pit_loss or 0, ONE_SIDED * abs(around), log.general_loss):
        general += f" Wear on one side has taken {loss:.3g} {wall} at {at:.10g} {depth}."
    if log.pit_loss is None:
        return f"No pit stands out in the log of {log.date}. {general}"
    return (
        f"The deepest pit in the log of {log.date} is at {log.pit_depth:.10g} {depth}, where "
        f"{log.pit_loss:.3g} {wall} is lost. {general}"
    )


def _warnings(each: AlignedLog, log: LogSummary, life: Life) -> Iterator[str]:
    yield from (f"{log.file}: {remark}" for remark in each.log.remarks)
    if log.collars:
        yield (
            f"{log.file}: {log.collars:,} evenly spaced features are taken for collars, and a pit "
            "in one counts only if it reads worse than the rest. If the pipe has no collars, set "
            "collars = false."
        )
    if not each.matched:
        yield (
            f"{log.file} shares no collar or pit with the latest log, so their depths may "
            "disagree by some metres."
        )
    if abs(convert(log.shift, life.units.depth, "m")) >= TOLD_SHIFT_METRES:
        yield f"{log.file} is moved by {log.shift:+.1f} {life.units.depth} to match the latest log."


def _covers(other: Log, log: Log) -> bool:
    """Says whether another log would have shown the pits along the whole of this one."""
    (top, bottom), ends = (each.stretches[[0, -1], DEPTH] for each in (other, log))
    reach = 2 * STRETCH_METRES
    return not other.doubts and bool(top - reach <= ends[0] and ends[1] <= bottom + reach)


def _worn_collars(each: AlignedLog, life: Life) -> Iterator[Doubt]:
    """Collars are in doubt if, taken as wear, they would bring the next inspection forward."""
    log, units = each.log, life.units
    if not log.worst_collar or log.sound_collars or each.steady_collars:
        return
    assert log.day
    loss = convert(float(log.losses(np.array(log.worst_collar), each.new)[1]), "mm", units.wall)
    spare = (life.initial_wall if log.method == "bore" else life.nominal_wall) - loss
    spare -= life.required_wall
    if life.installed and not each.collar_growth:
        lasts = spare * (log.day - life.installed).days
        if lasts >= loss * 2 * (life.next_inspection - log.day).days and spare > 0:
            return
    grown = ", and have grown since an earlier log" * bool(each.collar_growth)
    yield Doubt(
        reason=f"{log.file}: {len(log.collars):,} evenly spaced features may be collars or wear at "
        f"the connections{grown}. As wear, the worst has taken {loss:.3g} {units.wall}.",
        action="Look at the connections in the log. If they were made so, set collars = true under "
        "the log in site.toml, and if they are worn, collars = false. A later log also settles it.",
        alarming=bool(each.collar_growth),
    )


def _doubts(well: Well, logs: list[AlignedLog], life: Life) -> Iterator[Doubt]:
    for reason in well.unused:
        action = "Check the file, its units and the well's sizes."
        yield Doubt(reason=reason, action=_FIND_PITS if reason.endswith(HIDES_PITS) else action)
    latest = [each for each in logs if each.log.day == logs[-1].log.day]
    for log in (each.log for each in latest):
        action = "Log the well again, or give each size of its string a name and a log of its own."
        for doubt in log.doubts:
            if doubt != log.only_means:
                yield Doubt(reason=f"{log.file}: {doubt}", action=action)
            elif not any(_covers(other.log, log) for other in latest):
                yield Doubt(reason=f"{log.file}: {doubt}", action=_FIND_PITS)
    # A later log that does not see the collars says nothing of their wear.
    for each in {each.log.method: each for each in logs if each.log.recess}.values():
        yield from _worn_collars(each, life)
    for log in (each.log for each in well.logs if each.log.undated):
        yield Doubt(
            reason=f"{log.file} counts as of its arrival on {log.day}, which may understate the "
            f"rate: {log.undated}.",
            action="Put the log's date in the file's name, as in GR-01_2026-06-01.csv.",
        )


def with_logs(life: Life, well: Well) -> Life:
    if not (well.logs or well.unused):
        return life
    logs = [each for each in well.logs if each.log.day and each.log.day <= life.as_of]
    summaries, doubts = [_summary(each, life) for each in logs], list(_doubts(well, logs, life))
    latest = [log for log in summaries if log.date == summaries[-1].date]
    warnings = [
        text for pair in zip(logs, summaries, strict=True) for text in _warnings(*pair, life)
    ]
    assumptions = [
        f"A reading of {log.file} scatters by {log.noise:.2g} {life.units.wall}. What does not "
        "stand out from that is no pit, but the conservative wall takes the worst reading."
        for log in latest
    ]
    if logs and well.conditions:
        assumptions.append("Conditions are interpolated between their depths, and hold beyond.")
    if logs and (missed := [row.depth for row in life.depths if not row.surveys]):
        at = ", ".join(f"{depth:.10g}" for depth in missed[:TOLD_DEPTHS])
        more = ", and more" * (len(missed) > TOLD_DEPTHS)
        warnings.append(f"No log covers {at} {life.units.depth}{more}, so no survey counts there.")
    added = {
        "logs": summaries,
        "doubts": [*life.doubts, *doubts],
        "findings": [*(_finding(log, life) for log in latest), *life.findings],
        "warnings": [*(doubt.reason for doubt in doubts), *warnings, *life.warnings],
        "assumptions": [*life.assumptions, *assumptions],
    }
    return life.model_copy(update=added)
