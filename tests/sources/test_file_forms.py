"""Forms in which loggers, labs and spreadsheets write a table."""

import gzip
from datetime import datetime

import pytest

from corrocast.domain.errors import UnreadableFile
from corrocast.sources import recipes
from corrocast.sources.time_headings import heading_zone
from tests.support.sources import LONG, Lab, Plant, csv, notes, stamps, values, write_workbook

A, B, C = (f"2024-03-01 0{hour}:00" for hour in range(3))


@pytest.mark.parametrize(
    ("heading", "zone"),
    [
        *((name, "UTC") for name in ("timestamp_utc", "UTC_TIME", "DateTimeUTC", "Time (GMT)")),
        *((name, "UTC") for name in ("utcTime", "tsUTC", "time.utc", "UTC.time")),
        ("Date Time, GMT-05:00", "Etc/GMT+5"),
        ("Time (UTC+5:30)", "Asia/Kolkata"),
        ("Date/Time (Europe/Madrid)", "Europe/Madrid"),
        ("(UTC-06:00) Time", "Etc/GMT+6"),
        ("Time (UTC-06:00) Central Time (US & Canada)", None),
        ("time_utc+1", "Etc/GMT-1"),
        ("Time (UTC+0100)", "Etc/GMT-1"),
        *((name, None) for name in ("Dutch time", "outcome", "mgmt time", "Local time, not UTC")),
    ],
)
def test_the_zone_in_a_heading(heading, zone):
    assert heading_zone(heading) == zone


@pytest.mark.parametrize(("keys", "hour"), [({}, "00"), ({"timezone": "Etc/GMT+2"}, "02")])
def test_a_headings_zone_comes_before_the_sites_and_after_the_sources(tmp_path, keys, hour):
    plant = Plant(tmp_path, "America/Chicago", time="ts_utc", **keys)
    assert stamps(plant.read(csv((A, 7), header="ts_utc,ph"))["ph"]) == [f"2024-03-01 {hour}:00"]


@pytest.mark.parametrize(
    ("heading", "cell", "day"),
    [
        ("Date (MM/DD/YYYY)", "3/9/2024", "03-09"),
        ("date_dd.mm.yy", "03.09.24", "09-03"),
        ("YYMMDD", "24-03-09", "03-09"),
        ("Date (MM/DD/YYYY)", "23/9/2024", "09-23"),
    ],
)
def test_a_heading_settles_the_order_that_the_dates_leave_open(tmp_path, heading, cell, day):
    ph = Plant(tmp_path, time=heading).read(csv((cell, 7), header=f"{heading},ph"))["ph"]
    assert stamps(ph) == [f"2024-{day} 00:00"]


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("t", "14.03.2024 06.00.00", "14.03.2024 18.30.00"),
        ("t", "14/03/2024 6.00", "14/03/2024 18.30"),
        ("t", "2024-03-14-06.00.00.000000", "2024-03-14-18.30.00.000000"),
        ("t", "14 Mar 2024 6.00 AM", "14 Mar 2024 6.30 PM"),
        ("date;t", "14/03/2024;06.00.00", "14/03/2024;18.30.00"),
        ("date;t", "14/03/2024;6.00", "14/03/2024;18.30"),
        ("date;t", "14/03/2024;6h00", "14/03/2024;18h30"),
        ("date;t", "20240314;600", "20240314;1830"),
        ("date;hour;minute", "14/03/2024;6;0", "14/03/2024;18;30"),
        ("Year;Month;Day;Time", "2024;3;14;6:00 AM", "2024;3;14;6:30 PM"),
        ("Day;Month;Year;h;min", "14;Mar;2024;6;0", "14.0;Mar;2024.0;18;30"),
        ("#YY;MM;DD;hh;mm;ss", "24;03;14;06;00;00", "24;03;14;18;30;00"),
        ("a;b;c;d", "2024;3;14;06:00", "2024;3;14;18:30"),
        ("Year;DOY;HHMM", "2024;74;600", "2024;74;1830"),
    ],
)
def test_clocks_and_stamps_in_parts(tmp_path, header, first, second):
    ph = Plant(tmp_path, time=header.split(";")).read(f"{header};ph\n{first};7\n{second};8\n")["ph"]
    assert stamps(ph) == ["2024-03-14 06:00", "2024-03-14 18:30"]


