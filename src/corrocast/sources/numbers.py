"""Reads cells as numbers, with either decimal mark, statuses, sentinels and censored values."""

import re
import unicodedata
from dataclasses import dataclass
from math import isfinite, nan

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from corrocast.config.source import Source, folded
from corrocast.config.variable import Variable
from corrocast.domain.arrays import Floats, Ints, Mask
from corrocast.domain.units import written_conversion
from corrocast.sources.formats.grid import Strings, Typed, Unreadable, as_text, is_filled
from corrocast.sources.row_units import convert_rows
from corrocast.sources.table import FileTable, distinct

SENTINELS = (-9999, -32768, -32767, -99999, -999999, -9999.9, -9999.99, -999.25, -6999, -7999)
OVERFLOW = 1e30  # Loggers write the largest float for a failed reading.
# These are sentinels too, but a sensor may read them, so they count only beside a jump.
DOUBTFUL = (-999, -999.9, 6999, 7999, 9999, 99999, 32767, 65535)
NEAR_SENTINEL = 0.02  # Between neighbours within this share of it, such a value is a reading.
STATES = {
    **dict.fromkeys(("true", "on", "yes", "running", "run", "active"), 1.0),
    **dict.fromkeys(("false", "off", "no", "stopped", "stop", "inactive"), 0.0),
}
SUFFIXED = "… "  # This begins the note of a number with text after it, which may be its unit.
NOTE_LENGTH = 120  # A longer cell is no number, and only this much of it is kept.

Codes = NDArray[np.int32]

_OTHER = {".": ",", ",": "."}
_CELL = re.compile(
    r"(?P<bound>[<>]=?|[≤≥])? ?(?P<sign>[-+]?) ?(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?[.,]?)"
    r"(?P<power>[eE][-+]?\d+)? ?(?P<suffix>[^\d\s:/.,+-][^014-9]*)?"
)
_GROUPED = {
    mark: re.compile(rf"(?:\d*|[1-9]\d{{0,2}}(?:[{other}' ]\d{{3}})+)(?:[{mark}]\d*)?")
    for mark, other in _OTHER.items()
}
FIRST_CELLS = 60  # These suggest which decimal mark to try first; every cell is checked later.
LONGEST_NUMBER = 30  # A longer cell is prose, which says nothing of the decimal mark.


class Notes:
    """Numbers the cells' texts as they are met. Number 0 stands for no note."""

    def __init__(self, texts: list[str] | None = None) -> None:
        self.texts = texts or [""]
        self._codes = {text: code for code, text in enumerate(self.texts)}

    def code(self, text: str) -> int:
        text = text[:NOTE_LENGTH]
        if text not in self._codes:
            self._codes[text] = len(self.texts)
            self.texts.append(text)
        return self._codes[text]


@dataclass
class Numbers:
    value: Floats
    note: Codes  # An empty cell is NaN without a note.

    @property
    def filled(self) -> Mask:
        return np.asarray(~np.isnan(self.value) | (self.note != 0))


@dataclass(frozen=True)
class Spelling:
    """Holds one cell's number under each decimal mark that can read it, and its note."""

    by_mark: dict[str, float]
    note: str

    @property
    def proves(self) -> set[str]:
        return set(self.by_mark) if len(self.by_mark) == 1 else set()


