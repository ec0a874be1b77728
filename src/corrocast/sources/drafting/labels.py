"""Reads which plant a table is of from its file's name, its titles or its cells."""

import re
from dataclasses import dataclass

from corrocast.config.source import folded
from corrocast.sources.drafting.headings import has_role, words
from corrocast.sources.drafting.vocabulary import NO_PLANT, PLANT_WORDS

_COMPASS = "north|south|east|west|nord|sud|norte|sur|primary|secondary"
_OTHER_SYSTEMS = ("chiller", "boiler", "well")  # Chiller 1 is not Tower 1, though CT-1 is.
_MARK = re.compile(
    rf"\b({PLANT_WORDS}) (?:no )?0*(\d{{1,3}}[a-z]?|[a-z]|i{{2,3}})\b|\b({_COMPASS})\b"
)
_DATE = re.compile(
    r"(?<![a-zA-Z\d-])(\d\d[-_.]){1,2}(19|20)?\d\d(?!\d)(?![-_.]\d)|(19|20)\d\d([-_.]?\d\d){0,2}"
)
# In a heading only these words name a plant, since "line 2" or "unit 3" may be a part of one.
IN_HEADING = re.compile(
    r"\b(?:tower|ct|plant|site|system|loop|circuit|chiller|boiler) (?:\d{1,3}|[a-z])\b"
    rf"|\b(?:{_COMPASS}) (?:tower|plant|loop|circuit)\b"
)

# These name a plant only where each has a rate and an instrument of its own.
MAYBE_IN_HEADING = re.compile(rf"\b(?:{PLANT_WORDS}) (?:\d{{1,3}}|[a-z])\b|\b(?:{_COMPASS})\b")


@dataclass(frozen=True)
class Label:
    marks: frozenset[str]  # These are the "a" of Tower A and the "1" of CT-1.
    names: frozenset[str]  # These are other words that may name a plant, such as a town.
    stated: frozenset[tuple[str, str]]  # These are titles such as "Site: Houston".

    @classmethod
    def of(cls, texts: list[str], titles: list[str], cells: list[str]) -> "Label":
        """The cells of a column of plants are names whole, even "A" or "2"."""
        pairs = [re.split(r"\s*[:=]\s*", title, maxsplit=1) for title in titles]
        stated = {
            (folded(pair[0]), folded(pair[1]))
            for pair in pairs
            if pair[1:] and pair[1] and has_role(pair[0], "plant")
        }
        named = [pair[1] for pair in pairs if pair[1:] and has_role(pair[0], "plant")]
        marks = _marks([f"tower {cell}" for cell in cells if len(words(cell).split()) == 1])
        marks |= _marks(cells) or (set() if marks else _marks([*texts, *titles]))
        every = {word for text in cells or [*texts, *named] for word in words(text).split()}
        names = {
            word
            for word in every
            if (len(word) > 2 or not word.isascii())
            and word.isalpha()
            and not re.fullmatch(f"{NO_PLANT}|{PLANT_WORDS}", word)
        }
        return cls(frozenset(marks), frozenset(names), frozenset(stated))

    def differs(self, other: "Label") -> bool:
        if not (self.marks <= other.marks or other.marks <= self.marks):
            return True
        theirs = dict(other.stated)
        return any(key in ("site", "plant") and theirs.get(key, v) != v for key, v in self.stated)

    def matches(self, other: "Label") -> bool:
        if self.marks and other.marks:
            return not self.differs(other)
        return bool(self.names & other.names) and not self.is_unlike(other)

    def is_unlike(self, other: "Label") -> bool:
        """This is weaker than `differs`, since a file's name may say anything."""
        theirs = dict(other.stated)
        restated = any(theirs.get(key, value) != value for key, value in self.stated)
        apart = self.names - other.names and other.names - self.names
        return restated or bool(apart)


def _marks(texts: list[str]) -> set[str]:
    found = (match for text in texts for match in _MARK.finditer(words(_DATE.sub(" ", text))))
    return {m[3] or (f"{m[1]} {m[2]}" if m[1] in _OTHER_SYSTEMS else m[2]) for m in found}


def short_name(texts: list[str]) -> str:
    """Gives "tower a" for TowerA_controller, and "houston" for houston_export_2026."""
    spelled = [words(_DATE.sub(" ", text)) for text in texts]
    for text in spelled:
        if marked := " ".join(match[0] for match in _MARK.finditer(text)):
            return marked
    kept = [word for text in spelled for word in text.split() if not re.fullmatch(NO_PLANT, word)]
    return " ".join(kept) or " ".join(spelled)