@pytest.mark.parametrize(
    ("header", "row"),
    [("year,month,day", "2024,2,30"), ("date,t", "2024-03-14,6.75"), ("date,t", "2024-03-14,2575")],
)
def test_parts_that_make_no_stamp_stop_the_file(tmp_path, header, row):
    with pytest.raises(UnreadableFile, match="is not a date and time"):
        Plant(tmp_path, time=header.split(",")).read(f"{header},ph\n{row},7\n")


CLOSING = [(f"2024-03-{day}", f"{hour:02d}:00") for day in (14, 15) for hour in (8, 16, 0)]
MENDED = ["14 08", "14 16", "15 00", "15 08", "15 16", "16 00"]


def hours(readings):
    return [stamp[8:13] for stamp in stamps(readings)]


@pytest.mark.parametrize("step", [1, -1])
def test_a_midnight_that_ends_its_day_is_the_next_days(tmp_path, step):
    rows = [(f"{day} {clock}", tag, 7) for day, clock in CLOSING[::step] for tag in ("ph", "rate")]
    assert hours(Plant(tmp_path, **LONG).read(csv(*rows, header="time,tag,value"))["ph"]) == MENDED


@pytest.mark.parametrize("order", [(2, 0, 1, 5, 3, 4), (4, 3, 5, 1, 0, 2), (3, 4, 5, 0, 1, 2)])
def test_an_ordinary_or_a_shuffled_midnight_stays(tmp_path, order):
    ph = Plant(tmp_path).read(csv(*((" ".join(CLOSING[n]), 7) for n in order)))["ph"]
    assert hours(ph) == ["14 00", "14 08", "14 16", "15 00", "15 08", "15 16"]


def test_midnights_that_the_first_edition_stored_come_right(tmp_path, monkeypatch):
    plant = Plant(tmp_path, time=["date", "time"])
    with monkeypatch.context() as earlier:
        earlier.setattr(recipes, "EDITION", 1)
        plant.ingest(a=csv(*((*at, n) for n, at in enumerate(CLOSING)), header="date,time,ph"))
    assert hours(plant.load()["ph"])[0] == "14 00"
    plant.ingest()
    assert (hours(ph := plant.load()["ph"]), values(ph)) == (MENDED, [0, 1, 2, 3, 4, 5])


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("heading", ["T °C", "µS/cm", "Température – entrée", "m³/h ±½"])
@pytest.mark.parametrize("rows", [1, 5000])
def test_excels_encodings_need_no_key(tmp_path, encoding, heading, rows):
    content = f"time\t{heading}\r\n" + f"{A}\t21\r\n" * rows
    plant = Plant(tmp_path, sensors={"t": {"column": heading}})
    assert values(plant.read(content.encode(encoding))["t"]) == [21]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_the_first_accent_may_lie_deep_in_the_file(tmp_path, encoding):
    content = csv(*[(A, 7)] * 10_000, (B, "défaut"))
    assert notes(Plant(tmp_path).read(content.encode(encoding))["ph"]) == ["", "défaut"]


@pytest.mark.parametrize(
    "total", [",MEAN VALUE:,7.5", "Daily average,,7.5", "2024-03-01 all,Max.,8", ",Mittelwert,7.5"]
)
def test_a_total_is_labelled_in_any_column(tmp_path, total):
    content = f"time,site,ph\n{A},a,7\n{total}\ntime,site,ph\n{B},a,8\n"
    (file,) = (plant := Plant(tmp_path)).ingest(a=content)
    assert values(plant.load()["ph"]) == [7, 8] and "line 3" in file.remarks[0]