def spelling(cell: str) -> Spelling:
    plain = unicodedata.normalize("NFKC", cell).translate({0x2212: "-", 0x2013: "-", 0x2019: "'"})
    plain = plain.removeprefix("=").strip("\"'\u200b\ufeff\x1a ")
    # Accountants write negatives so.
    plain = re.sub(r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2", plain)
    if not plain or len(plain) > NOTE_LENGTH or not (match := _CELL.fullmatch(plain)):
        return Spelling({}, cell if plain else "")
    by_mark = {}
    for mark, other in _OTHER.items():
        if _GROUPED[mark].fullmatch(match["digits"]):
            digits = re.sub(f"[{other}' ]", "", match["digits"]).replace(mark, ".")
            if not (match["power"] and other in match["digits"]):
                by_mark[mark] = float(match["sign"] + digits + (match["power"] or ""))
    if (
        not by_mark
        or not all(map(isfinite, by_mark.values()))
        or (match["bound"] and match["suffix"])
    ):
        return Spelling({}, cell)
    if match["suffix"]:
        return Spelling(by_mark, SUFFIXED + match["suffix"])
    return Spelling(by_mark, plain if match["bound"] else "")


def _proofs(cells: list[str]) -> set[str]:
    spellings = map(spelling, set(cells))
    return {mark for s in spellings if not s.note.startswith(SUFFIXED) for mark in s.proves}


def _matches(text: Strings, pattern: str) -> Mask:
    found = pc.match_substring_regex(text, pattern).fill_null(False)
    return np.asarray(found.to_numpy(zero_copy_only=False))


def _plain(text: Strings, mark: str) -> Floats:
    """Gives the cells that are a bare number with this mark, and NaN for the rest."""
    if mark == ",":
        text = pc.replace_substring(pc.replace_substring(text, ".", "x"), ",", ".")
    parts = [np.empty(0)]
    for chunk in text.chunks if isinstance(text, pa.ChunkedArray) else [text]:
        try:
            values = chunk.cast(pa.float64())
        except pa.ArrowInvalid:
            chunk = pc.ascii_trim_whitespace(chunk)
            bare = pc.match_substring_regex(chunk, r"^-?\d+(\.\d+)?([eE][-+]?\d+)?$")
            values = pc.if_else(bare, chunk, None).cast(pa.float64())
        parts.append(values.to_numpy(zero_copy_only=False))
    return np.concatenate(parts)


def _typed_numbers(typed: Typed | None) -> Floats | None:
    if typed is None:
        return None
    if pa.types.is_decimal(typed.type) or typed.type == pa.float32():
        # Only their digits give the double that was meant: widened, 7.1 would be 7.0999999.
        typed = typed.cast(pa.string())
    elif not (pa.types.is_floating(typed.type) or pa.types.is_integer(typed.type)):
        return None
    return np.array(typed.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))


class _Column:
    """Bare numbers are read at once; only the distinct other cells are looked at one by one."""

    def __init__(self, text: Strings, lines: Codes) -> None:
        self.text, self.lines = text, lines
        proofs = (spelling(cell).proves for cell in text[:FIRST_CELLS].drop_null().to_pylist())
        shown = next(filter(None, proofs), set[str]())
        self.mark = "," if shown == {","} else "."
        self.value = _plain(text, self.mark)
        bare = np.isfinite(self.value)
        filled = is_filled(text)
        self.odd: Ints = np.flatnonzero(filled & ~bare)
        self.cells, self.which = distinct(text.filter(pa.array(filled & ~bare)))
        self.spellings = [spelling(cell) for cell in self.cells]
        self.proofs = shown | {mark for s in self.spellings for mark in s.proves}
        if self.mark not in self.proofs and len(self._proving(bare)):
            self.proofs.add(self.mark)

    def _either_way(self) -> Mask:
        return _matches(self.text, rf"^\s*[-+]?[1-9]\d{{0,2}}[{self.mark}]\d{{3}}\s*$")

    def _proving(self, bare: Mask) -> Ints:
        marked = bare & _matches(self.text, f"[{self.mark}]")
        return np.flatnonzero(marked & ~self._either_way() if marked.any() else marked)

    def _example(self, rows: Ints) -> tuple[str, int]:
        return self.text[int(rows.min())].as_py().strip(), int(self.lines[rows.min()])

    def refuse_other_than(self, mark: str) -> None:
        if (other := _OTHER[mark]) in self.proofs:
            rows = self.odd[np.array([s.proves == {other} for s in self.spellings])[self.which]]
            cell, line = self._example(rows if len(rows) else self._proving(~np.isnan(self.value)))
            raise Unreadable(f'{cell!r} does not agree with the key decimal = "{mark}"', line)

    def read(self, mark: str | None, notes: Notes) -> Numbers:
        either = np.flatnonzero(self._either_way()) if mark != self.mark else self.odd[:0]
        if mark is None:
            unsure = np.array([len(set(s.by_mark.values())) > 1 for s in self.spellings])
            if len(rows := np.concatenate([either, self.odd[unsure[self.which]]])):
                cell, line = self._example(rows)
                raise Unreadable(
                    f"in {cell!r} the mark may stand before decimals or between thousands, and the "
                    'file does not show which. Set decimal = "." or decimal = "," in the source',
                    line,
                )
        self.value[either] = np.round(self.value[either] * 1000)
        values = [
            s.by_mark.get(mark or "", next(iter(s.by_mark.values()), nan)) for s in self.spellings
        ]
        codes = [notes.code(s.note) for s in self.spellings]
        note = np.zeros(len(self.value), np.int32)
        self.value[self.odd] = np.array(values)[self.which]
        note[self.odd] = np.array(codes)[self.which]
        return Numbers(self.value, note)


