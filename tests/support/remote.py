"""Databases and an object store of the tests' own, and sites that read from them."""

import sys
from contextlib import contextmanager
from datetime import datetime, timedelta
from subprocess import DEVNULL

import httpx
import sqlalchemy as sa

from corrocast.runtime.helpers import free_port
from corrocast.sources.corrections import corrections
from tests.support.commands import eventually, started
from tests.support.sources import Lab, Plant

VARIABLE = "TEST_DATABASE_URL"
SINCE = "select * from readings where time >= :since"
START = datetime(2024, 3, 1)


def hours(first, last, value=lambda hour: 7 + hour % 10 / 10):
    return [(START + timedelta(hours=hour), value(hour)) for hour in range(first, last)]


class Server:
    """The owner's own connection to a database, with which a test fills and changes it."""

    def __init__(self, url):
        self.url, self.is_sqlite = url, url.startswith("sqlite")
        driven = url.replace("postgresql:", "postgresql+psycopg:")
        self.engine = sa.create_engine(driven, poolclass=sa.NullPool)

    def do(self, statement, rows=None):
        with self.engine.begin() as connection:
            result = connection.execute(sa.text(statement), rows)
            return result.all() if result.returns_rows else None

    def create(self, columns="time timestamp, ph double precision", rows=(), table="readings"):
        self.do(f"drop table if exists {table}")
        self.do(f"create table {table} ({columns})")
        self.add(rows, table)

    def add(self, rows, table="readings"):
        if rows:
            spell = (lambda c: str(c) if isinstance(c, datetime) else c) if self.is_sqlite else None
            cells = [{f"c{n}": spell(c) if spell else c for n, c in enumerate(row)} for row in rows]
            self.do(f"insert into {table} values ({', '.join(f':{c}' for c in cells[0])})", cells)


def queried_plant(root, query=SINCE, **keys):
    return Plant(root, **{"files": "", "database": VARIABLE, "query": query} | keys)


def queried_lab(root, source=None, **study):
    keys = {"files": "", "database": VARIABLE, "query": "select * from results"}
    return Lab(root, keys | (source or {}), **study)


def replaced(folder, *fields):
    (source,) = folder.site.sources
    found = corrections(folder.site, folder.layout, source)
    return [tuple(getattr(each, name) for name in fields or ("old", "new")) for each in found]


@contextmanager
def object_store():
    """Starts moto's S3 server on loopback, and gives the environment that leads to it."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"

    def answers():
        try:
            return httpx.get(f"{url}/moto-api/")
        except httpx.TransportError:
            return None

    env = {
        "AWS_ENDPOINT_URL": url,
        "AWS_ACCESS_KEY_ID": "dummy-key-id",
        "AWS_SECRET_ACCESS_KEY": "dummy-s3cret-key",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    command = [sys.executable, "-m", "moto.server"]
    quiet = {"stdout": DEVNULL, "stderr": DEVNULL}
    with started("-H", "127.0.0.1", "-p", port, command=command, env=env, **quiet):
        eventually(answers)
        yield env
