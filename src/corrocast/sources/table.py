"""Finds the table in a file: the row that holds the declared columns, and what lies below it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corrocast.config.source import Source, folded
from corrocast.config.strict import suggest
from corrocast.domain.arrays import Ints, Mask
from corrocast.domain.errors import UnreadableFile
from corrocast.plurals import listing
from corrocast.sources.formats.grid import (
    Body,
    Grid,
    Lines,
    Row,
    Strings,
    Typed,
    Unreadable,
    as_text,
    is_filled,
)
from corrocast.sources.grids import open_grids

SUMMARY = re.compile(
    r"(?i)\W*(?:(?:grand|hourly|daily|day|weekly|monthly|period|overall|arithmetic|sub)[ -]?)?"
    r"(?:totals?|sum|averages?|avg|mean|median|min(?:imum)?|max(?:imum)?"
    r"|count|st(?:an)?d\w*\.? ?dev\w*|std|variance|percentile"
    r"|mittelwert|summe|promedio|m[eé]dia|moyenne|m[ií]nimo|m[aá]ximo|gemiddelde?)"
    r"(?:\.? (?:values?|readings?|(?:of|for) .*))?\W*"
)
MOST_LISTED = 30  # This many of a column's cells let a person find the one that was meant.
_BY_PLACE = re.compile(r"column ([1-9]\d{0,3})")  # This names stamps that have no heading.


@contextmanager
def file_errors(
    path: Path, name: str, encoding_hint: str = 'in the source, such as encoding = "cp1251"'
) -> Iterator[None]:
    """Whatever keeps the file from being read leaves as one error that names it."""
    try:
        yield
    except Unreadable as error:
        raise UnreadableFile(name, error.cause, error.line) from None
    except UnicodeError as error:
        raise UnreadableFile(
            name,
            f"the file is not {getattr(error, 'encoding', 'such')} text; export it again as CSV. "
            f'Only if every file is written so, name its encoding {encoding_hint} or "shift_jis"',
            _undecodable_line(path, error),
        ) from None
    except (OSError, pa.ArrowException) as error:
        cause = getattr(error, "strerror", None) or f"the file is damaged or half-written ({error})"
        raise UnreadableFile(name, cause.replace(str(path), name)) from None


def _undecodable_line(path: Path, error: UnicodeError) -> int | None:
    if not isinstance(error, UnicodeDecodeError):
        return None
    content = path.read_bytes()  # The error knows only its own block.
    return content.count(b"\n", 0, max(content.find(error.object), 0) + error.start) + 1


def _undivided(name: str) -> str:
    """Makes AI-101, AI_101 and AI 101 alike, but not 1-10 and 11-0."""
    return re.sub(r"(?<=[^\W\d])[-_]|[-_](?=[^\W\d])", "", folded(name))


def matching(spellings: list[str], names: list[str]) -> dict[str, list[int]]:
    """Gives the places of each name among the spellings.

    Case and spaces matter only between two declared names. Hyphens and underscores are overlooked
    only for a name that is not there otherwise.
    """
    places: dict[str, list[int]] = {}
    for plain in (folded, _undivided):
        wanted: dict[str, list[str]] = {}
        for name in (name for name in names if name not in places):
            wanted.setdefault(plain(name), []).append(name)
        taken = {place for found in places.values() for place in found}
        for place, spelling in enumerate(spellings if wanted else ()):
            alike = [] if place in taken else wanted.get(plain(spelling), [])
            for name in [name for name in alike if name == spelling.strip()] or alike:
                places.setdefault(name, []).append(place)
    return places


def distinct(text: Strings | Typed) -> tuple[list[str], Ints]:
    """Gives each different cell once, trimmed and followed by "", and each row's place in them."""
    coded = pc.dictionary_encode(as_text(text) if pa.types.is_null(text.type) else text)
    coded = coded.combine_chunks() if isinstance(coded, pa.ChunkedArray) else coded
    cells = [(cell or "").strip() for cell in as_text(coded.dictionary).to_pylist()]
    return [*cells, ""], coded.indices.cast(pa.int32()).fill_null(len(cells)).to_numpy()


