"""The reports folder over HTTP, and nothing outside it."""

import mimetypes
import os
from pathlib import Path
from urllib.parse import quote

from corrocast.services.replies import Reply, refusal

PREFIX = "/reports/"


def _read(root: Path, path: str, known_tag: bytes | None) -> Reply | None:
    parts = path.removeprefix(PREFIX.rstrip("/")).split("/")
    if any(part.startswith(".") for part in parts):  # `..`, and files still being written
        return None
    file = root.joinpath(*parts, "" if parts[-1] or len(parts) == 1 else "index.html").resolve()
    if not file.is_relative_to(root):
        return None
    if file.is_dir() and not path.endswith("/"):  # or the page's relative links would miss
        return Reply(b"", 307, "text/plain", (("location", quote(f"{path}/")),))
    if not file.is_file():
        return None
    with file.open("rb") as opened:  # a night may replace the file, but not this open one
        status = os.fstat(opened.fileno())
        tag = f'"{status.st_mtime_ns:x}-{status.st_size:x}"'
        headers = (("etag", tag), ("cache-control", "private, no-cache"))
        kind = mimetypes.guess_type(file.name)[0] or "application/octet-stream"
        kind += "; charset=utf-8" if kind.startswith("text/") else ""
        if known_tag == tag.encode():
            return Reply(b"", 304, kind, headers)
        return Reply(opened.read(), 200, kind, headers)


def report_file(reports: Path, path: str, known_tag: bytes | None = None) -> Reply:
    try:
        reply = _read(reports.resolve(), path, known_tag)
    except (OSError, ValueError, RuntimeError):  # too long a name, a null byte, a loop of links
        reply = None
    return reply or refusal("not_found", "no such report; each `corrocast run` writes one")
