"""A plant's readings from SQLite and PostgreSQL: nothing is lost, and nothing is doubled."""

import random
import shutil
import sys
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from corrocast.config.site import Site
from corrocast.domain.errors import ConfigurationError
from corrocast.flows.repair import repair
from corrocast.sources import database
from corrocast.sources.corrections import refetch, with_corrections
from corrocast.sources.inbox import ingest
from corrocast.sources.overwrite_alerts import overwrite_alerts
from corrocast.sources.stored import load_readings
from corrocast.sources.trial import trial_ingest
from corrocast.sources.withdrawal import withdraw
from corrocast.storage.ledger import edition_of
from tests.support.commands import corrocast
from tests.support.remote import SINCE, START, VARIABLE, hours, queried_plant, replaced
from tests.support.sources import LONG, Plant, csv, notes, places, stamps, values

LONG_TABLE = "time timestamp, tag text, value double precision"
TWO = {"ph": {}, "orp": {}}


def stored(plant, key="ph"):
    readings = plant.load()[key]
    return list(zip(map(datetime.fromisoformat, stamps(readings)), values(readings), strict=True))


def outcomes(deliveries):
    return [delivery.outcome for delivery in deliveries]


@pytest.fixture
def asked(monkeypatch):
    """Lists the value of `:since` in each query that is sent."""
    days, pieces = [], database.Database.pieces

    def noted(self, query, since, cells, **options):
        days.append(since)
        return pieces(self, query, since, cells, **options)

    monkeypatch.setattr(database.Database, "pieces", noted)
    return days


@pytest.mark.parametrize("long", [False, True])
def test_a_file_a_table_and_a_bucket_give_the_same_days(db, bucket, tmp_path, small_pieces, long):
    rng, zone = random.Random(1), ZoneInfo("Europe/Madrid")
    moments = (datetime(2024, 10, 20, tzinfo=UTC) + timedelta(minutes=30 * n) for n in range(600))
    walls = [moment.astimezone(zone).replace(tzinfo=None, fold=0) for moment in moments]
    rows = [(wall, round(rng.gauss(8, 0.1), 3), round(rng.gauss(300, 5), 1)) for wall in walls]
    columns, header, keys = "time timestamp, ph float, orp float", "time,ph,orp", {"sensors": TWO}
    if long:
        rows = [(row[0], tag, row[n]) for n, tag in enumerate(TWO, 1) for row in rows]
        columns, header, keys = LONG_TABLE, "time,tag,value", keys | LONG
    db.create(columns, rows)
    db.do("create index on_time on readings (time)")
    bucket.put_object(Key="exports/a.csv", Body=(text := csv(*rows, header=header)))
    plants = [
        Plant(tmp_path / "file", zone.key, **keys),
        queried_plant(tmp_path / "sql", zone=zone.key, **keys),
        Plant(tmp_path / "s3", zone.key, files="s3://plant/exports/*.csv", **keys),
    ]
    plants[0].put("a.csv", text)
    assert [len(plant.ingest()) > 1 for plant in plants] == [False, True, False]
    for plant in plants[1:]:
        assert len(plant.load()["ph"].time) == 600
        assert plant.history().days == plants[0].history().days
        np.testing.assert_allclose(plant.history().daily, plants[0].history().daily, rtol=1e-12)


@pytest.mark.parametrize("query", [SINCE, "select * from readings"])
def test_late_corrected_and_deleted_rows(db, tmp_path, query):
    rows, plant = hours(0, 720), queried_plant(tmp_path, query)
    db.create(rows=rows[:650] + rows[651:700])
    plant.ingest()
    db.add([rows[650], *rows[700:]])
    db.do(f"update readings set ph = 9 where time = '{rows[660][0]}'")
    db.do(f"delete from readings where time = '{rows[670][0]}'")
    first, second = plant.ingest()
    assert (first.outcome, second.outcome, second.rows) == ("known", "stored", 22)
    assert stored(plant) == [*rows[:660], (rows[660][0], 9), *rows[661:670], *rows[671:]]
    files = [file for file, _ in places(plant.load()["ph"])]
    assert files[649:652] == ["plant/fetch-1", "plant/fetch-2", "plant/fetch-1"]
    assert replaced(plant) == [(7, 9), (7, None)]
    db.do(f"update readings set ph = 7 where time = '{rows[660][0]}'")
    db.add([rows[670]])
    plant.ingest()
    assert stored(plant) == rows


