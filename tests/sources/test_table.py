from datetime import UTC, date, datetime, time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pydantic import ValidationError

from corrocast.config.source import Source
from corrocast.domain.errors import UnreadableFile
from corrocast.sources.formats import delimited
from tests.support.sources import LONG, Plant, notes, stamps, values, write_workbook

A, B, C = "2024-03-01 00:00", "2024-03-01 01:00", "2024-03-01 02:00"

FORMS = {
    "plain": (f"time,ph\n{A},7.5\n{B},8.25\n", [2, 3]),
    "semicolons": (f"time;ph\r\n{A};7,5\r\n{B};8,25\r\n", [2, 3]),
    "tabs": (f"time\tph\r{A}\t7.5\r{B}\t8.25\r", [2, 3]),
    "byte order mark": (f'\ufeff"time",ph\n{A},7.5\n{B},8.25', [2, 3]),
    "other spelling": (f" TIME ,p H\n{A}, 7.5\n {B} ,8.25 \n", [2, 3]),
    "preamble": (f'"Loop 1\ntime,{A}\n\ntime,ph\n,pH\n{A},7.5\n,\n\n{B},8.25\n', [6, 9]),
    "footer": (f"time,ph\n{A},7.5\n{B},8.25\nAverage,7.9\n2 rows exported\n", [2, 3]),
    "subtotal": (f"time,ph\n{A},7.5\nDaily total,7.5\n{B},8.25\n", [2, 4]),
    "newest first": (f"time,ph\n{B},8.25\n{A},7.5\n", [3, 2]),
    "joined exports": (f"time,ph\n{A},7.5\nLoop 1\ntime,ph\n{B},8.25\n", [2, 5]),
    "rows end in a separator": (f"time,ph\n{A},7.5,\n{B},8.25,\n", [2, 3]),
    "header ends in a separator": (f"time,ph,\n{A},7.5\n{B},8.25", [2, 3]),
    "line breaks in cells": (f'time,"a\nnote",ph\n{A},"x\n\ny",7.5\n{B},,8.25\n', [3, 6]),
    "spaces before quotes": (f'time, note, ph\n{A}, "x", "7.5"\n{B}, "a, b", "8.25"\n', [2, 3]),
    "another divider": (f"time,p_h\n{A},7.5\n{B},8.25\n", [2, 3]),
    "undeclared twins": (f"time,x,x,ph\n{A},1,2,7.5\n{B},1,2,8.25\n", [2, 3]),
}


@pytest.mark.parametrize("block", [1 << 21, 7])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_readings_and_true_lines(tmp_path, monkeypatch, form, block):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", block)
    text, lines = FORMS[form]
    ph = Plant(tmp_path).read(text)["ph"]
    assert (stamps(ph), values(ph), ph.origin.line.tolist()) == ([A, B], [7.5, 8.25], lines)


@pytest.mark.parametrize(
    ("content", "cause", "line"),
    [
        ("", "empty", None),
        ("a,b\n1,2\n", "no row holds the declared columns", None),
        (f"tme,ph\n{A},7\n", "did you mean 'tme'", 1),
        (f"time,orp\n{A},7\n", "none of the declared columns", 1),
        (f"time,ph,ph\n{A},7,8\n", "columns 2 and 3 are both named 'ph'", 1),
        (f"time,ph,rate\n{A},7.5,1\n{B},7,5,1\n", "more cells", 3),
        (f"time,ph,rate\n{A},7,1\ntime,rate,ph\n{B},1,7\n", "second header", 3),
        (f"time,ph\n{A},7\nsoon,8\n{C},9\n", "'soon' is not a date and time", 3),
        (f"time,ph\n{A},7\n,8\n{C},9\n", "values but no time", 3),
        (f"time,ph\n{A},7\n2024-02-30 00:00,8\n", "is not a date and time", 3),
        (f'time,ph,note\n{A},7,"oops\n{B},8,\n{C},9,\n', "quote is never closed", 2),
        (f"time,ph\n{A},7\n{B},。\n".encode("shift_jis"), "name its encoding", 3),
        (b"PK\x03\x04 and no more", "damaged", None),
        (b"PAR1 and no more", "damaged", None),
    ],
)
def test_an_unreadable_file_is_named_with_its_cause_and_line(tmp_path, content, cause, line):
    with pytest.raises(UnreadableFile, match=cause) as error:
        Plant(tmp_path).read(content)
    assert error.value.line == line and error.value.file.endswith("file.csv")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_declared_encoding(tmp_path, encoding):
    plant = Plant(tmp_path, sensors={"t": {"column": "T °C"}}, encoding=encoding)
    assert values(plant.read(f"time,T °C\n{A},21\n".encode(encoding))["t"]) == [21]


def test_a_header_alone_is_an_empty_feed(tmp_path):
    (delivery,) = Plant(tmp_path).ingest(a="time,ph\n")
    assert (delivery.outcome, delivery.remarks) == ("stored", ["The file holds no readings."])
    assert values(Plant(tmp_path, **LONG).read("time,tag,value\n")["ph"]) == []


def test_what_is_passed_over_is_told(tmp_path):
    (delivery,) = Plant(tmp_path).ingest(a=f"time,x,ph\n{A},1,7\n{B},8\n{C},1,9\n,,16\n")
    told = " ".join(delivery.remarks)
    assert "Passed over line 5" in told and "empty: line 3" in told and "this file: rate" in told