@dataclass
class FileTable:
    grid: Grid
    header: Row
    places: dict[str, int]  # These are the places of the declared columns that it has.
    body: Body
    remarks: list[str]

    def __len__(self) -> int:
        return len(self.body.line)

    def text(self, name: str) -> Strings:
        return self.body.text_at(self.places[name])

    def cells(self, name: str) -> Strings | Typed:
        return self.body.cells_at(self.places[name])

    def typed(self, name: str) -> Typed | None:
        return self.body.typed.get(self.places[name])

    def filled(self) -> Mask:
        """Marks the rows that have any of the declared columns."""
        return np.asarray(np.any([is_filled(self.cells(name)) for name in self.places], axis=0))

    def cell(self, name: str, row: int) -> str:
        return str(as_text(self.cells(name).slice(int(row), 1))[0].as_py() or "").strip()

    def release(self, keep: list[str]) -> None:
        """Frees the text of the other columns, which is the largest thing in memory."""
        self.body = self.body.of_places({self.places[name] for name in keep if name in self.places})
        pa.default_memory_pool().release_unused()

    def part(self, places: dict[str, int]) -> "FileTable":
        """Gives some of the columns, under the names that they are to have."""
        return replace(self, places=places, body=self.body.of_places(set(places.values())))

    def keep_where(self, where: Mapping[str, str | int | tuple[str | int, ...]]) -> None:
        """Keeps the rows with these cells, and any later header, whose order must be checked."""
        headings = {folded(cell) for cell in self.header.cells} - {""}
        for name, given in where.items():
            wanted = [str(cell) for cell in (given if isinstance(given, tuple) else (given,))]
            cells, which = distinct(self.cells(name))
            found = matching([*map(_as_typed, cells)], [*map(_as_typed, wanted)])
            ours = np.isin(np.arange(len(cells)), [p for places in found.values() for p in places])
            headers = self._headers_among(np.array([folded(c) in headings for c in cells])[which])
            present = np.bincount(which[~headers], minlength=len(cells)) > 0
            others = [repr(cells[code]) for code in np.flatnonzero(present & ~ours)]
            if others and not (ours & present).any():
                self.remarks.append(
                    f"No row has {name} = {' or '.join(map(repr, wanted))}, as the key where asks; "
                    f"the column holds {listing(others, MOST_LISTED)}."
                )
            elif others:  # A mistyped cell loses its row, so the other cells are shown.
                self.remarks.append(f"Not declared, so passed over: {name} {listing(others)}.")
            self.body = self.body.of_rows(ours[which] | headers)

    def _headers_among(self, rows: Mask) -> Mask:
        """Another asset may be named like a column, so a header needs a second heading."""
        if not rows.any():
            return rows
        headings, held = {folded(cell) for cell in self.header.cells} - {""}, np.zeros(len(rows))
        for name in self.places:
            cells, which = distinct(self.cells(name).filter(pa.array(rows)))
            held[rows] += np.array([folded(cell) in headings for cell in cells])[which]
        return held > 1

    def repeats_header(self, row: int) -> bool:
        """Finds where exports were joined. A header in another order would swap the sensors."""
        cells = {name: folded(self.cell(name, row)) for name in self.places}
        own = {name: folded(self.header.cells[place]) for name, place in self.places.items()}
        names = set(own.values()) - {""}
        if sum(cell in names for cell in cells.values()) < min(2, len(names) or 1):
            return False
        if cells != own:
            cause = "a second header has other columns or another order; split the file there"
            raise Unreadable(cause, self.body.line[row])
        return True

    def check_widths(self, data: Mask) -> None:
        """A separator too many or too few shifts every cell after it."""
        if not self.body.overlong and not self.body.short:
            return
        lines, width = self.body.line[data], len(self.header.cells)
        for line in np.intersect1d(self.body.overlong, lines)[:1]:
            raise Unreadable(f"the row has more cells than the header's {width}", line)
        if len(short := np.intersect1d(self.body.short, lines)):
            self.remarks.append(
                f"Fewer cells than the header's {width}, so the last columns count as empty: "
                f"{_lines(short)}."
            )

    def pass_over(self, rows: Ints, why: str) -> None:
        if len(rows):
            self.remarks.append(f"Passed over {_lines(self.body.line[rows])}: {why}.")


def _as_typed(cell: str) -> str:
    """Makes 1, 01, 1.0 and true alike, as programs turn one into another, but not 1.1 and 1.10."""
    cell = {"true": "1", "false": "0"}.get(folded(cell), cell)
    return re.sub(r"^0*(\d+)(?:[.,]0+)?$", r"\1", cell.strip())


