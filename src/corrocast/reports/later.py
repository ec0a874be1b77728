"""Puts on the morning page a failure, or a worse verdict, of a run between two whole nights."""

from collections.abc import Mapping
from html import escape
from typing import Any

from corrocast.domain.verdict import WORST_FIRST
from corrocast.storage.layout import Layout, write_file

Verdicts = Mapping[str, Mapping[str, Any]]  # These are by asset, as JSON gives them.


def _mark(layout: Layout, mark: str, notices: list[tuple[str, str]]) -> None:
    """Fills a place that morning.html leaves, with notices of a lead and a text each.

    Only the newest page changes, since the night's own copy is its record.
    """
    path, begin, end = layout.reports / "index.html", f"<!-- {mark} -->", f"<!-- /{mark} -->"
    page = path.read_text("utf-8") if path.exists() else ""
    html = "".join(
        f'<p class="notice bad"><span><strong>{escape(lead)}</strong> {escape(text)}</span></p>'
        for lead, text in notices
    )
    marked = f"{page.partition(begin)[0]}{begin}{html}{end}{page.partition(end)[2]}"
    if begin in page and marked != page:
        write_file(path, marked)


def show_later_failures(layout: Layout, failures: list[str]) -> None:
    """The notice stays until the next whole night, since another run may not redo that work."""
    _mark(layout, "failed", [("Since this night, a run has failed.", "; ".join(failures))])


def show_later_verdicts(layout: Layout, on_page: Verdicts, now: Verdicts) -> None:
    def rank(verdicts: Verdicts, asset: str) -> int:
        return WORST_FIRST.index(verdicts[asset]["verdict"] if asset in verdicts else "ok")

    worse = {asset: now[asset] for asset in now if rank(now, asset) < rank(on_page, asset)}
    notices = [
        (f"Since this night, {asset} has become {found['verdict']}.", found["reason"])
        for asset, found in worse.items()
    ]
    _mark(layout, "later", notices)
    if worse:
        from corrocast.reports.latest import worsen_verdicts  # It brings the pages' libraries.

        worsen_verdicts(layout, worse)
