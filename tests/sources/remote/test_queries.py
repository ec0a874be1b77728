"""Queries and tables as people write them."""

from datetime import UTC, date, datetime, timedelta

import pytest

from corrocast.config.site import Site
from corrocast.domain.errors import ConfigurationError
from corrocast.sources.corrections import refetch
from corrocast.sources.coupons import read_coupons
from corrocast.sources.lab_fetch import KEPT_VERSIONS
from corrocast.sources.withdrawal import withdraw
from corrocast.storage.ledger import ledger
from tests.support.remote import VARIABLE, hours, queried_lab, queried_plant, replaced
from tests.support.sources import stamps, values

SPELLINGS = {
    "unix": lambda at: int(at.replace(tzinfo=UTC).timestamp()),
    "month first": lambda at: f"{at:%m/%d/%Y %H:%M}",
    "day first": lambda at: f"{at:%d/%m/%Y %H:%M}",
}


@pytest.mark.parametrize("spelled", SPELLINGS.values(), ids=SPELLINGS)
@pytest.mark.parametrize(
    "query",
    [
        "select at as time, ph from readings where at >= :since",
        'select ph, r."at" time from readings r where :SINCE <= r."at"',
        "select at as time, ph from readings where at between :since and '9999'",
    ],
)
def test_sqlite_drops_no_row_unseen(lite, tmp_path, query, spelled):
    lite.create("at, ph", [(spelled(at), ph) for at, ph in hours(0, 600)[::24]])
    assert "cannot be compared with :since" in queried_plant(tmp_path, query).ingest()[0].cause


@pytest.mark.parametrize("per_second", [1, 10**3, 10**6, 10**9])
def test_unix_time_of_any_resolution(lite, tmp_path, per_second):
    lite.create("time, ph", [(SPELLINGS["unix"](at) * per_second, ph) for at, ph in hours(0, 2)])
    query = f"select * from readings where time >= strftime('%s', :since) * {per_second}"
    (plant := queried_plant(tmp_path, query)).ingest()
    assert stamps(plant.load()["ph"]) == ["2024-03-01 00:00", "2024-03-01 01:00"]


def test_a_long_result_whose_day_comes_first_loses_nothing(lite, small_pieces, tmp_path):
    rows = [(at.day, at.month, at.year, at.hour, ph) for at, ph in hours(0, 2400)[::12]]
    lite.create("day, month, year, hour, ph", rows)
    plant = queried_plant(tmp_path, "select * from readings", time=["day", "month", "year", "hour"])
    for _ in range(2):
        plant.ingest()
    assert values(plant.load()["ph"]) == [row[-1] for row in rows] and replaced(plant) == []


@pytest.mark.parametrize("offset", ["+01", "+00"])
@pytest.mark.parametrize("kind", ["time", "text"])
def test_a_date_with_a_zone_keeps_its_day_beside_a_clock(pg, tmp_path, offset, kind):
    query = f"select '2024-03-01 00:00{offset}'::timestamptz d, '06:30'::{kind} t, 7 ph"
    plant = queried_plant(tmp_path, query, time=["d", "t"], zone="Europe/Madrid")
    plant.ingest()
    assert stamps(plant.load()["ph"]) == ["2024-03-01 05:30"]


@pytest.mark.parametrize(
    "query",
    [
        "select date_trunc('day', time - interval '6h') as time, avg(ph) ph {} group by 1",
        "select min(time) as time, avg(ph) ph {} group by date_trunc('day', time + interval '6h')",
        "select date_trunc('week', time) as time, sum(ph) ph {} GROUP BY 1",
        "select time, sum(ph) over (order by time) ph {}",
    ],
)
def test_since_does_not_cut_into_what_a_query_sums_up(pg, tmp_path, query):
    query = query.format("from readings where time >= :since")
    pg.create(rows=hours(0, 700))
    plant = queried_plant(tmp_path / "nightly", query)
    for first in range(700, 800, 25):
        plant.ingest()
        pg.add(hours(first, first + 25))
    pg.do("update readings set ph = 1 where time = '2024-03-12 09:00'")
    refetch(plant.site, plant.layout, "plant", date(2024, 3, 11))
    (whole := queried_plant(tmp_path / "whole", query)).ingest()
    for _ in range(2):
        plant.ingest()
        assert values(plant.load()["ph"]) == values(whole.load()["ph"])


def test_where_takes_a_boolean(db, tmp_path):
    rows = [(*row, ok) for row, ok in zip(hours(0, 2), (False, True), strict=True)]
    db.create("time timestamp, ph float, approved boolean", rows)
    (plant := queried_plant(tmp_path, where={"approved": True})).ingest()
    assert values(plant.load()["ph"]) == [7.1]


def test_coupons_keep_their_days_and_follow_their_results(pg, tmp_path):
    rows = [("C1010", "2024-01-01 00:00+01", "2024-04-01 00:00+02", 2.5)]
    rows += [("C1010", "2024-04-01 00:00+02", None, None)]
    pg.create('alloy text, "in" timestamptz, "out" timestamptz, mpy numeric', rows, "rack")
    coupons = {"sources": ["rack"], "metal": {"column": "alloy"}}
    coupons |= {"rate": {"column": "mpy", "unit": "mpy"}, "period": {"start": "in", "end": "out"}}
    plant = queried_plant(tmp_path, zone="Europe/Madrid")
    site = plant.site.model_dump(exclude_defaults=True)
    site["sources"] = {"rack": {"database": VARIABLE, "query": "select * from rack"}}
    plant.site = Site.model_validate(site | {"circuits": {"loop": {"coupons": coupons}}})

    def rack():
        plant.ingest()
        found = read_coupons(plant.site, plant.layout, "loop").rack.coupons
        return [(coupon.start, coupon.end, coupon.value) for coupon in found]

    first = date(2024, 1, 1), date(2024, 4, 1), 2.5
    assert rack() == [first, (date(2024, 4, 1), None, None)]
    pg.do("""update rack set "out" = '2024-07-01 00:00+02', mpy = 6 where mpy is null""")
    assert rack() == [first, (date(2024, 4, 1), date(2024, 7, 1), 6)]


@pytest.mark.parametrize("study", [{}, {"id": "id"}])
def test_a_table_that_changes_daily_is_not_stored_once_a_day(lite, tmp_path, study):
    lite.create("id, sampled, material, temperature, rate", [], "results")
    lab, days = queried_lab(tmp_path, **study), 2 * KEPT_VERSIONS + 4
    for day in range(1, days + 1):
        lite.add([(day, datetime(2024, 1, 1) + timedelta(day), "N80", day, day)], "results")
        lite.do(f"update results set rate = rate + 0.125 where id = {day - 1}")
        lab.ingest()
    with ledger(lab.layout) as db:
        assert db.execute("select count(*) from lab_sheets").fetchone()[0] == KEPT_VERSIONS
    rates = [day + 0.125 for day in range(1, days)]
    assert lab.rates() == [*rates, days] and replaced(lab) == list(enumerate(rates, start=1))
    with pytest.raises(ConfigurationError, match=r"Version 2 .* kept: 12, 13,"):
        withdraw(lab.layout, "lab/query", from_version=3)
    withdraw(lab.layout, "lab/query", from_version=days - 2)
    assert lab.rates() == [*rates[:-3], days - 3]
    assert replaced(lab) == list(enumerate(rates[:-3], start=1))