def _lines(lines: Lines) -> str:
    return f"line{'s' * (len(lines) > 1)} {listing(lines)}"


def looks_cut(cell: str, earlier: list[str], enough: int) -> bool:
    """Says whether a file's unterminated last cell is shorter than the earlier ones ever were.

    Many complete exports end without a line break, so that alone proves nothing.
    """
    if re.fullmatch(r"[-+]?(?:[\d.,]*[.,]|[\d.,]+[eE][-+]?)|[-+]", cell):
        return True
    parts = [re.split(r"[.,](?=\d+(?:[eE].*)?$)", text) for text in (*earlier, cell)]
    parts = [part for part in parts if re.match(r"[-+]?\d", part[0])]
    if len(parts) <= enough or not re.match(r"[-+]?\d", cell):
        return False
    *wholes, whole = (len(part[0].lstrip("+-")) for part in parts)
    *decimals, last = (len(part[1]) if part[1:] else 0 for part in parts)
    return last < min(decimals) or (last == 0 and whole < min(wholes))


def read_table(
    path: Path,
    source: Source,
    required: list[str],
    optional: list[str],
    whole: bool = False,
    fractions: Iterable[str] = (),
) -> FileTable:
    """Reads the required columns and at least one optional one. `whole` adds the undeclared.

    In the columns of `fractions`, a workbook's cell that shows 13% stays 0.13.
    """
    required = [*required, *source.where]
    names = list(dict.fromkeys(required + optional))
    grids = open_grids(path, source)
    found = [best for grid in grids if (best := _best_header(grid, names))]
    if not found:
        raise Unreadable(f"no row holds the declared columns {listing(map(repr, names))}")
    found.sort(key=lambda best: (len(best[2]), len(best[1].cells)), reverse=True)
    grid, header, matches = found[0]
    rivals = [other.sheet for other, _, held in found if len(held) == len(matches)]
    for name in required:
        by_place = _BY_PLACE.fullmatch(name)
        if name not in matches and by_place and int(by_place[1]) <= len(header.cells):
            matches[name] = [int(by_place[1]) - 1]
        if name not in matches:
            raise Unreadable(f"no column is named {name!r}; {_hint(name, header)}", header.line)
    if optional and not matches.keys() & optional:
        cause = f"none of the declared columns is there: {listing(map(repr, optional))}"
        raise Unreadable(f"{cause}; {_hint(optional[0], header)}", header.line)
    remarks = []
    if grid.sheet is not None:
        if len(rivals) > 1:
            cause = f"the sheets {listing(map(repr, rivals))} all hold the declared columns"
            raise Unreadable(f'{cause}; choose one with sheet = "{grid.sheet}"')
        if len(grids) > 1:
            remarks.append(f"Read only the sheet {grid.sheet!r}.")
    places = {name: _only(name, matches[name], header) for name in names if name in matches}
    wanted = set(range(len(header.cells)) if whole and grid.head[1:] else places.values())
    if source.paired:
        wanted = set(range(max(wanted) + 1))
    grid.fractions.update(places[name] for name in fractions if name in places)
    body = grid.body(header, sorted(wanted))
    if body.cut_line:
        remarks.append(f"Passed over line {body.cut_line}: the file ends in the middle of it.")
    table = FileTable(grid, header, places, body, remarks)
    table.keep_where(source.where)
    return table


def _best_header(grid: Grid, names: list[str]) -> tuple[Grid, Row, dict[str, list[int]]] | None:
    best, letters = None, {re.sub("[-_]", "", folded(name)) for name in names}
    for row in grid.head:
        line = re.sub("[-_]", "", folded(" ".join(row.cells)))
        if not any(name in line for name in letters):  # This spares matching each cell of data.
            continue
        matches = matching(row.cells, names)
        if len(matches) > (len(best[2]) if best else 0):
            best = grid, row, matches
            if len(matches) == len(names):
                break
    return best


def _hint(name: str, header: Row) -> str:
    return suggest(name, [cell.strip() for cell in header.cells if cell.strip()])[:300]


def _only(name: str, places: list[int], header: Row) -> int:
    places = [place for place in places if header.cells[place].strip() == name] or places
    if len(places) > 1:
        numbers = " and ".join(str(place + 1) for place in places)
        raise Unreadable(f"columns {numbers} are both named {name!r}; rename one", header.line)
    return places[0]
