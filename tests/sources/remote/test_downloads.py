"""Files in an object store, and on a share."""

import shutil
import zipfile
from datetime import date
from http.server import SimpleHTTPRequestHandler

import pytest

from corrocast.domain.errors import UnreadableFile
from corrocast.screening.feeds import Feeds
from corrocast.sources.files import source_files
from corrocast.sources.withdrawal import withdraw
from tests.support.commands import listening
from tests.support.remote import hours
from tests.support.sources import Plant, csv, places, values

EXPORTS = "s3://plant/exports/*.csv"


def copies(plant):
    found = plant.layout.home("downloads").rglob("*.*")
    return {path: path.stat().st_mtime_ns for path in found}


def test_only_changed_objects_are_downloaded(bucket, tmp_path):
    plant = Plant(tmp_path, files=EXPORTS)
    for key, rows in {"a.csv": hours(0, 2), "b.CSV": hours(2, 3), ".c.csv": hours(3, 4)}.items():
        bucket.put_object(Key=f"exports/{key}", Body=csv(*rows))
    names = ["s3://plant/exports/a.csv", "s3://plant/exports/b.CSV"]
    assert [file.file for file in plant.ingest()] == names
    before = copies(plant)
    assert {file.outcome for file in plant.ingest()} == {"known"} and copies(plant) == before
    bucket.put_object(Key="exports/b.CSV", Body=csv(*hours(2, 3, lambda _: 9.2)))
    assert [file.outcome for file in plant.ingest()] == ["known", "stored"]
    assert len(copies(plant)) == 2 and len(copies(plant).items() & before.items()) == 1
    bucket.objects.delete()
    assert plant.ingest() == [] and copies(plant) == {}
    assert values(plant.load()["ph"]) == [7, 7.1, 9.2]
    assert places(plant.load()["ph"])[0] == (names[0], 2)
    withdraw(plant.layout, "s3:/plant/exports/a.csv")  # The command takes it for a path.
    assert values(plant.load()["ph"]) == [9.2]


@pytest.mark.parametrize(
    "files", ["s3://plant/x", "s3://plant/x/", "s3://plant/**/*.csv", "s3://plant/x/a b.csv"]
)
def test_a_folder_a_pattern_or_one_object(bucket, tmp_path, files):
    bucket.put_object(Key="x/a b.csv", Body=csv(*hours(0, 2)))
    found = source_files(tmp_path, Plant(tmp_path, files=files).site.sources["plant"])
    assert {name: path.read_text() for name, path in found.items()} == {
        "s3://plant/x/a b.csv": csv(*hours(0, 2))
    }


def test_a_store_that_is_down_raises_an_alert_and_the_gap_fills(
    bucket, tmp_path, monkeypatch, silent_port
):
    bucket.put_object(Key="exports/a.csv", Body=csv(*hours(0, 2)))
    plant = Plant(tmp_path, files=EXPORTS)
    plant.ingest()
    bucket.put_object(Key="exports/b.csv", Body=csv(*hours(2, 4)))
    with monkeypatch.context() as patch:
        patch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{silent_port}")
        deliveries = Plant(tmp_path, files=EXPORTS, timeout_seconds=0.5).ingest()
    (alert,) = Feeds(plant.site, "loop", date(2024, 3, 1), deliveries, {}).alerts()
    assert (alert.kind, alert.subject, alert.cause) == ("data", "plant", "down")
    assert [file.outcome for file in plant.ingest()] == ["known", "stored"]
    assert values(plant.load()["ph"]) == [7, 7.1, 7.2, 7.3]


def test_a_missing_bucket_is_an_outage(bucket, tmp_path):
    plant = Plant(tmp_path, files="s3://other/exports/*.csv")
    assert plant.ingest()[0].outage
    with pytest.raises(UnreadableFile, match="not there"):
        source_files(tmp_path, plant.site.sources["plant"])


@pytest.mark.parametrize("scheme", ["", "file://"])
def test_a_share_that_has_gone_is_an_outage(tmp_path, scheme):
    (share := tmp_path / ".mounts" / "share").mkdir(parents=True)
    plant = Plant(tmp_path / "site", files=f"{scheme}{share}/*.csv")
    assert plant.ingest() == []
    (share / "a.csv").write_text(csv(*hours(0, 2)))
    assert [file.file for file in plant.ingest()] == [f"{scheme}{share}/a.csv"]
    shutil.rmtree(share)
    assert plant.ingest()[0].outage
    share.mkdir()
    assert scheme or "not mounted" in plant.ingest()[0].cause
    (share / "b.csv").write_text(csv(*hours(2, 3)))
    plant.ingest()
    assert values(plant.load()["ph"]) == [7, 7.1, 7.2]


def test_a_link_to_a_share_that_has_gone_is_an_outage(tmp_path):
    (share := tmp_path / "share").mkdir()
    plant = Plant(tmp_path / "site", files="inbox/share/*.csv")
    (plant.inbox / "share").symlink_to(share)
    (share / "a.csv").write_text(csv(*hours(0, 2)))
    assert plant.ingest()[0].outcome == "stored"
    shutil.rmtree(share)
    assert plant.ingest()[0].outage


def test_a_share_may_hold_the_site_and_a_dead_link(tmp_path):
    plant = Plant(tmp_path / "site", files=f"{tmp_path}/**/*.csv")
    (tmp_path / "reports").mkdir()
    (tmp_path / "reports/a.csv").write_text(csv(*hours(0, 2)))
    (tmp_path / "0.csv").symlink_to(tmp_path / "gone")
    plant.ingest()
    assert {file.file: file.outcome for file in plant.ingest()} == {
        f"{tmp_path}/reports/a.csv": "known",
        f"{tmp_path}/0.csv": "unreadable",
    }


def test_a_web_server_and_an_archive(tmp_path):
    (tmp_path / "a.csv").write_text(text := csv(*hours(0, 2)))
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("a.csv", text)

    class Files(SimpleHTTPRequestHandler):
        def __init__(self, *request):
            super().__init__(*request, directory=tmp_path)

    with listening(Files) as port:
        addresses = [f"http://127.0.0.1:{port}/a.csv", f"zip://*.csv::file://{tmp_path}/all.zip"]
        for number, address in enumerate(addresses):
            plant = Plant(tmp_path / str(number), files=address)
            assert [file.file for file in plant.ingest()] == [address.replace("*", "a")]
            assert plant.ingest()[0].outcome == "known" and values(plant.load()["ph"]) == [7, 7.1]
