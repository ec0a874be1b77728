"""A well's verdict, from its life."""

from corrocast.domain.verdict import Verdict
from corrocast.integrity.life_words import years_text
from corrocast.records.life import SHORT_LIFE_YEARS, DepthLife, Life


def judge_well(life: Life) -> Verdict:
    years, figures = life.worst.conservative_years, _figures(life)
    if years is not None and years < SHORT_LIFE_YEARS:
        action = (
            "Survey the wall now. Plan a repair or a replacement, or lower the pressure, and look "
            "for the cause of the loss."
        )
        return Verdict("over", figures, action)
    if life.doubts:
        doubt = max(life.doubts, key=lambda doubt: doubt.alarming)
        reason = f"{doubt.reason} {figures}".strip()
        return Verdict(
            "suspect" if doubt.alarming else "unknown", reason, doubt.action, doubt.since
        )
    for row in life.depths:
        if row.conservative_years is None:
            return Verdict(
                "unknown",
                f"No loss is predicted or measured{_at(life, row)}, so the life is unknown.",
                "Survey the wall, or give the well a rate or its date of installation.",
            )
    if due := life.overdue_since:
        action = "Survey the wall, and add the log or the reading to the well's `surveys`."
        return Verdict("inspect", f"An inspection has been due since {due}. {figures}", action, due)
    return Verdict("ok", f"{figures} The next inspection is due on {life.next_inspection}.")


def _at(life: Life, row: DepthLife) -> str:
    pit = " of the pit" if row.is_pit else ""
    return pit + ("" if row.depth is None else f" at {row.depth:.10g} {life.units.depth}")


def _figures(life: Life) -> str:
    """Gives a sentence on the depth with the shortest conservative life, if any has one."""
    row, units = life.worst, life.units
    if row.conservative_years is None or not row.wall:
        return ""
    rate = f", losing up to {row.rate.high:.3g} {units.rate}" if row.rate else ""
    return (
        f"The conservative life{_at(life, row)} is {years_text(row.conservative_years)}: the wall "
        f"may be down to {row.wall.low:.3g} {units.wall}{rate}, and {life.required_wall:.3g} "
        f"{units.wall} is required."
    )
