"""Opens CSV, spaced text, workbooks and Parquet alike, as cells with their line numbers."""

from itertools import islice
from math import inf
from pathlib import Path

from corrocast.config.source import Source
from corrocast.sources.formats.delimited import delimited_grids
from corrocast.sources.formats.grid import HEAD_LINES, Grid, Unreadable
from corrocast.sources.formats.parquet import parquet_grid
from corrocast.sources.formats.spaced import spaced_grids
from corrocast.sources.formats.workbooks import sheet_grids

# Excel saves text in these. Left to choose among all, the detector misreads a lone µ or °.
EXCEL_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
SAMPLE_BYTES = 1 << 16  # This much text shows its encoding, however large the file is.


def open_grids(path: Path, source: Source) -> list[Grid]:
    with path.open("rb") as file:
        magic = file.read(4)
    if not magic:
        raise Unreadable("the file is empty")
    if magic == b"PAR1":
        return [parquet_grid(path)]
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return sheet_grids(path, source.sheet)
    if magic.startswith(b"\x1f\x8b"):
        raise Unreadable("the file is compressed with gzip; unpack it")
    if not source.encoding and magic[:2].count(0) == 1:
        order = "le" if magic[0] else "be"
        raise Unreadable(
            "the file is no text that can be read; export it again as CSV. Only if every file of "
            f'this source is UTF-16 without its mark, set encoding = "utf-16-{order}"'
        )
    encoding = source.encoding or _encoding(path)
    with path.open(encoding=encoding) as text:
        lines = list(islice(text, HEAD_LINES))
    return delimited_grids(path, encoding, lines) + spaced_grids(path, encoding, lines)


def _encoding(path: Path) -> str:
    """Only text beyond ASCII shows an encoding, and the first of it may lie deep in the file."""
    with path.open("rb") as file:
        while (sample := file.read(SAMPLE_BYTES) + file.readline(SAMPLE_BYTES)).isascii():
            if not sample:
                return "utf-8"
    from charset_normalizer import from_bytes

    if len(sample) % 2 and sample.endswith(b"\n"):  # That is half of a line break in UTF-16.
        sample = sample[:-1]
    # A table is no prose, so how messy it looks says nothing: the strictest that fits is taken.
    fits = from_bytes(sample, cp_isolation=EXCEL_ENCODINGS, threshold=inf)
    names = [name for fit in fits for name in fit.could_be_from_charset]
    best = min(names, key=EXCEL_ENCODINGS.index, default="utf_8")
    return "utf-8-sig" if best == "utf_8" else best