def test_a_quiet_night_asks_for_the_overlap_and_writes_nothing(db, tmp_path, asked):
    plant = queried_plant(tmp_path)
    db.create(rows=hours(0, 720))
    plant.ingest()
    before = plant.revisions(), edition_of(plant.layout.ledger)
    assert outcomes(plant.ingest()) == ["known"]
    assert (plant.revisions(), edition_of(plant.layout.ledger)) == before
    assert asked == [date(1900, 1, 1), date(2024, 3, 22)]


def test_an_outage_longer_than_the_overlap_leaves_no_gap(db, tmp_path):
    plant = queried_plant(tmp_path)
    db.create(rows=hours(0, 48))
    plant.ingest()
    db.add(hours(48, 1000))
    db.do("alter table readings rename to away")
    assert plant.ingest()[-1].outage and stored(plant) == hours(0, 48)
    db.do("alter table away rename to readings")
    assert outcomes(plant.ingest()) == ["known", "stored"] and stored(plant) == hours(0, 1000)


KILLED = """
import os, pathlib, signal, sys
from corrocast.sources import database, intake
from tests.support.remote import queried_plant

database.PIECE_CELLS, commit = 300, intake.Intake.commit

def commit_until_killed(self):
    if self.last_id > 8:
        os.kill(os.getpid(), signal.SIGKILL)
    commit(self)

intake.Intake.commit = commit_until_killed
queried_plant(pathlib.Path(sys.argv[1])).ingest()
"""


def test_a_killed_first_fetch_resumes(db, tmp_path, asked):
    db.create(rows=random.Random(2).sample(rows := hours(0, 2000), 2000))
    corrocast(tmp_path, command=[sys.executable, "-c", KILLED], status=-9)
    plant = queried_plant(tmp_path)
    assert 0 < len(part := stored(plant)) < 2000
    assert plant.ingest()[-1].rows == 2000 - len(part) and asked[0] > date(2024, 3, 15)
    assert stored(plant) == rows and replaced(plant) == []


@pytest.mark.parametrize("seed", range(3))
def test_the_store_follows_any_changes_within_the_overlap(lite, tmp_path, small_pieces, seed):
    rng, truth = random.Random(seed), {}
    plant = queried_plant(tmp_path, sensors=TWO, **LONG)
    for night in range(1, 7):
        for hour in range(max(night * 60 - 150, 0), night * 60):
            for tag in TWO:
                key, edge = (START + timedelta(hours=hour), tag), hour % 60 in (0, 59)
                if (chance := rng.random()) < 0.1 and not edge:
                    truth.pop(key, None)
                elif chance < 0.3 or key not in truth:
                    truth[key] = rng.randrange(3)
        lite.create(LONG_TABLE, [(*key, truth[key]) for key in rng.sample([*truth], len(truth))])
        plant.ingest()
        for tag in TWO:
            assert stored(plant, tag) == sorted((t, v) for (t, of), v in truth.items() if of == tag)


def test_rows_dated_ahead_do_not_blind_later_fetches(db, tmp_path):
    plant, strays = queried_plant(tmp_path), [(datetime(2025, 1, 1), 1), (datetime(2099, 1, 1), 1)]
    db.create(rows=hours(0, 48) + strays)
    plant.ingest()
    db.add(hours(48, 96))
    plant.ingest()
    assert stored(plant) == hours(0, 96) + strays
    db.add(ahead := hours(5000, 5050))
    ingest(plant.site, plant.layout, date(2024, 3, 4))
    db.add(hours(96, 120))
    ingest(plant.site, plant.layout, date(2024, 3, 5))
    assert stored(plant) == hours(0, 120) + ahead + strays


def test_one_tag_that_was_down_for_weeks_is_filled_in(lite, tmp_path):
    plant = queried_plant(tmp_path, sensors=TWO, **LONG)
    orp = [(at, "orp", value) for at, value in hours(0, 1000)]
    lite.create(LONG_TABLE, [(at, "ph", value) for at, value in hours(0, 1000)] + orp[:100])
    plant.ingest()
    lite.add(orp[100:])
    plant.ingest()
    assert stored(plant, "orp") == hours(0, 1000)


