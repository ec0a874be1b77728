"""Checks that a source's SQL only reads, and finds its one parameter, `:since`."""

import re

_COMMENT_OR_QUOTED = re.compile(
    r"""--[^\n]*|/\*.*?\*/|'[^']*'|"[^"]*"|`[^`]*`|\[[^\]:]*\]""", re.DOTALL
)
_SINCE = re.compile(r"(?i)(?<![:\w]):since\b")
# SQL Server has no read-only transaction, and needs no semicolon between two statements.
_WRITES = re.compile(
    r"(?i)(?<![.\w])(?:(?:insert|truncate)\b(?!\s*\()"
    r"|(?:update|delete|drop|alter|create|grant|into|exec|execute|commit)\b)"
)


def masked(query: str) -> str:
    """Blanks comments and fills quotes with `_`, so that the SQL's own words keep their places."""
    return _COMMENT_OR_QUOTED.sub(
        lambda found: (" " if found[0][0] in "-/" else "_") * len(found[0]), query
    )


def around_since(query: str) -> list[str]:
    """Splits the query at each `:since`, so a query without one stays in one part."""
    edges = [edge for found in _SINCE.finditer(masked(query)) for edge in found.span()]
    edges = [0, *edges, len(query)]
    return [query[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]


def checked_query(query: str) -> str:
    """Gives the query without its closing semicolon, or raises ValueError."""
    words = masked(query).rstrip("; \t\r\n")
    if ";" in words or not re.match(r"(?i)[\s(]*(select|with)\b", words):
        raise ValueError('must be one SELECT, such as "select * from results where time >= :since"')
    if found := _WRITES.search(words):
        raise ValueError(f"may only read, but holds {found[0]!r}. If that is a name, quote it")
    return query[: len(words)]
