from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corrocast.domain.errors import UnreadableFile
from tests.support.sources import LONG, Plant, stamps, values

MADRID = "Europe/Madrid"


def read(root, cells, zone=MADRID, **keys):
    rows = "".join(f'"{cell}",{number}\n' for number, cell in enumerate(cells))
    return Plant(root, zone, **keys).read(f"time,ph\n{rows}")["ph"]


@pytest.mark.parametrize(
    "cell",
    [
        "2024-03-14 15:30",
        "2024-03-14T15:30:00.0000000",
        "2024-03-14T14:30:00Z",
        "2024-03-14 09:30:00-05:00",
        "2024-03-14 20:00:00 +0530",
        "2024-03-14 14:30 UTC",
        "2024-03-14 15:30 CET",
        "2024/3/14 15:30",
        "14/03/2024 15:30",
        "14.03.2024, 15:30:00,000",
        "3/14/2024 3:30 PM",
        "3/14/2024 3:30:00\u202fp.m.",
        "14-Mar-24 15:30:00",
        "14MAR2024 15:30",
        "Thursday, March 14th, 2024 at 3:30 pm",
        "Thu Mar 14 15:30:00 2024",
        "14. März 2024 15:30",
        "45365.6458333333",
        "45365,645833",
        "1710426600",
        "1710426600000",
        "20240314153000",
    ],
)
def test_spellings_of_one_instant(tmp_path, cell):
    assert stamps(read(tmp_path, [cell])) == ["2024-03-14 14:30"]


def test_midnight_and_noon(tmp_path):
    cells = ["3/14/2024 12:05 AM", "3/14/2024 12:05 PM", "3/14/2024 24:00"]
    expected = ["2024-03-14 00:05", "2024-03-14 12:05", "2024-03-15 00:00"]
    assert stamps(read(tmp_path, cells, "UTC")) == expected


@pytest.mark.parametrize(
    ("cells", "time_format", "first"),
    [
        (["03/04/2022", "13/04/2022"], None, "2022-04-03"),
        (["03/04/2022", "03/14/2022"], None, "2022-03-04"),
        (["04/04/2022"], None, "2022-04-04"),
        (["03/04/2022"], "%d/%m/%Y", "2022-04-03"),
        (["03/04/2022"], "%m/%d/%Y %H:%M", "2022-03-04"),
        (["14/07/28"], "%y/%m/%d", "2014-07-28"),
        (["2022-03-04"], "%Y-%d-%m", "2022-04-03"),
        (["2022-03-04"], "%d/%m/%Y", "2022-03-04"),
        (["00h00 03042022"], "%Hh%M %d%m%Y", "2022-04-03"),
        ([f"{day}/04/22" for day in range(10, 20)], None, "2022-04-10"),
    ],
)
def test_the_file_or_the_key_settles_the_order(tmp_path, cells, time_format, first):
    assert stamps(read(tmp_path, cells, "UTC", time_format=time_format))[0] == f"{first} 00:00"


def test_an_unsettled_order_names_the_key_and_both_choices(tmp_path):
    with pytest.raises(UnreadableFile) as error:
        read(tmp_path, ["04/04/2022 10:00", "05/04/2022 10:00"])
    assert 'time_format = "%d/%m/%Y %H:%M" or time_format = "%m/%d/%Y %H:%M"' in error.value.cause
    assert error.value.line == 3


@pytest.mark.parametrize(
    ("cells", "time_format"),
    [
        (["13/04/2022", "04/13/2022"], None),
        (["04/13/2022"], "%d/%m/%Y"),
        (["2022-04-13 25:00"], None),
        (["2022-04-13 10:00 XYZ"], None),
        (["2022-04-13 13:00 AM"], None),
        (["10:00"], None),
        (["17"], None),
    ],
)
def test_what_is_no_stamp_stops_the_file(tmp_path, cells, time_format):
    with pytest.raises(UnreadableFile, match="time_format"):
        read(tmp_path, cells, time_format=time_format)


@given(
    st.sampled_from(
        [
            (MADRID, datetime(2023, 10, 28, 22, tzinfo=UTC)),
            (MADRID, datetime(2023, 3, 25, 22, tzinfo=UTC)),
            ("America/Santiago", datetime(2023, 4, 2, 0, tzinfo=UTC)),
            ("Australia/Lord_Howe", datetime(2023, 4, 1, 12, tzinfo=UTC)),
        ]
    ),
    st.lists(st.integers(1, 14), min_size=60, max_size=60),
    st.booleans(),
)
def test_a_real_clock_reads_back_across_a_change(tmp_path_factory, change, steps, newest_first):
    zone, moment = change
    moments = [moment := moment + timedelta(minutes=step) for step in [150, *steps, 240]]
    rows = [
        f"{tag},{moment.astimezone(ZoneInfo(zone)):%Y-%m-%d %H:%M},{number}\n"
        for number, moment in enumerate(moments)
        for tag in ("ph", "rate")
    ]
    plant = Plant(tmp_path_factory.mktemp("clock"), zone, **LONG)
    found = plant.read("tag,time,value\n" + "".join(rows[:: -1 if newest_first else 1]))
    for readings in found.values():
        assert stamps(readings) == [f"{moment:%Y-%m-%d %H:%M}" for moment in moments]
        assert values(readings) == list(range(len(moments)))


@pytest.mark.parametrize(
    ("hours", "utc", "order"),
    [
        ([1, 2, 2, 3], [23, 0, 1, 2], [0, 1, 2, 3]),
        ([3, 2, 2, 1], [23, 0, 1, 2], [3, 2, 1, 0]),
        ([1, 2, 3], [23, 0, 2], [0, 1, 2]),
        ([2, 3], [1, 2], [0, 1]),
    ],
)
def test_the_autumn_hour_once_or_twice(tmp_path, hours, utc, order):
    found = read(tmp_path, [f"2023-10-29 {hour:02}:00" for hour in hours])
    assert ([int(stamp[11:13]) for stamp in stamps(found)], values(found)) == (utc, order)


def test_the_hour_that_spring_skips_never_replaces_a_real_reading(tmp_path):
    cells = [f"2023-03-26 {clock}" for clock in ("01:00", "03:00", "02:00", "02:30")]
    found = read(tmp_path, cells)
    assert ([s[11:] for s in stamps(found)], values(found)) == (
        ["00:00", "01:00", "01:30"],
        [0, 1, 3],
    )
    assert "skips in spring" in Plant(tmp_path, MADRID).ingest()[0].remarks[-1]
    assert values(read(tmp_path, cells, timezone="Etc/GMT-1")) == [0, 2, 3, 1]