def test_a_row_later_than_the_overlap_comes_with_a_longer_one_or_a_refetch(lite, tmp_path):
    rows, plant = hours(0, 1000), queried_plant(tmp_path)
    lite.create(rows=rows[:5] + rows[6:500] + rows[501:])
    plant.ingest()
    lite.add([rows[5], rows[500]])
    assert outcomes(plant.ingest()) == ["known"]
    assert queried_plant(tmp_path, overlap_days=30).ingest()[-1].rows == 1
    refetch(plant.site, plant.layout, "plant", None)
    assert plant.ingest()[-1].rows == 1 and stored(plant) == rows


def test_a_new_tag_or_query_brings_its_history(db, tmp_path):
    db.create(LONG_TABLE, [(at, tag, value) for at, value in hours(0, 800) for tag in TWO])
    queried_plant(tmp_path, f"{SINCE} and tag = 'ph'", **LONG).ingest()
    assert outcomes(queried_plant(tmp_path, **LONG).ingest()) == ["known"]
    plant = queried_plant(tmp_path, sensors=TWO, **LONG)
    assert plant.ingest()[-1].rows == 800
    assert stored(plant, "orp") == stored(plant) == hours(0, 800)


def test_pieces_without_a_declared_tag_are_no_fault_but_a_whole_result_is(
    lite, tmp_path, small_pieces
):
    rows = [(at, "other" if n < 400 else "ph", v) for n, (at, v) in enumerate(hours(0, 500))]
    lite.create(LONG_TABLE, rows)
    plant = queried_plant(tmp_path / "a", **LONG)
    assert set(outcomes(plant.ingest())) == {"stored"} and stored(plant) == hours(400, 500)
    (fault,) = queried_plant(tmp_path / "b", sensors={"orp": {}}, **LONG).ingest()
    assert "none of the declared tags" in fault.cause


def test_a_mended_timezone_moves_the_history_and_doubles_none(lite, tmp_path, small_pieces):
    lite.create(rows=hours(0, 400)[::2])
    queried_plant(tmp_path).ingest()
    plant = queried_plant(tmp_path, timezone="Etc/GMT-3")
    plant.ingest()
    assert stored(plant) == [(at - timedelta(hours=3), value) for at, value in hours(0, 400)[::2]]
    assert overwrite_alerts(plant.site, plant.layout, date(2024, 4, 1)) == []


@pytest.mark.parametrize("query", [SINCE, "select * from readings"])
def test_what_the_database_purges_stays_stored(lite, tmp_path, query):
    plant, stray = queried_plant(tmp_path, query), (datetime(1970, 1, 1), 1)
    lite.create(rows=[stray, *hours(0, 400)])
    plant.ingest()
    lite.create(rows=[stray, *hours(380, 420)])
    plant.ingest()
    assert stored(plant) == [stray, *hours(0, 420)]


def test_since_may_be_held_against_the_time_of_a_change(lite, tmp_path):
    plant = queried_plant(tmp_path, "select * from readings where changed >= :since")
    rows = hours(0, 800)
    lite.create("time timestamp, ph float, changed timestamp", [(*row, row[0]) for row in rows])
    plant.ingest()
    lite.do(f"update readings set ph = 9, changed = '{rows[-1][0]}' where time = '{START}'")
    plant.ingest()
    assert stored(plant) == [(START, 9), *rows[1:]]


def test_postgresql_types(pg, tmp_path):
    aware = [datetime(2024, 10, 27, hour, 30, tzinfo=UTC) for hour in range(4)]
    cells = [(Decimal("7.125"), True), (None, False), (Decimal("NaN"), None), (Decimal(8), True)]
    rows = [(at, *rest, '{"a": 1}') for at, rest in zip(aware, cells, strict=True)]
    pg.create("time timestamptz, ph numeric, pump bool, extra json", [*rows, (None, 1, True, "1")])
    query = "select * from readings where set_config('timezone', 'Europe/Madrid', true) > ''"
    plant = queried_plant(
        tmp_path, query, zone="Asia/Tokyo", sensors={"ph": {}, "pump": {"kind": "running"}}
    )
    assert "Passed over 1 row whose time is NULL." in plant.ingest()[0].remarks
    naive = [at.replace(tzinfo=None) for at in aware]
    assert [row for row in stored(plant) if row[1]] == [(naive[0], 7.125), (naive[3], 8)]
    assert stored(plant, "pump") == [(naive[0], 1), (naive[1], 0), (naive[3], 1)]


