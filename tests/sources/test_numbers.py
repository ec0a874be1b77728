import pytest
from hypothesis import given
from hypothesis import strategies as st

from corrocast.domain.errors import UnreadableFile
from corrocast.sources.numbers import spelling
from tests.support.sources import Plant, notes, values


def column(root, cells, sensor=None, separator=";", **keys):
    rows = "".join(f'2024-03-01 00:{n:02}{separator}"{cell}"\n' for n, cell in enumerate(cells))
    return Plant(root, sensors={"x": sensor or {}}, **keys).read(f"time{separator}x\n{rows}")["x"]


@pytest.mark.parametrize(
    "text",
    [
        "Bad Input",
        "I/O Timeout",
        "#VALUE!",
        "[-11059] No Good Data For Calculation",
        "-9999",
        "-32768",
        "NaN",
        "inf",
        "1e999",
        "ND",
        "Off",
        "-",
        "1.2.3",
        "7-8",
        "0x10",
    ],
)
def test_a_status_is_a_reading_without_a_value(tmp_path, text):
    read = column(tmp_path, ["1.5", text, "", "2"])
    assert (values(read), notes(read)) == ([1.5, None, 2], ["", text, ""])


@pytest.mark.parametrize(
    ("cells", "keys", "numbers"),
    [
        (["2.450", "7,5"], {}, [2450, 7.5]),
        (["2.450", "7.5"], {}, [2.45, 7.5]),
        (["2,450", "0,125"], {}, [2.45, 0.125]),
        (["2,450", "1,234.5"], {}, [2450, 1234.5]),
        (["2.450", "1.234.567"], {}, [2450, 1234567]),
        (["2.450"], {"decimal": ","}, [2450]),
        (["2.450"], {"decimal": "."}, [2.45]),
        (["2,450"], {"decimal": ","}, [2.45]),
        (["2.450"], {"separator": ","}, [2.45]),
        (["1 234,5", "−3", "-4,3E-04", "+2"], {}, [1234.5, -3, -4.3e-4, 2]),
        (["5", "-1", "-9999,0"], {"missing": [-1]}, [5, None, None]),
    ],
)
def test_decimal_marks(tmp_path, cells, keys, numbers):
    assert values(column(tmp_path, cells, **keys)) == numbers


@pytest.mark.parametrize(
    ("cells", "keys"),
    [
        (["12", "2.450"], {}),
        (["12", "2,450"], {"separator": ","}),
        (["1,5", "2.450", "1.5"], {}),
        (["2.450", "7.5"], {"decimal": ","}),
        (["2,450", "7,5"], {"decimal": "."}),
    ],
)
def test_an_unsettled_mark_names_the_key(tmp_path, cells, keys):
    with pytest.raises(UnreadableFile, match="decimal = ") as error:
        column(tmp_path, cells, **keys)
    assert error.value.line == 3


def test_another_column_settles_the_mark(tmp_path):
    read = Plant(tmp_path).read("time;ph;other\n2024-03-01;2.450;7,5\n")
    assert values(read["ph"]) == [2450]


def test_censored_values_keep_bound_and_qualifier(tmp_path):
    read = column(tmp_path, ["<0.05", "> 200", "ND"])
    assert (values(read), notes(read)) == ([0.05, 200, None], ["<0.05", "> 200", "ND"])


def test_words_count_only_for_a_state(tmp_path):
    read = column(tmp_path, ["TRUE", "off", "1", "Bad"], {"kind": "running"})
    assert (values(read), notes(read)) == ([1, 0, 1, None], ["", "", "", "Bad"])


def test_a_unit_in_the_cell_must_be_the_declared_one(tmp_path):
    read = column(tmp_path, ["21.5 °C", "70 °F"], {"unit": "degC"})
    assert (values(read), notes(read)[0]) == ([21.5, None], "")


def test_7999_is_a_sentinel_only_far_from_the_other_readings(tmp_path):
    assert values(column(tmp_path, [370, 7999])) == [370, None]
    assert values(column(tmp_path, [7950, 7999])) == [7950, 7999]
    saturated = column(tmp_path, [370, 7999], {"saturates_at": 7999})
    assert (values(saturated), notes(saturated)) == ([370, 7999], ["", ""])


@given(st.floats(-1e9, 1e9), st.integers(0, 6), st.sampled_from([".,", ",.", ", ", ".'"]))
def test_any_grouped_number_reads_back(number, places, marks):
    text = f"{number:,.{places}f}".translate(str.maketrans(".,", marks))
    assert spelling(text).by_mark[marks[0]] == float(f"{number:.{places}f}")
