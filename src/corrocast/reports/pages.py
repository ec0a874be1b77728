"""Writes templates to files, with the assets that all nights share."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from corrocast import __version__
from corrocast.domain.alerts import Alert
from corrocast.plurals import count
from corrocast.reports import words
from corrocast.reports.tables import ReportTable
from corrocast.storage.digests import checksum
from corrocast.storage.layout import Layout, slug, write_file


def prose(text: object) -> Markup:
    """Sets a message as HTML, with the commands that it has between backticks as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


@cache
def templates() -> Environment:
    made = Environment(
        loader=PackageLoader("corrocast.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "default": str}
    filters = (words.cell, words.day, words.percent, words.listed, words.miss, count, slug, prose)
    made.filters.update({function.__name__: function for function in filters})
    made.globals |= {"version": __version__, "well_page": well_page, "served": False}
    made.globals["details_of"] = details_of
    made.filters["sentence"] = lambda text: prose(words.sentence(text))
    return made


def asset_files() -> dict[str, Path]:
    plotly = find_spec("plotly")  # Importing it would only cost time.
    assert plotly and plotly.origin
    static = Path(__file__).with_name("static")
    return {
        "style": static / "report.css",
        "bar": static / "bar.css",
        "script": static / "report.js",
        "search": static / "search.js",
        "search_style": static / "search.css",
        "served": static / "served.js",
        "plotly": Path(plotly.origin).parent / "package_data" / "plotly.min.js",
    }


def _store(layout: Layout, source: Path) -> str:
    """An asset is named by its content, so that an upgrade leaves earlier nights as they were."""
    content = source.read_bytes()
    name = f"assets/{source.stem}-{checksum(content)[:8]}{source.suffix}"
    if not (layout.reports / name).exists():
        write_file(layout.reports / name, content)
    return name


def well_page(well: str) -> str:
    """Gives its path under reports/. Only the newest is kept, or a fleet would fill the disk."""
    return f"wells/{slug(well)}.html"


def details_of(alert: Alert, places: Mapping[str, str]) -> str:
    """Gives an alert's address in its night. An asset's own place is nearer than its row."""
    linked = alert.link if alert.link.startswith("wells/") else alert.link.partition("/")[2]
    page, _, anchor = linked.partition("#")
    if page not in ("", "index.html") or alert.asset not in places:
        return linked
    own_page, _, own_anchor = places[alert.asset].partition("#")
    return own_page + (f"#{anchor or own_anchor}" if anchor or own_anchor else "")


class Pages:
    """Writes pages whose downloads and sibling pages lie in one folder."""

    def __init__(self, layout: Layout, folder: Path, shared: dict[str, object]) -> None:
        self.layout, self.folder, self.shared = layout, folder, shared
        self.assets = {role: _store(layout, source) for role, source in asset_files().items()}
        self.offered: dict[str, str] = {}  # This has the title of each table, by its file.

    def download(self, table: ReportTable, page: str, taken: Counter[str]) -> str:
        """Writes the table as CSV, under a name that no other table of the night has."""
        stem = "-".join(re.findall("[a-z0-9]+", f"{page} {table.title}".lower()))[:80]
        while True:
            taken[stem] += 1
            name = f"tables/{stem}{f'_{taken[stem]}' if taken[stem] > 1 else ''}.csv"
            if self.offered.setdefault(name, table.title) == table.title:
                write_file(self.folder / name, table.as_csv())
                return name

    def write(
        self, path: Path, template: str, context: dict[str, object], tables_of: str = ""
    ) -> None:
        """Downloads are written as the page asks for them, so they exist before their links."""
        root = "" if path.parent == self.layout.reports else "../"
        folder = "" if path.parent == self.folder else f"{root}{self.folder.name}/"
        taken: Counter[str] = Counter()

        def offer(table: ReportTable) -> str:
            return folder + self.download(table, tables_of or template, taken)

        links = {"root": root, "folder": folder, "assets": self.assets, "offer": offer}
        page = templates().get_template(f"{template}.html")
        write_file(path, page.render(page=template, **links, **self.shared, **context))
