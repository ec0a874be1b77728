"""Finds the files that a source's pattern covers, and tells whether they have changed."""

import hashlib
import os
import re
from fnmatch import fnmatchcase
from glob import iglob
from itertools import islice
from pathlib import Path

from corrocast.config.source import Source
from corrocast.sources.table import file_errors

# The site's own files are ignored, as are hidden files, locks and unfinished downloads.
_IGNORED = re.compile(
    r"^(state|reports|site\.toml)(/|$)"
    r"|(^|/)(\.(?!\./)|~\$|(?i:thumbs\.db|desktop\.ini)$)"
    r"|(?i:\.(part|partial|tmp|crdownload|filepart)|~)$"
)


def _pattern(root: Path, source: Source) -> str:
    pattern = source.files.replace("\\", "/")
    if (root / pattern).is_dir() or pattern.endswith("**"):
        pattern += "/*"
    ending = re.search(r"(?<=\.)[a-zA-Z]+$|$", pattern)
    assert ending
    return pattern[: ending.start()] + "".join(f"[{c.lower()}{c.upper()}]" for c in ending[0])


def would_find(root: Path, source: Source, name: str) -> bool:
    """Says whether the source's pattern covers a name, whether or not the file is there."""
    pattern = os.path.normpath(_pattern(root, source))
    same_depth = "**" in pattern or pattern.count("/") == name.count("/")
    return same_depth and fnmatchcase(name, pattern.replace("**/", "*"))


def source_files(root: Path, source: Source) -> dict[str, Path]:
    """Gives the files in order, by name relative to the site. `*.csv` also finds `.CSV`."""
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


def digest(path: Path, name: str) -> str:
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
