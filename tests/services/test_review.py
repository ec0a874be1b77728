"""A finding's page, as the service renders it."""

import re
import shutil
from datetime import UTC, datetime, timedelta
from html import unescape
from urllib.parse import parse_qsl

import pytest

from corrocast.reports.finding_tables import address
from corrocast.storage.layout import Layout
from corrocast.storage.screenings import load_screening
from tests.support.coupons import Tower, steel
from tests.support.review import SENSOR, SPIKE, STUCK, faulty_plant, faulty_readings, run_night
from tests.support.screening import Plant, hourly, lively
from tests.support.service import InProcess


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    return faulty_plant(tmp_path_factory.mktemp("review").resolve())[0]


@pytest.fixture(scope="module")
def client(plant):
    return InProcess(plant.layout)


def addresses(plant, flag, asset="loop"):
    findings = load_screening(plant.layout, asset).findings
    return [address(asset, found) for found in findings if flag in (found.flag, None)]


def page_of(client, query, status=200):
    page = client.get("/review/", params=query)
    assert page.status_code == status, page.text
    return page.text


def rows_of(page):
    rows = re.findall(r"<tr.*?</tr>", page.partition("<tbody>")[2], re.DOTALL)
    cells = (re.findall(r"<td.*?</td>", row, re.DOTALL) for row in rows)
    return [[unescape(re.sub("<.*?>", "", cell)) for cell in row] for row in cells]


def offered(page):
    links = re.findall(r'class="button[^>]*rulings/new\?([^"]*)', page)
    return [dict(parse_qsl(unescape(link))) for link in links]


def hour(number):
    return datetime(2023, 1, 1, tzinfo=UTC) + timedelta(hours=number)


def test_next_leads_through_every_finding(plant, client):
    for asset in ("loop", "lab"):
        every = addresses(plant, None, asset)
        pages = [page_of(client, query) for query in every]
        (page,), seen = (page for page in pages if 'rel="prev"' not in page), 1
        while link := re.search(r'rel="next" href="\?([^"]*)', page):
            page, seen = page_of(client, unescape(link[1])), seen + 1
        assert seen == len(every) > 4
        assert not any("no longer has" in page or SENSOR in page for page in pages)


def test_the_rulings_that_suit_come_first_and_cover_the_finding(plant, client):
    trust, exclude, *rest = offered(page_of(client, addresses(plant, "stuck")[0]))
    assert [each["kind"] for each in (trust, exclude, *rest)] == [
        *("trust", "exclude", "unit", "withdraw")
    ]
    assert (trust["circuit"], trust["sensor"]) == ("loop", SENSOR)
    assert datetime.fromisoformat(trust["to"]) == hour(STUCK.stop - 1)
    assert rest[-1]["file"] == "inbox/plant/export.csv"
    for query in (trust, exclude, *rest):
        assert client.get("/rulings/new", params=query).status_code == 200
    of_stop = offered(page_of(client, addresses(plant, "stopped")[0]))
    assert [each["kind"] for each in of_stop] == ["exclude", "cleaning", "withdraw"]
    assert "sensor" not in of_stop[0]


@pytest.mark.parametrize(
    ("changes", "status", "told"),
    [
        ({"asset": "lop"}, 404, "loop"),
        ({"focus": "narow"}, 404, "narrow"),
        ({"at": "soon"}, 422, "at: "),
        ({"from": "2023-02-02T00:00", "to": "2023-02-01T00:00"}, 422, "must end after"),
        ({"file": "a.csv", "line": 2}, 422, "no coupons"),
        ({"asset": "lab", "file": "a.csv", "line": 2}, 200, "No row that counts now"),
        ({"at": "2023-02-02T00:00", "flag": "dead"}, 200, "no longer has this finding"),
        ({"from": "0001-01-01T00:00", "to": "9999-12-31T23:59"}, 200, "thinned"),
        ({"from": "2030-01-01T00:00", "to": "2031-01-01T00:00"}, 200, "No readings in"),
        ({"from": "2030-01-01T00:00", "to": "2030-01-01T00:00:01"}, 200, "No readings in"),
    ],
)
def test_an_address_that_is_wrong_or_old_is_explained(client, changes, status, told):
    assert told in page_of(client, {"asset": "loop"} | changes, status)


