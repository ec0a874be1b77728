"""Drafts from a database and from an fsspec address."""

import json
import sqlite3
from contextlib import closing

import pytest
from typer.testing import CliRunner

from corrocast.cli.app import app
from corrocast.domain.errors import ConfigurationError, UnreadableFile
from corrocast.sources.drafting.origins import Query
from tests.support.drafts import Drafted, export, moments

BOTH = {"ph": 24, "rate": 24}


@pytest.fixture
def lims(tmp_path, monkeypatch):
    rows = [
        (str(at), point, name, value + n / 50, unit)
        for n, at in enumerate(moments(hours=24))
        for point in ("Tower A", "Tower B")
        for name, value, unit in (("pH", 7, None), ("Corrosion rate", 2, "mpy"))
    ]
    with closing(sqlite3.connect(tmp_path / "lims.db")) as db, db:
        db.execute("create table results (sampled, point, analyte, result, units)")
        db.executemany("insert into results values (?, ?, ?, ?, ?)", rows)
    monkeypatch.setenv("LIMS_URL", f"sqlite:///{tmp_path / 'lims.db'}")


def test_a_table_is_drafted_with_a_query_that_fetches_only_what_is_new(tmp_path, lims):
    drafted = Drafted(tmp_path, Query("LIMS_URL", table="results"))
    assert drafted.counts() == {"tower_a": BOTH, "tower_b": BOTH}
    assert drafted.site.sources["tower_a"].query == "select * from results where sampled >= :since"
    assert "lims.db" not in drafted.text and not (drafted.root / "inbox").exists()


def test_the_command_takes_a_query_beside_a_file(tmp_path, lims):
    query = "select * from results where point = 'Tower B' and analyte = 'pH' and sampled >= :since"
    path = export(tmp_path / "TowerB.csv", **{"ORP (mV)": 400, "Corrosion (mpy)": 2})
    site = ["init", str(tmp_path / "site"), "--json", "--from", str(path)]
    done = CliRunner().invoke(app, [*site, "--database", "LIMS_URL", "--query", query])
    assert json.loads(done.stdout)["problems"] == ["main/sensor", "main/forecast"]
    done = CliRunner().invoke(app, ["check", "--site", str(tmp_path / "site"), "--json"])
    assert json.loads(done.stdout)["circuits"]["main"]["columns"].keys() == {"orp", "ph", "rate"}


def test_a_database_that_cannot_be_asked_leaves_nothing(tmp_path, lims):
    with pytest.raises(UnreadableFile, match="no such table"):
        Drafted(tmp_path, Query("LIMS_URL", table="result"))
    assert not (tmp_path / "site").exists()


def test_an_address_stays_as_it_is_for_one_plant(tmp_path):
    export(tmp_path / "share/a_2026-03-14.csv")
    export(tmp_path / "share/a_2026-03-15.csv", 1, "2026-03-15")
    drafted = Drafted(tmp_path, address := f"file://{tmp_path}/share/*.csv")
    assert drafted.site.sources["plant"].files == address
    assert drafted.counts() == {"main": {"ph": 48, "rate": 48}}


@pytest.mark.parametrize("name", ["CT-{}_2026-03-{}.csv", "tower{}/2026-03-{}.csv"])
def test_an_address_of_two_plants_is_narrowed_and_finds_later_files(tmp_path, name):
    for tower in (1, 2):
        export(tmp_path / "share" / name.format(tower, 14), tower)
    drafted = Drafted(tmp_path, f"file://{tmp_path}/share/**/*.csv")
    export(tmp_path / "share" / name.format(2, 15), 3, "2026-03-15")
    assert list(drafted.counts().values()) == [BOTH, {"ph": 48, "rate": 48}]


def test_an_address_without_files_is_refused(tmp_path):
    with pytest.raises(ConfigurationError, match="No file was found"):
        Drafted(tmp_path, f"file://{tmp_path}/*.csv")
