"""A sign is one piece of the evidence behind an alert. An alert gets worse by its signs."""

from dataclasses import dataclass, replace
from datetime import date

# A probe's daily means scatter by a tenth or two, so a rise by half is no noise. Nor is a rate
# that has doubled from the lowest to which it had come down.
CLEARLY_HIGHER, RELAPSE = 1.5, 2.0
FORGOTTEN_NIGHTS = 3  # A sign that is gone for longer has ended, and is news if it returns.


@dataclass(frozen=True)
class Sign:
    name: str  # It reads as the subject of a sentence, such as "the probe".
    size: float = 0  # This is a rate, or something else that is worse in proportion. Zero is none.
    over: bool = False  # It makes the verdict `over` by itself.


@dataclass(frozen=True)
class KnownSign:
    """Holds a sign as it was last seen."""

    sign: Sign
    seen: date
    mark: float  # At this size, the sign is clearly worse than people know it to be.

    def told(self) -> "KnownSign":
        """Gives it once people know its present size, from which a slow climb then adds up."""
        return replace(self, mark=CLEARLY_HIGHER * self.sign.size)


def _worsening(sign: Sign, known: KnownSign | None) -> str:
    if known is None:
        return f"there is new evidence from {sign.name}"
    if sign.over and not known.sign.over:
        return f"{sign.name} now shows it to be over the limit"
    return f"the figure from {sign.name} is clearly worse" if sign.size >= known.mark > 0 else ""


def follow(
    before: list[KnownSign], tonight: tuple[Sign, ...], night: date
) -> tuple[list[KnownSign], str]:
    """Gives the signs to remember, and says how tonight's are worse, if they are.

    A night without any evidence forgets nothing, since it shows no end to anything.
    """
    known = {each.sign.name: each for each in before}
    changes = [_worsening(sign, known.get(sign.name)) for sign in tonight]
    for sign in tonight:
        mark = known[sign.name].mark if sign.name in known else 0
        seen = KnownSign(sign, night, min(mark, RELAPSE * sign.size) if sign.size else mark)
        known[sign.name] = seen if seen.mark else seen.told()
    kept = [k for k in known.values() if not tonight or (night - k.seen).days < FORGOTTEN_NIGHTS]
    return kept, next(filter(None, changes), "")
