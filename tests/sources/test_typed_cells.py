"""Parquet's columns and a workbook's cells keep their types."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.sources import LONG, Lab, Plant, notes, stamps, values, write_workbook

NOON, LATER = datetime(2024, 3, 4, 12), datetime(2024, 3, 5, 12)


def parquet(folder, **columns):
    pq.write_table(pa.table(columns), path := folder / "piece.parquet", row_group_size=1)
    return path


@pytest.mark.parametrize(
    ("cells", "read"),
    [
        (pa.array([1.234, None]), [1.234]),
        (pa.array([7.1, 1.234], pa.float32()), [7.1, 1.234]),
        (pa.array([Decimal("1.234"), Decimal("2.050")]), [1.234, 2.05]),
        (pa.array([1234, -9999], pa.int16()), [1234, None]),
        (pa.array([1.234, 1.234]).dictionary_encode(), [1.234, 1.234]),
        (pa.array([float("inf"), 2.5]), [None, 2.5]),
        (pa.array(["1,5", "Bad"]), [1.5, None]),
        (pa.nulls(2), []),
    ],
)
def test_a_typed_number_needs_no_decimal_mark(tmp_path, cells, read):
    path = parquet(tmp_path, time=[NOON, LATER], ph=cells)
    assert values(Plant(tmp_path, decimal=",").read(path)["ph"]) == read


@pytest.mark.parametrize(
    ("cell", "kind", "utc"),
    [
        (NOON, pa.timestamp("ns"), "11:00"),
        (NOON, pa.timestamp("s"), "11:00"),
        (NOON.replace(tzinfo=UTC), pa.timestamp("us", "Asia/Tokyo"), "12:00"),
        (date(2024, 3, 5), pa.date32(), "23:00"),
        (1709553600, pa.int64(), "12:00"),
    ],
)
def test_a_typed_stamp_needs_no_format(tmp_path, cell, kind, utc):
    plant = Plant(tmp_path, "Europe/Madrid", time_format="%Y-%d-%m")
    path = parquet(tmp_path, time=pa.array([cell, None], kind), ph=[7, None])
    assert stamps(plant.read(path)["ph"]) == [f"2024-03-04 {utc}"]


@pytest.mark.parametrize("clock", [time(6), timedelta(hours=6), 0.25, "06:00", 6])
def test_a_typed_date_and_clock(tmp_path, clock):
    plant, day = Plant(tmp_path, time=["day", "clock"]), date(2024, 3, 4)
    book = write_workbook(tmp_path / "a.xlsx", a=[["day", "clock", "ph"], [day, clock, 7]])
    for path in (book, parquet(tmp_path, day=[day], clock=[clock], ph=[7])):
        assert stamps(plant.read(path)["ph"]) == ["2024-03-04 06:00"]


def test_a_long_piece_with_typed_tags_qualities_and_points(tmp_path):
    path = parquet(
        tmp_path,
        time=[NOON, LATER, NOON, NOON],
        tag=pa.array(["ph", "ph", None, "ph"]).dictionary_encode(),
        value=[7.0, 8.0, 9.0, 1.0],
        ok=[True, False, True, True],
        point=[1.0, 1.0, 1.0, 2.0],
    )
    ph = Plant(tmp_path, quality="ok", good=[True], where={"point": 1}, **LONG).read(path)["ph"]
    assert (values(ph), notes(ph)) == ([7, None], ["", "quality false"])


def test_booleans_are_states(tmp_path):
    plant = Plant(tmp_path, sensors={"on": {"kind": "running"}})
    assert values(plant.read(parquet(tmp_path, time=[NOON, LATER], on=[True, False]))["on"]) == [
        1,
        0,
    ]


def test_a_sheet_mixes_typed_cells_with_text(tmp_path):
    rows = [["time", "ph"], [NOON, 1.234], [LATER, "2,5"], ["2024-06-03 12:00", "<1"]]
    plant = Plant(tmp_path, time_format="%Y-%d-%m %H:%M")
    ph = plant.read(write_workbook(tmp_path / "a.xlsx", a=rows))["ph"]
    assert (values(ph), stamps(ph)) == ([1.234, 2.5, 1], [f"2024-03-0{d} 12:00" for d in "456"])


def test_a_percentage_is_what_the_cell_shows(tmp_path):
    lab = Lab(tmp_path, factors={"cr": {"kind": "chromium", "unit": "%"}})
    book = openpyxl.Workbook()
    book.active.append(["cr", "rate"])
    cells = (0.13, "0%"), (0.029, "0.0%;[Red]-0.0%"), (9, '0"%"'), (5, "0\\%"), (22, "General")
    for number, shown in cells:
        book.active.append([number, 0.5])
        book.active.cell(book.active.max_row, 1).number_format = shown
    book.save(lab.inbox / "a.xlsx")
    assert lab.rows().factors["cr"].tolist() == [13, 2.9, 9, 5, 22]


def save_percents(path, header, *rows):
    book = openpyxl.Workbook()
    for row in (header, *rows):
        book.active.append(row)
    for cell in book.active[2][1:]:
        cell.number_format = "0%"
    book.save(path)


def test_a_share_stays_a_fraction_unless_its_unit_or_heading_says_percent(tmp_path):
    factors = {"cut": {}, "co2": {"column": "CO2 %"}, "cr": {"kind": "chromium", "unit": "wt%"}}
    lab = Lab(tmp_path, factors=factors)
    rows = [1, 0.4, 0.03, 0.13], [2, 0.5, 4, 9]
    save_percents(lab.inbox / "a.xlsx", ["rate", "cut", "CO2 %", "cr"], *rows)
    found = {key: cells.tolist() for key, cells in lab.rows().factors.items()}
    assert found == {"cut": [0.4, 0.5], "co2": [3, 4], "cr": [13, 9]}


def test_a_sensor_that_becomes_a_percentage_has_its_history_read_again(tmp_path):
    for unit, read in ((None, [0.4]), ("%", [40])):
        plant = Plant(tmp_path, sensors={"valve": {"unit": unit}})
        if not unit:
            save_percents(plant.inbox / "a.xlsx", ["time", "valve"], ["2024-03-01", 0.4])
        plant.ingest()
        assert values(plant.load()["valve"]) == read
