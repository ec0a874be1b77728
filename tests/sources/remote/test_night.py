"""Whole nights on a site whose sources are PostgreSQL and an object store."""

import pytest

from corrocast import open_site
from tests.support.commands import answer, corrocast
from tests.support.remote import SINCE, VARIABLE, hours
from tests.support.sources import csv

SITE = f"""
name = "Remote"
timezone = "UTC"

[sources.historian]
database = "{VARIABLE}"
query = "{SINCE}"
time = "time"

[sources.probe]
files = "s3://plant/exports/*.csv"
time = "time"

[circuits.loop]
sources = ["historian", "probe"]
limit = 5
probe = {{ unit = "mpy" }}
sensors = {{ ph = {{ kind = "ph" }} }}
"""


@pytest.mark.acceptance
def test_an_outage_and_a_correction_are_told_and_no_credential_is(
    pg, bucket, tmp_path, closed_port
):
    (tmp_path / "site.toml").write_text(SITE)
    rates = hours(0, 240, lambda hour: 2 + hour % 7 / 10)
    bucket.put_object(Key="exports/a.csv", Body=csv(*rates, header="time,rate"))
    pg.create(rows=hours(0, 192))
    printed = []

    def night(day, **env):
        printed.append(
            corrocast("run", "--site", tmp_path, "--as-of", f"2024-03-{day:02}", env=env)
        )
        alerts = answer("status", "--site", tmp_path)["alerts"]
        page = (tmp_path / f"reports/2024-03-{day:02}/index.html").read_text()
        return {(a["subject"], a["cause"]) for a in alerts if a["kind"] == "data"}, page

    alerts, page = night(8)
    assert not alerts and "Old data changed" not in page
    pg.add(hours(192, 240))
    pg.do("update readings set ph = 7.25 where time = '2024-03-07 00:00'")
    elsewhere = f"postgresql://corrocast:s3cret@127.0.0.1:{closed_port}/postgres"
    alerts, page = night(9, **{VARIABLE: elsewhere})
    assert ("historian", "down") in alerts and "The gap fills" in page
    alerts, page = night(10)
    assert not alerts and "Old data changed" in page and "1 reading of 2024-03-07" in page
    site = open_site(tmp_path)
    assert site.daily("loop").notna().sum().tolist() == [10, 10]
    (row,) = answer("export", "corrections", "historian", "--site", tmp_path)["rows"]
    assert (row["time"], row["old"], row["new"]) == ("2024-03-07T00:00:00+00:00", 7.4, 7.25)
    assert site.corrections("historian")["file"].tolist() == [row["file"]]
    corrocast("withdraw", row["file"], "--site", tmp_path)
    corrocast("withdraw", "s3://plant/exports/a.csv", "--site", tmp_path)
    assert site.corrections("historian").empty
    corrocast("refetch", "historian", "--since", "2024-03-01", "--site", tmp_path)
    corrocast("refetch", "probe", "--site", tmp_path, status=2)

    assert not any("s3cret" in done.stdout + done.stderr for done in printed)
    files = (path for path in tmp_path.rglob("*") if path.is_file())
    assert [path for path in files if b"s3cret" in path.read_bytes()] == []
