"""Puts on the morning page what a run between two whole nights has found to be worse."""

from collections.abc import Mapping
from html import escape
from typing import Any

from corrocast.domain.verdict import WORST_FIRST
from corrocast.storage.layout import Layout, write_file

# The template morning.html leaves these two marks.
_BEGIN, _END = "<!-- later -->", "<!-- /later -->"
Verdicts = Mapping[str, Mapping[str, Any]]  # These are by asset, as JSON gives them.


def show_later_verdicts(layout: Layout, on_page: Verdicts, now: Verdicts) -> None:
    """Only the newest page changes, since the night's own copy is its record."""
    path = layout.reports / "index.html"
    page = path.read_text("utf-8") if path.exists() else ""
    if _BEGIN not in page:
        return

    def rank(verdicts: Verdicts, asset: str) -> int:
        return WORST_FIRST.index(verdicts[asset]["verdict"] if asset in verdicts else "ok")

    notices = "".join(
        f'<p class="notice bad"><span><strong>Since this night, {escape(asset)} has become '
        f"{found['verdict']}.</strong> {escape(found['reason'])}</span></p>"
        for asset, found in now.items()
        if rank(now, asset) < rank(on_page, asset)
    )
    marked = f"{page.partition(_BEGIN)[0]}{_BEGIN}{notices}{_END}{page.partition(_END)[2]}"
    if marked != page:
        write_file(path, marked)
