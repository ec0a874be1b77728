"""Finds the files that a source's pattern covers, and tells whether they have changed."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterable
from fnmatch import fnmatchcase
from glob import iglob
from itertools import islice
from pathlib import Path

from corrocast.config.source import Source, fixed_part
from corrocast.domain.errors import UnreadableFile
from corrocast.sources.outages import NOT_THERE, Outage
from corrocast.sources.table import file_errors
from corrocast.storage.layout import Layout, slug

# The site's own files are ignored, as are hidden files, locks and unfinished downloads.
_IGNORED = re.compile(
    r"^(state|reports|site\.toml)(/|$)"
    r"|(^|/)(\.(?!\./)|~\$|(?i:thumbs\.db|desktop\.ini)$)"
    r"|(?i:\.(part|partial|tmp|crdownload|filepart)|~)$"
)


def _spelled(pattern: str, is_folder: bool) -> str:
    if is_folder or pattern.endswith("**"):
        pattern = pattern.rstrip("/") + "/*"
    ending = re.search(r"(?<=\.)[a-zA-Z]+$|$", pattern)
    assert ending
    return pattern[: ending.start()] + "".join(f"[{c.lower()}{c.upper()}]" for c in ending[0])


def _pattern(root: Path, source: Source) -> str:
    pattern = source.files.replace("\\", "/")
    if source.is_elsewhere:  # It may be down, so its spelling must tell a folder from a file.
        return _spelled(pattern, not re.search(r"[*?\[]|\.\w+$", pattern))
    return _spelled(pattern, (root / pattern).is_dir())


def would_find(root: Path, source: Source, name: str) -> bool:
    """Says whether the source's pattern covers a name, whether or not the file is there."""
    pattern, name = os.path.normpath(_pattern(root, source)), os.path.normpath(name)
    same_depth = "**" in pattern or pattern.count("/") == name.count("/")
    return same_depth and fnmatchcase(name, pattern.replace("**/", "*"))


def _copies(layout: Layout, source: Source) -> Path:
    return layout.home("downloads") / slug(source.files)


def delete_unused_copies(layout: Layout, sources: Iterable[Source]) -> None:
    for folder in set(layout.home("downloads").glob("*")) - {_copies(layout, s) for s in sources}:
        shutil.rmtree(folder, ignore_errors=True)


def listing(
    layout: Layout, source: Source, delivered: bool = False
) -> tuple[dict[str, Path], list[UnreadableFile]]:
    """Gives a source's files, and those that could not be copied from elsewhere.

    Raises Outage if the place is out of reach. `delivered` says that it has held files before.
    """
    mount = Path(fixed_part(_pattern(layout.root, source)))
    if not source.is_elsewhere:
        folder = (layout.root / mount).resolve()  # A link in the site may lead to a share.
        if delivered and not folder.exists() and not folder.is_relative_to(layout.root.resolve()):
            raise Outage(NOT_THERE)
        return _in_the_site(layout.root, source), []
    from corrocast.sources.downloads import download

    def ignored(path: str, name: str) -> bool:
        ours = any(map(Path(path).is_relative_to, (layout.state, layout.reports)))
        return ours or bool(_IGNORED.search(f"/{name}"))

    files, faults = download(source, _copies(layout, source), _spelled, ignored)
    emptied = delivered and not files and mount.is_absolute()
    if emptied and not mount.is_mount() and not any(mount.iterdir()):
        raise Outage("its folder is empty, as it is when a share is not mounted")
    return files, faults


def source_files(root: Path, source: Source) -> dict[str, Path]:
    """Gives the files in order, by name. A place that is out of reach raises UnreadableFile."""
    try:
        files, faults = listing(Layout(root), source)
    except Outage as outage:
        raise UnreadableFile(source.files, str(outage)) from None
    if faults:
        raise faults[0]
    return files


def _in_the_site(root: Path, source: Source) -> dict[str, Path]:
    """Gives the files by name relative to the site. `*.csv` also finds `.CSV`."""
    pattern = _pattern(root, source)
    found = {}
    # Path.glob is several times slower, and an inbox may keep years of daily files.
    for match in iglob(pattern, root_dir=root, recursive=True):  # noqa: PTH207
        name = os.fsencode(os.path.normpath(match)).decode(errors="backslashreplace")
        if not _IGNORED.search(name) and (path := root / match).is_file():
            found[name] = path
    return dict(sorted(found.items()))


def signature(path: Path, name: str) -> str:
    """Changes whenever the content may have, even if a copy kept the time of modification."""
    with file_errors(path, name):
        stat = path.stat()
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"


def file_checksum(path: Path, name: str) -> str:
    with file_errors(path, name), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def begins_with(path: Path, name: str, earlier: str, rows: int) -> bool:
    """Says whether a file is an earlier content, of that digest and rows, with lines added."""
    with file_errors(path, name), path.open("rb") as file:
        start = hashlib.sha256(b"".join(islice(file, rows)))
        for line in file:
            # The earlier content may have ended without its line break.
            for part in (text := line.rstrip(b"\r\n"), line[len(text) :]):
                start.update(part)
                if start.hexdigest() == earlier:
                    return True
    return False
