"""Reads a query's rows through SQLAlchemy, read-only and within a time limit."""

import os
import re
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import date, datetime, time
from math import inf
from pathlib import Path
from typing import Any
from urllib.parse import quote, quote_plus

import pyarrow as pa
import pyarrow.parquet as pq
import sqlalchemy as sa
from pydantic import ValidationError
from sqlalchemy.exc import ArgumentError, NoSuchModuleError

from corrocast.config.query import around_since, checked_query
from corrocast.config.source import Source
from corrocast.domain.errors import ConfigurationError, UnreadableFile
from corrocast.sources.cells import as_table, stacked
from corrocast.sources.outages import (
    Outage,
    Overdue,
    awaited,
    in_background,
    missing_driver,
    within,
    without_secrets,
)

PIECE_CELLS = 2_000_000  # A piece of this many cells takes some 100 MB to read and store.
SAMPLE_CELLS = 2_000_000  # This holds months of a plant's readings, and comes in seconds.
_CHUNK_CELLS = 100_000  # Only this many cells are Python objects at one time.
_CANCEL_SECONDS = 5  # A server that is still there takes a cancellation at once.

# A URL that names no driver gets the one that Corrocast or its extra installs.
_DRIVERS = {
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
    "mssql": "mssql+pyodbc",
    "mysql": "mysql+pymysql",
    "mariadb": "mariadb+pymysql",
    "oracle": "oracle+oracledb",
}
_SET_UP = {
    "postgresql": ["SET TRANSACTION READ ONLY", "SET LOCAL statement_timeout = {ms}"],
    "sqlite": ["PRAGMA query_only = ON"],
    "mysql": ["START TRANSACTION READ ONLY"],
    "mariadb": ["START TRANSACTION READ ONLY"],
    "oracle": ["SET TRANSACTION READ ONLY"],
}


def _url(variable: str) -> sa.URL:
    if not (text := os.environ.get(variable, "").strip()):
        raise Outage(f"the environment variable {variable} is not set; it should hold the URL")
    try:
        url = sa.make_url(text)
    except (ArgumentError, ValueError):
        url = None
    # With a bare @ in the password, the rest of it would pass for the host and be shown as such.
    if url is None or (url.host and "@" in f"{url.host}{url.database}"):
        raise Outage(
            f"{variable} does not hold a URL such as postgresql://user:password@host/name. "
            "In a password, write @ as %40"
        )
    url = url.set(drivername=_DRIVERS.get(url.drivername, url.drivername))
    if url.get_backend_name() == "sqlite" and url.database and "uri" not in url.query:
        # SQLite would otherwise create a file that is missing.
        url = url.set(database=Path(url.database).absolute().as_uri())
        url = url.update_query_dict({"uri": "true", "mode": "ro"})
    return url


def _secrets(url: sa.URL) -> list[str]:
    options = [f"{key}={value}" for key, values in url.normalized_query.items() for value in values]
    named = r"(?i)(?:pass\w*|pwd|secret|token|key|uid|user\w*)\s*=\s*(?:\{(.*?)\}(?=;|$)|([^;]+))"
    found = [part for option in options for pair in re.findall(named, option) for part in pair]
    found += [url.password or "", url.username or "", os.environ.get("PGPASSWORD", "")]
    return [form for secret in found for form in (secret, quote(secret, ""), quote_plus(secret))]