def test_a_column_of_mixed_types(lite, tmp_path):
    cells = [7, 7.25, "Bad Input", None, "7.5"]
    lite.create("time, ph", [(f"2024-03-01T0{n}:00:00Z", cell) for n, cell in enumerate(cells)])
    plant = queried_plant(tmp_path)
    plant.ingest()
    assert values(plant.load()["ph"]) == [7, 7.25, None, 7.5]
    assert notes(plant.load()["ph"])[2] == "Bad Input"


@pytest.mark.parametrize(
    ("spell", "query"),
    [
        (lambda at: f"{at:%d/%m/%Y %H:%M}", "select * from readings"),
        (lambda at: f"{at:%Y-%m-%dT%H:%M}", SINCE),
        (
            lambda at: int(at.replace(tzinfo=UTC).timestamp() * 1000),
            "select * from readings where time >= strftime('%s', :since) * 1000",
        ),
    ],
)
def test_sqlite_stamps(lite, tmp_path, small_pieces, spell, query):
    keys = {"time_format": "%d/%m/%Y %H:%M"} if "/" in str(spell(START)) else {}
    rows, plant = hours(0, 1000), queried_plant(tmp_path, query, **keys)
    lite.create("time, ph", [(spell(at), value) for at, value in rows[:900]])
    plant.ingest()
    lite.add([(spell(at), value) for at, value in rows[900:]])
    plant.ingest()
    assert stored(plant) == rows and replaced(plant) == []


def test_text_that_cannot_be_compared_with_since_is_refused(lite, tmp_path):
    lite.create("time, ph", [(f"{at:%d/%m/%Y %H:%M}", value) for at, value in hours(0, 700)])
    assert "cannot be compared with :since" in queried_plant(tmp_path).ingest()[0].cause


def test_a_withdrawn_fetch_stays_out(lite, tmp_path):
    plant = queried_plant(tmp_path)
    lite.create(rows=hours(0, 100))
    plant.ingest()
    lite.do("update readings set ph = ph * 2")
    plant.ingest()
    (alert,) = overwrite_alerts(plant.site, plant.layout, date(2024, 3, 6))
    assert "`corrocast withdraw plant/fetch-2`" in alert.message
    withdraw(plant.layout, "plant/fetch-2")
    lite.add(hours(100, 110))
    plant.ingest()
    assert stored(plant) == hours(0, 110)
    assert withdraw(plant.layout, "plant").rows == 110 and stored(plant) == []
    mended = queried_plant(tmp_path, "select time, ph / 2 as ph from readings where ph > 10")
    mended.ingest()
    assert stored(mended) == hours(0, 100)


def test_a_correction_waits_for_a_night_with_a_page(lite, tmp_path):
    plant = queried_plant(tmp_path)
    lite.create(rows=hours(0, 100))
    plant.ingest()
    lite.do("update readings set ph = 9 where time < '2024-03-01 02'")

    def told(day, reported):
        files = with_corrections(plant.layout, plant.ingest(), date(2024, 3, day), reported)
        return [file.corrects for file in files if file.corrects]

    assert told(5, False) == told(6, True) == told(6, True) == ["2 readings of 2024-03-01"]
    assert told(7, True) == []


def renamed(plant, **keys):
    declared = plant.site.model_dump(exclude_defaults=True)
    declared["sources"] = {"pi": declared["sources"]["plant"] | keys}
    declared["circuits"]["loop"]["sources"] = ["pi"]
    return Site.model_validate(declared)


def test_a_history_follows_its_query_to_a_new_name(lite, tmp_path, asked):
    plant = queried_plant(tmp_path)
    lite.create(rows=hours(0, 400))
    plant.ingest()
    with pytest.raises(ConfigurationError, match="formerly"):
        ingest(renamed(plant, query=f"{SINCE} and ph > 0"), plant.layout)
    plant.site = renamed(plant)
    assert outcomes(plant.ingest()) == ["known"] and stored(plant) == hours(0, 400)
    assert asked[-1].year == 2024


@pytest.mark.parametrize("lost", ["**/2024-03-*.parquet", "**/ledger*.sqlite"])
def test_repair_fetches_what_has_no_copy(lite, tmp_path, lost):
    plant = queried_plant(tmp_path)
    lite.create(rows=hours(0, 2000))
    plant.ingest()
    for path in [*plant.layout.state.glob(lost)]:
        path.unlink()
    repair(plant.site, plant.layout)
    assert "stored" not in outcomes(plant.ingest())
    assert stored(plant) == hours(0, 2000) and replaced(plant) == []


