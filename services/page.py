"""The docs page, drawn from the OpenAPI document. It loads nothing but itself."""

import json
import secrets
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, Template

from corrocast.services.replies import Reply


def _pretty(body: dict[str, Any]) -> str:
    """JSON with a row a line."""

    def value(item: Any) -> str:
        if not isinstance(item, list):
            return json.dumps(item)
        return "[\n" + ",\n".join(f"    {json.dumps(row)}" for row in item) + "\n  ]"

    return "{\n" + ",\n".join(f'  "{key}": {value(body[key])}' for key in body) + "\n}"


@cache
def _template() -> Template:
    pages = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    pages.filters["pretty"] = _pretty
    return pages.from_string(Path(__file__).with_name("page.html").read_text("utf-8"))


def docs_page(document: dict[str, Any]) -> Reply:
    nonce = secrets.token_urlsafe()
    policy = (
        f"default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; "
        "connect-src 'self'; img-src data:; frame-ancestors 'none'"
    )
    return Reply(
        _template().render(document, nonce=nonce).encode(),
        content_type="text/html; charset=utf-8",
        headers=(("content-security-policy", policy),),
    )
