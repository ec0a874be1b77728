"""In these exports each tag has its own stamps, or the stamps have no heading."""

import pytest

from corrocast.domain.errors import UnreadableFile
from tests.support.sources import Plant, stamps, values

ROWS = (
    "2024-04-03 00:00,7.1,2024-04-03 06:00,2.5\n"
    "2024-04-03 01:00,7.2,2024-04-05 00:00,3.5\n"
    "2024-04-03 02:00,7.3,,\n"
)


@pytest.mark.parametrize(
    ("header", "time"),
    [("time,ph,rate time,rate", "time"), ("T,ph,T,rate", "column 1"), (",ph,,rate", "column 1")],
)
def test_each_tag_takes_its_own_stamps(tmp_path, header, time):
    found = Plant(tmp_path, paired=True, time=time).read(f"{header}\n{ROWS}")
    assert stamps(found["rate"]) == ["2024-04-03 06:00", "2024-04-05 00:00"]
    assert (values(found["rate"]), values(found["ph"])) == ([2.5, 3.5], [7.1, 7.2, 7.3])


def test_a_second_column_of_dates_is_never_guessed_at(tmp_path):
    content = f"time,ph,calibrated,rate\n{ROWS}"
    with pytest.raises(UnreadableFile, match="paired = true"):
        Plant(tmp_path).read(content)
    found = Plant(tmp_path, paired=False).read(content)
    assert stamps(found["rate"]) == ["2024-04-03 00:00", "2024-04-03 01:00"]


def test_stamps_in_two_zones_are_no_pairs(tmp_path):
    found = Plant(tmp_path).read("time,utc,ph\n2024-04-03 02:00,2024-04-03 00:00,7.1\n")
    assert stamps(found["ph"]) == ["2024-04-03 02:00"]


def test_stamps_without_a_heading(tmp_path):
    content = "Title,,\n,ph,rate\n,pH,mpy\n2024-04-03 00:00,7.1,2\n,,\n2024-04-03 01:00,7.2,3\n"
    assert values(Plant(tmp_path, time="column 1").read(content)["ph"]) == [7.1, 7.2]
