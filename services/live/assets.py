"""The scripts and styles of the live pages, which need no night to have run."""

from functools import cache
from pathlib import Path

from fastapi import APIRouter, Response

from corrocast.reports.pages import asset_files
from corrocast.services.errors import NO_ROUTE, HttpError
from corrocast.storage.digests import checksum

STATIC = Path(__file__).with_name("static")
router = APIRouter(prefix="/static")


@cache
def served_script() -> bytes:
    """Gives what the service sends in place of the reports' empty `served.js`."""
    return b"\n".join((STATIC / name).read_bytes() for name in ("htmx.min.js", "served.js"))


@cache
def _assets() -> dict[str, tuple[str, bytes]]:
    """Gives each role's file name and content. A name holds a checksum, so browsers may keep it."""
    files = asset_files() | {"live_style": STATIC / "live.css", "ask_style": STATIC / "ask.css"}
    files |= {"review": STATIC / "review.js", "review_style": STATIC / "review.css"}
    contents = {role: file.read_bytes() for role, file in files.items()}
    contents["served"] = served_script()
    return {
        role: (f"{checksum(content)[:8]}-{files[role].name}", content)
        for role, content in contents.items()
    }


def asset_links() -> dict[str, str]:
    """Gives each role's address from the reports' folder, as the base template wants it."""
    return {role: f"..{router.prefix}/{name}" for role, (name, _) in _assets().items()}


@router.get("/{name}")
def asset(name: str) -> Response:
    if (content := dict(_assets().values()).get(name)) is None:
        raise HttpError("not_found", NO_ROUTE)
    media = "text/css" if name.endswith(".css") else "text/javascript"
    return Response(content, media_type=media, headers={"cache-control": "max-age=31536000"})
