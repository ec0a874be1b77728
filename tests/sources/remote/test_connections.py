"""A source is only read, within its time limit, and no credential comes out of it."""

import sys
from contextlib import closing
from datetime import date

import pyarrow.parquet as pq
import pytest
from pydantic import ValidationError

from corrocast.config.source import Source
from corrocast.config.strict import describe
from corrocast.sources import database
from corrocast.sources.outages import Outage
from tests.support.commands import eventually
from tests.support.remote import VARIABLE, hours, queried_plant
from tests.support.sources import Plant


def fault(plant):
    (delivery,) = plant.ingest()
    assert delivery.outage
    return delivery.cause


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "either the key files or the key database"),
        ({"files": "inbox/*", "database": "URL", "query": "select 1"}, "either"),
        ({"files": "inbox/*", "query": "select 1"}, "goes with the key database"),
        ({"database": "URL"}, "needs the key query"),
        ({"database": "postgresql://me:s3cret@db/lims", "query": "select 1"}, "variable"),
        ({"database": "URL", "query": "delete from t"}, "one SELECT"),
        ({"database": "URL", "query": "select 1; select 2"}, "one SELECT"),
        ({"database": "URL", "query": "select * into copy from t"}, "only read"),
        ({"database": "URL", "query": "with a as (delete from t) select 1"}, "only read"),
        ({"files": "sftp://me:s3cret@host/*.csv"}, "no password"),
        ({"files": "zip://*.csv::ftp://me:s3cret/x@host/a.zip"}, "no password"),
        ({"files": "https://host/a.csv?sig=s3cret"}, "no password"),
    ],
)
def test_wrong_keys_are_refused_without_being_repeated(keys, message):
    with pytest.raises(ValidationError, match=message) as refusal:
        Source(**keys)
    assert "s3cret" not in describe(refusal.value)


def test_quotes_comments_and_casts_stay_as_they_are(pg, tmp_path):
    query = """select ' :since; drop 5%' as "update", :since::date as day -- :until; it's
        where :since < now();"""
    database.write_sample(VARIABLE, path := tmp_path / "sample", query=query)
    assert pq.read_table(path).to_pylist() == [
        {"update": " :since; drop 5%", "day": date(1900, 1, 1)}
    ]


def test_a_sample_is_bounded(db, tmp_path, monkeypatch):
    monkeypatch.setattr(database, "SAMPLE_CELLS", 100)
    db.create(rows=hours(0, 500), table='"Tower A"')
    query, more = database.write_sample(VARIABLE, tmp_path / "sample", table="Tower A")
    assert (query, more) == ('select * from "Tower A"', True)
    assert 50 <= len(pq.read_table(tmp_path / "sample")) <= 100


def test_postgresql_refuses_a_query_that_writes(pg, tmp_path):
    pg.do("create sequence if not exists counter")
    query = "select now() as time, nextval('counter') as ph"
    assert "read-only transaction" in fault(queried_plant(tmp_path, query))


def test_sqlite_is_opened_for_reading_and_never_created(lite, tmp_path):
    assert "unable to open" in fault(queried_plant(tmp_path)) and not [*tmp_path.glob("*.db")]
    lite.create(rows=hours(0, 5))
    server = database.Database(Source(database=VARIABLE, query="select 1"))
    pieces = server.pieces("delete from readings returning *", date.min, 10)
    with closing(pieces), pytest.raises(Outage, match="readonly"):
        next(pieces)


def test_a_slow_query_is_ended_on_the_server_too(pg, tmp_path):
    plant = queried_plant(
        tmp_path, "select now() as time, pg_sleep(900) as ph", timeout_seconds=0.5
    )
    assert "no answer within 0.5 s" in fault(plant)
    sleeping = "select 1 from pg_stat_activity where wait_event = 'PgSleep'"
    eventually(lambda: not pg.do(sleeping), 60)


def test_an_endless_query_is_ended(lite, tmp_path):
    lite.create()
    query = "with recursive n(i) as (select 1 union all select i + 1 from n) select max(i) from n"
    assert "no answer within" in fault(queried_plant(tmp_path, query, timeout_seconds=0.2))


def test_a_server_that_never_answers_is_given_up(tmp_path, monkeypatch, silent_port):
    monkeypatch.setenv(VARIABLE, f"postgresql://me:s3cret@127.0.0.1:{silent_port}/plant")
    assert "no answer within" in fault(queried_plant(tmp_path, timeout_seconds=0.2))


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("", "is not set"),
        ("s3cret", "does not hold a URL"),
        ("postgresql://me:a@s3cret@127.0.0.1:{port}/plant", "write @ as %40"),
        ("postgresql://me:s3cret@127.0.0.1:{port}/plant", "refused"),
        ("postgresql://me@127.0.0.1:{port}/plant?password=s3cret&sslmode=s3cret", "sslmode"),
        ("historian://me:s3cret@127.0.0.1:{port}/plant", "no dialect 'historian'"),
        ("mssql://me:s3cret@127.0.0.1:{port}/plant", 'pip install ".[mssql]"'),
        ("mysql://me:s3cret@127.0.0.1:{port}/plant", "pip install pymysql"),
        ("postgresql+pg8000://me:s3cret@127.0.0.1:{port}/plant", "pip install pg8000"),
    ],
)
def test_the_cause_is_named_and_the_password_is_not(
    tmp_path, monkeypatch, closed_port, url, message
):
    for driver in ("pyodbc", "pymysql", "pg8000"):
        monkeypatch.setitem(sys.modules, driver, None)
    monkeypatch.setenv(VARIABLE, url.format(port=closed_port))
    cause = fault(queried_plant(tmp_path))
    assert message in cause and "s3cret" not in cause


def test_a_missing_client_is_named(tmp_path, monkeypatch, closed_port):
    monkeypatch.setitem(sys.modules, "paramiko", None)
    plant = Plant(tmp_path, files=f"sftp://127.0.0.1:{closed_port}/*.csv")
    assert 'pip install ".[sftp]"' in fault(plant)
