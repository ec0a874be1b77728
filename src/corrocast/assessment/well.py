"""A well's verdict, from its life."""

from corrocast.domain.life import Life
from corrocast.domain.verdict import Verdict
from corrocast.integrity.wording import years_text

SHORT_LIFE_YEARS = 1  # A repair or a workover takes about this long to plan.


def judge_well(life: Life | str) -> Verdict:
    """A text is the message of why the well could not be assessed."""
    if isinstance(life, str):
        return Verdict("unknown", f"Its life could not be worked out: {life}", "Mend the cause.")
    if life.conservative_years is None:
        return Verdict("unknown", "No loss is predicted or measured.", "Survey the wall.")
    reason = f"The conservative life is {years_text(life.conservative_years)}."
    if life.conservative_years < SHORT_LIFE_YEARS:
        return Verdict("over", reason, "Survey the wall now.")
    if life.overdue_since:
        return Verdict("inspect", reason, "Survey the wall.", life.overdue_since)
    return Verdict("ok", reason)
