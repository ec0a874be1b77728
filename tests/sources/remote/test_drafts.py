"""`init` drafts from a real database and a real object store, and its draft reads them."""

from corrocast.sources.drafting.origins import Query
from tests.support.drafts import Drafted, export, moments, noise
from tests.support.remote import VARIABLE

BOTH = {"ph": 24, "rate": 24}


def test_a_table_with_typed_columns_and_capitals_in_their_names(tmp_path, db):
    columns = '"Read At" timestamp, tower integer, ph double precision, corrosion_mpy numeric'
    rows = [
        (at, tower, ph, rate)
        for tower in (1, 2)
        for at, ph, rate in zip(moments(), noise(6 + tower), noise(tower), strict=True)
    ]
    db.create(columns, rows)
    drafted = Drafted(tmp_path, Query(VARIABLE, table="readings"))
    assert drafted.counts() == {"tower_1": BOTH, "tower_2": BOTH}
    assert drafted.site.sources["tower_2"].query.endswith('where "Read At" >= :since')
    assert db.url not in drafted.text


def test_a_bucket_with_the_exports_of_two_towers(tmp_path, bucket):
    for seed, name in enumerate(("TowerA_2026-03-14.csv", "TowerB_2026-03-14.csv")):
        bucket.upload_file(str(export(tmp_path / name, seed)), f"exports/{name}")
    drafted = Drafted(tmp_path, "s3://plant/exports/*.csv")
    assert drafted.site.sources["tower_b"].files == "s3://plant/exports/TowerB_*.csv"
    assert drafted.counts() == {"tower_a": BOTH, "tower_b": BOTH}