def test_damaged_flags_are_named_and_never_drawn_as_good_readings(plant, tmp_path):
    layout = Layout(shutil.copytree(plant.root, tmp_path / "copy"))
    (layout.screened("loop") / "flags" / "all.parquet").write_bytes(b"PAR1")
    page = InProcess(layout).get("/review/", params=addresses(plant, "stuck")[0])
    assert page.is_server_error and "<code>corrocast run</code> makes them anew" in page.text


def test_a_lab_row_stands_among_its_replicates(plant, client):
    rows = rows_of(page_of(client, addresses(plant, "outlier", "lab")[0]))
    assert [(row[0], row[1], row[2], row[-1]) for row in rows[:4]] == [
        ("This row", "4.00", "rate: outlier", "4"),
        ("Replicate", "1.00", "–", "2"),
        ("Replicate", "1.10", "–", "3"),
        ("Other ph", "0.500", "–", "5"),
    ]
    assert len(rows) == 13


def test_a_coupon_can_be_excluded_by_its_day(tmp_path):
    tower = Tower(tmp_path)
    tower.weigh(steel(0, 30, 2.0), steel(0, 30, -0.1), steel(30, 60, 2.2))
    tower.night(61, "b")
    page = page_of(InProcess(tower.layout), addresses(tower, "mass_gain", "b")[0])
    assert [row[0] for row in rows_of(page)] == ["This row", "Replicate", "Other exposure"]
    day = {"from": "2023-01-31", "to": "2023-01-31"}
    assert offered(page)[0] == {"kind": "exclude", "circuit": "b", "sensor": "coupons"} | day


def test_line_references_survive_an_overwritten_file(tmp_path):
    plant, readings = Plant(tmp_path), faulty_readings()
    readings = {key: readings[key] for key in ("x", "rate")}
    first = plant.deliver("rolling", readings, 0, 30).read_text().splitlines()
    plant.night(29)
    (early,) = addresses(plant, "spike")
    second = plant.deliver("rolling", readings, 20, 100).read_text().splitlines()
    saved, client = run_night(plant).read_text(), InProcess(plant.layout)

    ((_, value, _, file, line),) = rows_of(page_of(client, early))
    assert re.fullmatch(r"inbox/plant/rolling.csv \(version 1, read [\d-]+\)", file)
    assert first[int(line) - 1].startswith(f"{hour(100):%FT%TZ},{value}") and file in saved
    assert offered(page_of(client, early))[-1]["file"] == "inbox/plant/rolling.csv"
    _, value, _, file, line = rows_of(page_of(client, addresses(plant, "spike")[1]))[0]
    assert file == "inbox/plant/rolling.csv"
    assert second[int(line) - 1].startswith(f"{hour(SPIKE):%FT%TZ},{value}")


def test_a_long_finding_lists_every_reading_and_an_old_link_still_finds_it(tmp_path):
    plant, x = Plant(tmp_path), lively(24 * 20)
    x[360:] = 101.5
    plant.deliver("all", {"x": hourly(x), "rate": hourly(lively(24 * 20, 2))})
    plant.night(17)
    (old,), client = addresses(plant, "stuck"), InProcess(plant.layout)
    later = {"from": "2023-01-19T12:00", "to": "2023-01-21T00:00"}
    assert page_of(client, old | later).count("No readings in") == 2  # No run has screened them.
    (stuck,) = plant.night(19).findings
    page, lines = page_of(client, old), []
    assert f"{stuck.count} readings" in page
    while True:
        lines += [int(row[-1]) for row in rows_of(page)]
        if not (link := re.search(r'id="more" href="\?([^"]*)', page)):
            break
        page = page_of(client, unescape(link[1]))
    assert lines == list(range(stuck.line, stuck.line + stuck.count)) and len(lines) > 100