def read_numbers(
    table: FileTable, names: list[str], source: Source, notes: Notes, rows: Mask
) -> dict[str, Numbers]:
    """Reads those rows of the columns. Each column, or else the whole file, settles the mark."""
    columns, every = {}, bool(rows.all())
    typed: dict[str, tuple[Floats, Mask]] = {}  # These are the numbers, and the other cells.
    for name in names:
        cells, spelled = table.cells(name), rows
        if (exact := _typed_numbers(table.typed(name))) is not None:
            spelled = rows & ~np.isfinite(exact) & is_filled(cells)
            typed[name] = (exact, spelled) if every else (exact[rows], spelled[rows])
        cells = cells if spelled.all() else cells.filter(pa.array(spelled))
        columns[name] = _Column(as_text(cells), table.body.line[spelled])
    shown = {mark for column in columns.values() for mark in column.proofs}
    if not shown and (separator := table.grid.separator):
        below = [row for row in table.grid.head if row.line > table.header.line]
        shown = _proofs([cell for row in below for cell in row.cells if len(cell) < LONGEST_NUMBER])
        quoted_commas = any(
            "," in s for c in columns.values() for s in c.cells if spelling(s).by_mark
        )
        if separator == "," and not quoted_commas:  # Decimal commas would have needed quotes.
            shown = {"."}
    numbers = {}
    for name, column in columns.items():
        if source.decimal:
            column.refuse_other_than(source.decimal)
        marks = {source.decimal} if source.decimal else column.proofs or shown
        found = column.read(next(iter(marks)) if len(marks) == 1 else None, notes)
        if name in typed:
            (exact, spelled), note = typed[name], np.zeros(len(typed[name][0]), np.int32)
            exact[spelled], note[spelled] = found.value, found.note
            found = Numbers(exact, note)
        numbers[name] = found
        # Every sentinel lies beyond these bounds, so the few values there are all that is searched.
        suspect = np.flatnonzero((found.value < -999) | (found.value > OVERFLOW))
        if source.missing:
            suspect = np.union1d(suspect, np.flatnonzero(np.isin(found.value, source.missing)))
        value = found.value[suspect]
        failed = suspect[np.isin(value, SENTINELS + source.missing) | (np.abs(value) > OVERFLOW)]
        _note_values(found, failed, notes)
        found.value[failed] = nan
    return numbers


def _note_values(numbers: Numbers, rows: Ints, notes: Notes) -> None:
    values, which = np.unique(numbers.value[rows], return_inverse=True)
    numbers.note[rows] = np.array([notes.code(f"{v:.10g}") for v in values], np.int32)[which]


def note_doubtful_sentinels(numbers: Numbers, notes: Notes) -> None:
    """Notes them in one sensor's readings. The value stays until `as_declared` settles it."""
    # Every doubtful sentinel lies beyond these bounds, which spares searching the other values.
    large = numbers.value[(numbers.value > 5000) | (numbers.value < -700)]
    for sentinel in np.unique(large[np.isin(large, DOUBTFUL)]):
        rows = np.flatnonzero(np.isfinite(numbers.value))
        value = numbers.value[rows]
        same = value == sentinel
        others = np.pad(value[~same], 1, "edge") if not same.all() else np.zeros(2)
        before = np.cumsum(~same)[same]
        near = np.abs(others / sentinel - 1) < NEAR_SENTINEL
        far = rows[same][~(near[before] & near[before + 1])]
        _note_values(numbers, far[numbers.note[far] == 0], notes)


def as_declared(numbers: Numbers, texts: list[str], variable: Variable) -> None:
    """Settles, in place, the cells whose meaning depends on what the column is declared to be.

    Afterwards a number with a note is a censored value, and nothing else.
    """
    if not numbers.note.any():
        return
    texts = convert_rows(numbers.value, numbers.note, texts, variable)
    rows = np.flatnonzero(numbers.note)
    codes, which = np.unique(numbers.note[rows], return_inverse=True)
    unit = variable.column_unit or "%"
    state, plain, void = np.full(len(codes), nan), *np.zeros((2, len(codes)), bool)
    for place, text in enumerate(texts[code] for code in codes):
        if text.startswith(SUFFIXED):
            plain[place] = written_conversion(text.removeprefix(SUFFIXED), unit) == (1, 0)
        elif variable.nature.state and folded(text) in STATES:
            state[place] = STATES[folded(text)]
        elif variable.saturates_at is not None:
            plain[place] = text == f"{variable.saturates_at:.10g}"
        void[place] = not plain[place] and not text.startswith(("<", ">", "≤", "≥"))
    numbers.value[rows[void[which]]] = state[which][void[which]]
    settled = (plain | np.isfinite(state))[which] & np.isfinite(numbers.value[rows])
    numbers.note[rows[settled]] = 0