class Database:
    def __init__(self, source: Source) -> None:
        self._url, self._seconds = _url(source.database or ""), source.timeout_seconds
        self.kind = self._url.get_backend_name()
        with self._as_outage():
            self._engine = sa.create_engine(self._url, poolclass=sa.NullPool)

    @contextmanager
    def _as_outage(self) -> Iterator[None]:
        """Drivers raise errors of every class, and any of them may quote the URL."""
        try:
            yield
        except Outage:
            raise
        except ImportError as error:
            raise missing_driver(self._url.drivername, error) from None
        except NoSuchModuleError:
            cause = f"SQLAlchemy has no dialect {self._url.drivername!r}; install its package"
            raise Outage(cause) from None
        except Exception as error:
            original = getattr(error, "orig", None) or error
            if "statement timeout" in str(original):
                raise Overdue(self._seconds) from None
            raise Outage(without_secrets(original, _secrets(self._url))) from None

    def quoted(self, name: str) -> str:
        return self._engine.dialect.identifier_preparer.quote(name)

    def select_all(self, table: str) -> str:
        """Gives the query for a whole table, which may be named with its schema."""
        parts = map(self.quoted, table.split("."))
        return f"select * from {'.'.join(parts)}"

    def _statement(self, query: str, since: date | None) -> sa.TextClause:
        parts = [part.replace(":", r"\:") for part in around_since(query)]
        statement = sa.text(" :since ".join(parts))
        value: object = -inf  # In SQLite, this lies before every number and every text.
        if since:  # SQLite compares stamps as text, where a date sorts before that day's stamps.
            value = since.isoformat() if self.kind == "sqlite" else datetime.combine(since, time())
        return statement.bindparams(since=value) if parts[1:] else statement

    def _read(
        self, statement: sa.TextClause, cells: int, opened: Callable[[Any], None]
    ) -> Generator[tuple[pa.Table, bool], None, None]:
        with self._engine.connect() as connection:
            try:
                opened(connection.connection.driver_connection)
                for command in _SET_UP.get(self.kind, ()):
                    connection.exec_driver_sql(command.format(ms=max(int(self._seconds * 1e3), 1)))
                streaming = {"stream_results": True, "max_row_buffer": 1}
                result = connection.execute(statement, execution_options=streaming)
                names, chunks = list(result.keys()), []
                size = max(min(_CHUNK_CELLS, cells) // len(names), 1)
                # Only the first row comes through SQLAlchemy, whose rows cost more than storing.
                cursor, rows = result.cursor, list[Any](result.fetchmany(1))
                while rows:
                    chunks.append(as_table(names, rows))
                    rows = list(cursor.fetchmany(size))
                    if rows and sum(map(len, chunks)) * len(names) >= cells:
                        yield stacked(chunks), True
                        chunks = []
                yield stacked(chunks or [as_table(names, [])]), False
            finally:
                connection.invalidate()  # Nothing is committed, and no unread row is waited for.

    def pieces(
        self, query: str, since: date | None, cells: int, ahead: bool = False
    ) -> Generator[tuple[pa.Table, bool], None, None]:
        """Gives the rows in pieces of about so many cells, each with whether more follow.

        With `ahead`, the server works on the next piece while the caller stores this one.
        """
        drivers: list[Any] = []
        reading, more = self._read(self._statement(query, since), cells, drivers.append), True
        coming = None
        try:
            while more:
                with self._as_outage():
                    piece, more = awaited(coming or in_background(reading.__next__), self._seconds)
                coming = in_background(reading.__next__) if ahead and more else None
                yield piece, more
        except Overdue:
            for driver in drivers:
                for name in ("interrupt", "cancel_safe", "cancel"):  # Each driver has its own.
                    with suppress(Exception):
                        within(_CANCEL_SECONDS, getattr(driver, name))
                        break
            raise
        finally:
            with suppress(Exception):  # A reader that still hangs cannot be closed.
                within(_CANCEL_SECONDS, reading.close)


def write_sample(
    database: str, path: Path, *, query: str | None = None, table: str | None = None
) -> tuple[str, bool]:
    """Writes the first rows of a table or a query as Parquet, for a draft.

    `database` names the variable that holds the URL. Returns the query, and whether it has more
    rows than were written. A database that cannot be asked raises UnreadableFile.
    """
    try:
        query = query and checked_query(query)
        source = Source(database=database, query="select 1")
    except ValidationError:
        raise ConfigurationError(
            "Name the environment variable that holds the database's URL, such as LIMS_URL."
        ) from None
    except ValueError as error:
        raise ConfigurationError(f"The query {error}.") from None
    try:
        server = Database(source)
        query = query or server.select_all(table or "")
        with closing(server.pieces(query, source.history_from, SAMPLE_CELLS)) as pieces:
            piece, more = next(pieces)
    except Outage as error:
        raise UnreadableFile(database, str(error)) from None
    pq.write_table(piece, path)
    return query, more