def test_names_that_differ_only_in_case_stay_apart_when_both_are_declared(tmp_path):
    read = Plant(tmp_path, sensors={"t": {}, "T": {}}).read(f"time,T\n{A},1\n")
    assert (values(read["T"]), values(read["t"])) == ([1], [])


def test_a_file_cut_at_any_byte_gives_no_wrong_number(tmp_path):
    rows = [(f"2024-03-01 {hour:02}:00", 7.25 + hour, 1200.125 + hour) for hour in range(5)]
    text = "time,ph,rate\n" + "".join(f"{t},{ph},{rate}\n" for t, ph, rate in rows)
    plant = Plant(tmp_path)
    for end in range(text.index(rows[3][0]), len(text) + 1):
        read = plant.read(text[:end])
        for place, key in ((1, "ph"), (2, "rate")):
            found = list(zip(stamps(read[key]), values(read[key]), strict=True))
            assert found == [(row[0], row[place]) for row in rows[: len(found)]]
            assert len(found) >= text[: end + 1].count("\n") - 1


def test_a_workbook_with_a_cover_sheet_dates_serials_and_errors(tmp_path):
    rows = [
        ["Loop 1"],
        [],
        [None, "Time", "pH"],
        [None, datetime(2024, 3, 1), 2.45],
        [None, 45352 + 1 / 24, "7,5"],
        [None, C, "#VALUE!"],
    ]
    path = write_workbook(tmp_path / "a.xlsx", Cover=[["About", "pH"]], Data=rows)
    ph = Plant(tmp_path).read(path)["ph"]
    assert (stamps(ph), values(ph)) == ([A, B, C], [2.45, 7.5, None])
    assert (notes(ph)[2], ph.origin.line.tolist()) == ("#VALUE!", [4, 5, 6])


def test_two_sheets_that_fit_need_the_key(tmp_path):
    sheets = {"Raw": [["time", "ph"], [A, 1]], "Checked": [["time", "ph"], [A, 2]], "Empty": []}
    path = write_workbook(tmp_path / "a.xlsx", **sheets)
    with pytest.raises(UnreadableFile, match="sheet = "):
        Plant(tmp_path).read(path)
    assert values(Plant(tmp_path, sheet="checked").read(path)["ph"]) == [2]
    with pytest.raises(UnreadableFile, match="did you mean 'Raw'"):
        Plant(tmp_path, sheet="Row").read(path)


def test_date_and_clock_in_two_columns(tmp_path):
    plant = Plant(tmp_path, time=["day", "clock"])
    path = write_workbook(
        tmp_path / "a.xlsx", S=[["day", "clock", "ph"], [date(2024, 3, 1), time(1), 7]]
    )
    assert stamps(plant.read(path)["ph"]) == [B]
    assert stamps(plant.read("day,clock,ph\n1 Mar 2024,1:00 AM,7\n")["ph"]) == [B]


@pytest.mark.parametrize(
    "times",
    [
        pa.array([datetime(2024, 3, 1, hour) for hour in (1, 2, 3)], pa.timestamp("ns")),
        pa.array(
            [datetime(2024, 3, 1, hour, tzinfo=UTC) for hour in (0, 1, 2)],
            pa.timestamp("us", "Asia/Tokyo"),
        ),
    ],
)
def test_parquet(tmp_path, times):
    columns = {"time": times, "ph": pa.array([7.125, None, 8.1], pa.float32()), "x": [[1], [], []]}
    pq.write_table(pa.table(columns), path := tmp_path / "a.parquet")
    ph = Plant(tmp_path, "Europe/Madrid", decimal=",").read(path)["ph"]
    assert (stamps(ph), values(ph)) == ([A, C], [7.125, 8.1])


def test_a_long_file_with_quality_codes(tmp_path):
    text = (
        f"tag,time,value,q\nPH,{A},7,192\nx,{A},a,192\nph,{B},0,0\nrate,{B},2,192.0\nph,{C},,24\n"
    )
    plant = Plant(tmp_path, **LONG, quality="q", good=[192])
    read = plant.read(text)
    assert (values(read["ph"]), values(read["rate"])) == ([7, None, None], [2])
    assert notes(read["ph"]) == ["", "quality 0", "quality 24"]
    assert plant.ingest()[0].remarks == ["Not declared, so passed over: x."]
    assert values(Plant(tmp_path, **LONG, quality="q", good=[0]).read(text)["ph"]) == [
        None,
        0,
        None,
    ]
    with pytest.raises(UnreadableFile, match="none of the declared tags"):
        plant.read(f"tag,time,value,q\nx,{A},7,192\n")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"quality": "q"}, "needs the key good"),
        ({"good": [1]}, "needs the key quality"),
        ({"tag": "t"}, "tag and value"),
        ({"encoding": "ansi-ish"}, "unknown encoding"),
        ({"time_format": "dd/mm/yyyy"}, "a year, a month and a day"),
        ({"timezone": "Mars"}, "unknown time zone"),
        ({"files": "D:/data/*.csv"}, "a Windows path"),
        ({"decimal": ";"}, "decimal"),
    ],
)
def test_wrong_keys_are_refused(keys, message):
    with pytest.raises(ValidationError, match=message):
        Source(**{"files": "inbox/*"} | keys)


def test_two_values_for_one_time_are_told(tmp_path):
    plant = Plant(tmp_path)
    (delivery,) = plant.ingest(a=f"time,ph\n{A},7\n{B},8\n{A},9\n{B},8\n")
    assert "lines 2 and 4" in delivery.remarks[-1] and values(plant.load()["ph"]) == [9, 8]
