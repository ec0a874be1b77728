"""Tables and lists for the terminal."""

from collections.abc import Iterable, Iterator, Sequence
from textwrap import fill

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from corrocast.cli.common import console

Cell = str | float | None


def show(parts: Iterable[RenderableType]) -> None:
    console().print(Group(*parts))


def table(
    title: str, header: Sequence[str], rows: Sequence[Sequence[Cell]]
) -> Iterator[RenderableType]:
    """Draws a table without its empty columns, and nothing at all if it has no rows."""
    if not rows:
        return
    used = [p for p in range(len(header)) if any(row[p] not in (None, "") for row in rows)]
    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for place in used:
        numbers = any(isinstance(row[place], int | float) for row in rows)
        drawn.add_column(header[place], justify="right" if numbers else "left", overflow="fold")
    for row in rows:
        drawn.add_row(*(_text(row[place]) for place in used))
    yield Text(f"\n{title}", "bold")
    yield drawn


def notes(title: str, sentences: Sequence[str]) -> Iterator[RenderableType]:
    if not sentences:
        return
    yield Text(f"\n{title}", "bold")
    for sentence in sentences:
        yield fill(sentence, console().width, initial_indent="- ", subsequent_indent="  ")


def _text(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:.0f}" if 1e3 <= abs(cell) < 1e9 else f"{cell:.4g}"
    return "" if cell is None else str(cell)
