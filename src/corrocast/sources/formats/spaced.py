"""Reads text whose columns are parted by spaces, as loggers and printed reports have them."""

import re
from collections import Counter
from functools import partial
from itertools import islice, product
from pathlib import Path

import numpy as np
import pyarrow as pa

from corrocast.sources.formats.delimited import column_of, mend_end, note_widths
from corrocast.sources.formats.grid import RECENT_ROWS, Body, Grid, Row, Strings, Unreadable

_BLOCK_LINES = 50_000  # This bounds the cells that are held as Python's strings.
_LINES_ABOVE = 4  # Units and a rule may stand between the header and the first row.

# Each pattern finds the cells of a line. A cell may hold a space in the ways that are named.
_PHRASES = re.compile(r"\S+(?: \S+)*")
_WORDS = re.compile(r'"[^"]*"|[<>] \S+|\S+')
_WORDS_WITH_UNITS = re.compile(r'"[^"]*"|\S+(?: [(\[][^)\]]*[)\]])?')
_WORDS_WITH_CLOCKS = re.compile(
    rf"(?i)\S+[-/.]\S+[-/.]\d+ +\d\d?:\d\d\S*(?: [ap]m\b)?|{_WORDS.pattern}"
)
_FIGURE = re.compile(r"(?:^|\s)[-+<>]?\d[-\d.,:/TZ]*(?=\s|$)")
_SEPARATED = re.compile(r"[^\d\s],\S|\S,[^\d\s]|,\d+[.,:]|[.:]\d+,|\d, |[;\t|]")


def _cells(pattern: re.Pattern[str], line: str) -> list[str]:
    return [cell.strip('"') for cell in pattern.findall(line)]


def spaced_grids(path: Path, encoding: str, lines: list[str]) -> list[Grid]:
    """Gives a grid if the lines have no other separator, and a header as wide as their rows."""
    filled = [line for line in lines if line.strip()]
    data = [line for line in filled if 2 * len(_FIGURE.findall(line)) >= len(line.split())]
    if not data or 4 * sum(bool(_SEPARATED.search(line)) for line in filled) > len(filled):
        return []
    ways = product((_WORDS_WITH_CLOCKS, _PHRASES, _WORDS), (_PHRASES, _WORDS_WITH_UNITS))
    for of_rows, of_header in ways:
        width = Counter(len(of_rows.findall(line)) for line in data).most_common(1)[0][0]
        first = lines.index(next(line for line in data if len(of_rows.findall(line)) == width))
        above = range(max(first - _LINES_ABOVE, 0), first)
        if width > 1 and any(_is_header(lines[n], of_header, width) for n in above):
            head = [
                Row(n + 1, _cells(of_header if n < first else of_rows, line))
                for n, line in enumerate(lines)
            ]
            return [Grid(head, partial(_body, path, encoding, of_header, of_rows), separator=" ")]
    return []


def _is_header(line: str, pattern: re.Pattern[str], width: int) -> bool:
    cells = pattern.findall(line)
    return (
        len(cells) == width
        and 2 * sum(cell[0].isalpha() or cell[0] == '"' for cell in cells) > width
    )


def _by_position(line: str, spans: list[tuple[int, int]]) -> list[str] | None:
    """Puts each cell under the heading that is plainly nearest, which shows the empty cells."""
    cells = [""] * len(spans)
    for cell in _PHRASES.finditer(line):
        apart = [max(left - cell.end() + 1, cell.start() - right + 1, 0) for left, right in spans]
        nearest, second = sorted(apart)[:2]
        if second <= 2 * nearest or cells[place := apart.index(nearest)]:
            return None
        cells[place] = cell[0]
    return cells


def _split(
    line: str, pattern: re.Pattern[str], spans: list[tuple[int, int]], aligned: bool
) -> list[str]:
    """A row that cannot be placed is made too wide, so that it is refused if it holds readings."""
    if aligned and (placed := _by_position(line, spans)):
        return placed
    for way in (pattern, _PHRASES):
        if len(cells := _cells(way, line)) == len(spans):
            return cells
    cells = _cells(pattern, line)
    return [*cells, *[""] * (len(spans) - len(cells)), "?"] if cells else [""]


def _body(
    path: Path,
    encoding: str,
    of_header: re.Pattern[str],
    of_rows: re.Pattern[str],
    header: Row,
    places: list[int],
) -> Body:
    body = Body(np.empty(0, np.int32), {})
    numbers, chunks = [body.line], {place: list[Strings]() for place in places}
    with path.open(encoding=encoding) as text:
        lines = islice(enumerate(text, start=1), header.line - 1, None)
        spans = [cell.span() for cell in of_header.finditer(next(lines)[1])]
        if len(spans) != len(header.cells) or len(spans) < 2:
            raise Unreadable("the spaces do not show where the header's columns part", header.line)
        while block := list(islice(lines, _BLOCK_LINES)):
            placed = [_by_position(line, spans) for _, line in block[:RECENT_ROWS] if line.strip()]
            aligned = 2 * placed.count(None) < len(placed)
            rows = [Row(number, _split(line, of_rows, spans, aligned)) for number, line in block]
            if not (last := block[-1][1]).endswith("\n"):
                if len(cells := _cells(of_rows, last)) < len(spans):
                    rows[-1] = Row(rows[-1].line, cells or [""])
                mend_end(body, rows, header, unclosed=False, quoted=last.endswith('"'))
            note_widths(body, rows, header)
            numbers.append(np.array([row.line for row in rows], np.int32))
            for place in places:
                chunks[place].append(column_of(rows, place))
    body.line = np.concatenate(numbers)
    body.text = {place: pa.chunked_array(chunks[place], pa.string()) for place in places}
    return body