def test_a_check_stores_nothing(lite, tmp_path):
    plant = queried_plant(tmp_path / "site")
    lite.create(rows=hours(0, 50))
    with trial_ingest(plant.site, plant.layout) as (_, deliveries):
        assert deliveries[0].rows == 50
    assert not plant.layout.state.exists()


def test_a_source_moves_from_files_to_a_database_and_keeps_its_history(lite, tmp_path):
    Plant(tmp_path).ingest(a=csv(*hours(0, 100)))
    shutil.rmtree(tmp_path / "inbox")
    lite.create(rows=hours(50, 150))
    plant = queried_plant(tmp_path, database=VARIABLE)
    assert plant.ingest()[-1].rows == 50 and stored(plant) == hours(0, 150)


def test_where_picks_one_assets_rows(db, tmp_path, small_pieces):
    rows = [(*row, "Tower B") for row in hours(0, 400, lambda _: 9)]
    db.create(
        "time timestamp, ph float, point text", rows + [(*r, "Tower A") for r in hours(300, 400)]
    )
    plant = queried_plant(tmp_path / "a", where={"point": "Tower A"})
    assert set(outcomes(plant.ingest())) == {"stored"} and stored(plant) == hours(300, 400)
    (mistyped,) = queried_plant(tmp_path / "b", where={"point": "Tower C"}).ingest()
    assert "'Tower B'" in " ".join(mistyped.remarks)


def test_an_empty_table_is_an_empty_feed_until_it_fills(db, tmp_path):
    plant = queried_plant(tmp_path)
    db.create()
    assert [(file.outcome, file.rows) for file in plant.ingest()] == [("known", 0)]
    db.add(hours(0, 5))
    plant.ingest()
    assert stored(plant) == hours(0, 5)


def test_a_date_and_a_clock_in_two_columns(pg, tmp_path, small_pieces):
    pg.create("day date, clock time, ph real", [(t.date(), t.time(), v) for t, v in hours(0, 400)])
    query = "select * from readings where day >= :since order by ph"
    plant = queried_plant(tmp_path, query, time=["day", "clock"])
    assert len(plant.ingest()) > 1 and stored(plant) == hours(0, 400)


def test_a_trial_leaves_a_withdrawn_fetch_out_too(lite, tmp_path):
    plant = queried_plant(tmp_path)
    lite.create(rows=hours(0, 100))
    plant.ingest()
    lite.do("update readings set ph = ph * 2")
    plant.ingest()
    withdraw(plant.layout, "plant/fetch-2")
    lite.add(hours(100, 110))
    with trial_ingest(plant.site, plant.layout) as (scratch, _):
        tried = load_readings(plant.site, scratch, "loop")["ph"].value.tolist()
    assert tried == [value for _, value in hours(0, 110)] and stored(plant) == hours(0, 100)


@pytest.mark.parametrize("minutes", [5, 60])
@pytest.mark.parametrize("noisy", [False, True])
def test_the_passes_of_autumn_s_hour_do_not_follow_the_order_of_rows(
    lite, tmp_path, minutes, noisy
):
    plant, random = queried_plant(tmp_path, zone="Europe/Madrid"), np.random.default_rng(0)
    first, steps = datetime(2024, 10, 26, 20, tzinfo=UTC), range(600 // minutes)
    moments = [(first + timedelta(minutes=minutes * n)).astimezone(plant.site.zone) for n in steps]
    true = random.uniform(6, 9, len(steps)) if noisy else 7 + np.array(steps) / 128
    rows = [
        (at.replace(tzinfo=None, fold=0), ph) for at, ph in zip(moments, true.tolist(), strict=True)
    ]
    for night in range(4):
        # Noise has no course to go by, so its first fetch has the rows as they were written.
        ordered = (
            rows if noisy and not night else sorted(rows, key=lambda r: (r[0], random.random()))
        )
        if minutes == 60 and night:
            ordered = sorted(rows[:: (-1) ** night], key=lambda row: row[0])
        lite.create(rows=ordered)
        plant.ingest()
        assert plant.load()["ph"].value.tolist() == true.tolist() and not replaced(plant)