def test_the_mean_of_replicates_is_no_specimen(tmp_path):
    rows = [("P110", 20, n, rate, "average") for n, rate in ((1, 1), (2, 3), ("Mean", 2))]
    assert Lab(tmp_path).rates(a=csv(*rows, header="material,temperature,n,rate,pits")) == [1, 3]


@pytest.mark.parametrize(
    ("time", "content"),
    [
        ("time", f"Logger 7, unit 2\n\ntime ph rate\n{A} 7.5 2\n{B} 8 3\n{C} 9 4\n"),
        ("time", f"time ph rate\n{A} 7,5 2\n{B} 8,0 3\n{C} 9,0 4"),
        (["date", "time"], f"date time ph rate\n{A} 7.5 2\n{B}   8 3\n {C} 9 4\n"),
        (
            "Time of day",
            f"Time of day       ph   my note  rate\n----------------  ---  -------  ----\n"
            f"{A}  7.5  all ok      2\n{B}    8              3\n{C}    9  x           4\n",
        ),
    ],
)
def test_columns_parted_by_spaces(tmp_path, time, content):
    found = Plant(tmp_path, time=time).read(content)
    assert (values(found["ph"]), values(found["rate"])) == ([7.5, 8, 9], [2, 3, 4])
    assert stamps(found["ph"]) == [A, B, C]


def test_a_spaced_row_that_lacks_a_cell_is_not_shifted(tmp_path):
    with pytest.raises(UnreadableFile, match="cells") as error:
        Plant(tmp_path).read(f"time ph rate\n{A} 7 2\n{B} 3\n{C} 9 4\n")
    assert error.value.line == 3


def test_a_column_of_values_takes_the_nearest_stamps_to_its_left(tmp_path):
    at = [datetime(2024, 3, 1, hour) for hour in range(2)]
    rows = [["time", "ph", None, "rate", "bottle", "iron"], [at[0], 7, at[1], 2.05, 4, 0.3]]
    plant = Plant(tmp_path, sensors={"ph": {}, "iron": {}}, paired=True)
    found = plant.read(write_workbook(tmp_path / "a.xlsx", a=rows))
    assert [stamps(found[key]) for key in ("ph", "rate", "iron")] == [[A], [B], [B]]


@pytest.mark.parametrize(
    ("usual", "label", "read"),
    [("", "Daily total", [7, 8]), ("", "", [7, 8, 15]), ("Average", "Average", [7, 8, 15])],
)
def test_a_total_that_bears_its_days_date_is_no_reading(tmp_path, usual, label, read):
    content = csv((B, usual, 7), (C, usual, 8), ("2024-03-01", label, 15), header="time,kind,ph")
    assert values(Plant(tmp_path).read(content)["ph"]) == read


def test_a_later_tags_own_date_and_clock_are_not_passed_over(tmp_path):
    plant, header = Plant(tmp_path, time=["d", "t"]), "d,t,rate,d2,t2,ph"
    with pytest.raises(UnreadableFile, match="'ph' has a column of dates"):
        plant.read(csv(("2024-03-04", "05:00", 2, "2024-03-09", "06:00", 7), header=header))
    same = csv(("2024-03-04", "05:00", 2, "2024-03-04", "05:00", 7), header=header)
    assert values(plant.read(same)["ph"]) == [7]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_without_its_mark_is_named(tmp_path, encoding):
    content = csv((A, 7)).encode(encoding)
    with pytest.raises(UnreadableFile, match=encoding):
        Plant(tmp_path).read(content)
    assert values(Plant(tmp_path, encoding=encoding).read(content)["ph"]) == [7]


def test_a_compressed_file_is_named(tmp_path):
    with pytest.raises(UnreadableFile, match="gzip"):
        Plant(tmp_path).read(gzip.compress(csv((A, 7)).encode()))


def test_a_rejected_result_is_set_aside_however_it_is_written(tmp_path):
    content = csv((A, "R", "<7"), (B, "R", "7 mg/L"), (C, "", 7), header="time,q,iron")
    plant = Plant(tmp_path, sensors={"iron": {"unit": "mg/L"}}, qualifier="q")
    assert values(plant.read(content)["iron"]) == [None, None, 7]
