import shutil
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import numpy as np
import openpyxl
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.inboxes import survey
from corrocast.config.site import Site
from corrocast.domain.errors import CorrocastError, InvalidInput
from corrocast.domain.readings import file_of
from corrocast.sources import direct, inbox
from corrocast.sources.months import MonthWriter
from tests.support.sources import Lab, Plant, csv, notes, places, stamps, values

A, B, C = "2024-03-01 00:00", "2024-03-01 01:00", "2024-04-01 00:00"


def outcomes(deliveries):
    return [delivery.outcome for delivery in deliveries]


def test_a_correction_wins_and_sending_the_first_file_again_does_not_undo_it(tmp_path):
    plant, first = Plant(tmp_path), csv((A, 7), (B, "Bad"), (C, 9))
    plant.ingest(z=first)
    before = plant.revisions()
    assert "Corrects 1 earlier reading" in plant.ingest(b=csv((A, 7.5)))[0].remarks[-1]
    after = plant.revisions()
    assert (after["2024-03"] != before["2024-03"], after["2024-04"]) == (True, before["2024-04"])
    assert outcomes(plant.ingest(z=first, zz=first)) == ["known"] * 3
    ph = plant.load()["ph"]
    assert (values(ph), notes(ph), plant.revisions()) == ([7.5, None, 9], ["", "Bad", ""], after)
    assert places(ph) == [("inbox/b.csv", 2), ("inbox/z.csv", 3), ("inbox/z.csv", 4)]
    (march,) = plant.layout.readings("plant").glob("2024-03*")
    assert pq.read_table(march)["value"].to_pylist()[:2] == [7, 7.5]


def test_on_one_night_the_later_name_wins_and_an_overlap_adds_nothing(tmp_path):
    plant = Plant(tmp_path)
    plant.ingest(b=csv((A, 2), (B, 2)), a=csv((A, 1)))
    before = plant.revisions()
    plant.ingest(c=csv((B, 2)))
    assert (values(plant.load()["ph"]), plant.revisions()) == ([2, 2], before)
    assert values(survey(plant.site, tmp_path).readings["loop"]["ph"]) == [2, 2]


def test_a_growing_file_adds_its_new_rows_and_leaves_corrections_alone(tmp_path):
    plant = Plant(tmp_path)
    plant.ingest(log=csv((A, 7), (B, 7)))
    plant.ingest(fix=csv((A, 8)))
    plant.ingest(log=csv((A, 7), (B, 6), (C, 9)))
    assert values(plant.load()["ph"]) == [8, 6, 9]
    plant.ingest(log=csv((A, 7), (B, 7)))
    assert values(plant.load()["ph"]) == [8, 6, 9]


def test_readings_outlive_their_file(tmp_path):
    plant = Plant(tmp_path)
    plant.ingest(a=csv((A, 7)))
    plant.ingest(a=csv((B, 8)))
    (plant.inbox / "a.csv").unlink()
    assert (plant.ingest(), values(plant.load()["ph"])) == ([], [7, 8])


def test_a_site_that_never_ran_has_no_readings(tmp_path):
    plant = Plant(tmp_path)
    assert (values(plant.load()["rate"]), plant.revisions()) == ([], {})


def test_untouched_files_are_not_opened_and_a_copied_site_gains_nothing(tmp_path, monkeypatch):
    plant = Plant(tmp_path / "here")
    plant.ingest(a=csv((A, 7)), b=csv((A, 8)))
    shutil.copytree(tmp_path / "here", tmp_path / "there", copy_function=shutil.copy)
    copy = Plant(tmp_path / "there")
    monkeypatch.delattr(inbox, "read_export")
    assert (outcomes(copy.ingest()), copy.revisions()) == (["known"] * 2, plant.revisions())
    monkeypatch.delattr(inbox, "file_checksum")
    assert outcomes(copy.ingest() + plant.ingest()) == ["known"] * 4


def test_an_unreadable_file_is_listed_nightly_and_the_others_go_on(tmp_path):
    plant = Plant(tmp_path)
    for name in ("~$a.xlsx", ".a.csv", "a.csv.part"):
        plant.put(name, "x")
    plant.ingest(a=csv((A, 1), ("?", 2), (C, 3)), b=csv((B, 7)))
    bad, good = plant.ingest()
    assert (bad.file, bad.outcome, bad.line, good.outcome) == (
        "inbox/a.csv",
        "unreadable",
        3,
        "known",
    )
    plant.ingest(a=csv((A, 1)))
    assert values(plant.load()["ph"]) == [1, 7]


def test_a_pattern_finds_its_ending_in_capitals(tmp_path):
    plant = Plant(tmp_path, files="inbox/*.csv")
    plant.put("A.CSV", csv((A, 7)))
    assert outcomes(plant.ingest()) == ["stored"]


def test_an_edited_time_format_retires_what_was_misread(tmp_path):
    Plant(tmp_path, time_format="%m/%d/%Y").ingest(a=csv(("03/04/2024", 1), ("04/04/2024", 2)))
    plant = Plant(tmp_path, time_format="%d/%m/%Y")
    assert outcomes(plant.ingest()) == ["stored"]
    assert stamps(plant.load()["ph"]) == ["2024-04-03 00:00", "2024-04-04 00:00"]
    assert list(plant.revisions()) == ["2024-04"]


def test_an_edited_decimal_keeps_a_correction_whose_file_is_gone(tmp_path):
    plant = Plant(tmp_path, decimal=".")
    plant.ingest(a=f"time;ph\n{A};2.450\n{B};2.460\n")
    plant.ingest(b=csv((A, 2400)))
    (plant.inbox / "b.csv").unlink()
    plant = Plant(tmp_path, decimal=",")
    plant.ingest()
    assert values(plant.load()["ph"]) == [2400, 2460]


def test_an_edited_zone_moves_a_growing_file_and_its_correction(tmp_path):
    plant = Plant(tmp_path)
    plant.ingest(log=csv((A, 1)))
    plant.ingest(fix=csv((A, 5)))
    plant.ingest(log=csv((A, 1), (B, 2)))
    plant = Plant(tmp_path, "Europe/Madrid")
    plant.ingest(log=csv((A, 1), (B, 2), (C, 3)))
    ph = plant.load()["ph"]
    assert (stamps(ph), values(ph)) == (["2024-02-29 23:00", A, "2024-03-31 22:00"], [5, 2, 3])


def test_a_mistaken_edit_loses_nothing(tmp_path):
    Plant(tmp_path).ingest(a=csv((A, 7)))
    assert outcomes(Plant(tmp_path, time="when").ingest()) == ["unreadable"]
    assert values(Plant(tmp_path).load()["ph"]) == [7]


def test_a_new_sensor_or_another_column_finds_its_past(tmp_path):
    Plant(tmp_path).ingest(a=csv((A, 7, 300, 8), header="time,ph,orp,ph2"))
    plant = Plant(tmp_path, sensors={"ph": {"column": "ph2"}, "orp": {}})
    plant.ingest()
    assert {key: values(r) for key, r in plant.load().items()} == {
        "ph": [8],
        "orp": [300],
        "rate": [],
    }


def test_a_renamed_tag_continues_its_history(tmp_path):
    Plant(tmp_path).ingest(a=csv((A, 7)))
    (tmp_path / "inbox/a.csv").unlink()
    plant = Plant(tmp_path, renamed={"AI-7": "ph"})
    plant.ingest(b=csv((B, 8), header="time,AI-7"))
    assert values(plant.load()["ph"]) == [7, 8]


def test_a_circuit_joins_its_sources(tmp_path):
    plant = Plant(tmp_path)
    sources = {name: {"files": f"inbox/{name}.csv", "time": "time"} for name in "ab"}
    circuit = {"sources": ["a", "b"], "probe": {"unit": "mpy"}, "sensors": {"ph": {}}}
    plant.site = Site(name="T", timezone="UTC", sources=sources, circuits={"loop": circuit})
    plant.ingest(a=csv((A, 7)), b=csv((B, 2), header="time,rate"))
    files = sorted(plant.inbox.iterdir())
    for read in (plant.load(), direct.read_readings(plant.site, "loop", files)):
        assert (values(read["ph"]), values(read["rate"])) == ([7], [2])
    with pytest.raises(InvalidInput, match="one file for each source"):
        direct.read_readings(plant.site, "loop", files[:1])


def test_a_night_that_dies_before_its_commit_is_made_good(tmp_path, monkeypatch):
    plants = [Plant(tmp_path / name) for name in "ab"]
    for plant in plants:
        plant.ingest(a=csv((A, 7)))
        plant.put("b.csv", csv((A, "Bad"), (C, 9)))
    write = MonthWriter.write
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(MonthWriter, "write", lambda self: (write(self), 1 / 0))
        plants[0].ingest()
    assert values(plants[0].load()["ph"]) == [7]
    assert plants[0].ingest() == plants[1].ingest()
    assert plants[0].revisions() == plants[1].revisions()
    assert notes(plants[0].load()["ph"]) == ["Bad", ""]


def test_a_damaged_month_is_read_from_its_spare_and_named_when_that_fails_too(tmp_path):
    plant = Plant(tmp_path)
    plant.ingest(a=csv((A, 7)))
    (month,) = plant.layout.readings("plant").iterdir()
    month.write_bytes(month.read_bytes().replace(np.float64(7).tobytes(), np.float64(9).tobytes()))
    assert values(plant.load()["ph"]) == [7]
    plant.layout.spare(month).write_text("x")
    with pytest.raises(CorrocastError, match=r"2024-03.* damaged.*corrocast repair"):
        plant.load()


@settings(max_examples=25)
@given(
    st.data(),
    st.dictionaries(st.integers(0, 90), st.sampled_from([7.1, 7.2, 7.4, "Bad", ""]), min_size=20),
)
def test_order_splitting_and_repeats_leave_the_daily_values(tmp_path_factory, data, cells):
    start = datetime(2024, 3, 30, 20, tzinfo=UTC)
    rows = [((start + timedelta(minutes=47 * n)).isoformat(), cells[n]) for n in sorted(cells)]
    whole, parts = (Plant(tmp_path_factory.mktemp("site"), "Europe/Madrid") for _ in range(2))
    whole.ingest(a=csv(*rows))
    shuffled = data.draw(st.permutations(rows))
    cuts = [0, *sorted(data.draw(st.lists(st.integers(0, len(rows)), max_size=3))), len(rows)]
    files = [csv(*shuffled[max(a - 2, 0) : b]) for a, b in pairwise(cuts)]
    for number, content in enumerate(
        files + data.draw(st.lists(st.sampled_from(files), max_size=2))
    ):
        parts.put(f"{9 - number}.csv", content)
        if data.draw(st.booleans()):
            parts.ingest()
    parts.ingest()
    assert parts.history().first_day == whole.history().first_day
    np.testing.assert_array_equal(parts.history().daily, whole.history().daily)
    assert values(whole.load()["ph"]) == [None if v == "Bad" else v for _, v in rows if v]


def test_a_line_of_a_rolling_export_names_its_version_and_a_growing_files_does_not(tmp_path):
    plant = Plant(tmp_path)
    plant.ingest(log=csv((A, 1)).rstrip())
    plant.ingest(log=csv((A, 1), (B, 2)))
    assert places(plant.load()["ph"]) == [("inbox/log.csv", 2), ("inbox/log.csv", 3)]
    before = plant.revisions()["2024-03"]
    plant.ingest(log=csv((B, 2), (C, 3)))
    today = datetime.now(UTC).date()
    assert (cited := places(plant.load()["ph"])) == [
        (f"inbox/log.csv (version 1, read {today})", 2),
        (f"inbox/log.csv (version 2, read {today})", 3),
        ("inbox/log.csv", 3),
    ]
    assert {file_of(name) for name, _ in cited} == {"inbox/log.csv"}
    assert plant.revisions()["2024-03"] != before  # Its findings are written again.
    plant.ingest(log=csv((C, 3), ("2024-04-02 00:00", 4)))
    march = plant.revisions()["2024-03"]
    plant.ingest(log=csv(("2024-04-02 00:00", 4), ("2024-04-03 00:00", 5)))
    assert plant.revisions()["2024-03"] == march


def test_a_lab_row_that_left_its_file_names_the_version_that_had_it(tmp_path):
    lab, header = Lab(tmp_path, id="id"), "id,material,temperature,rate"
    lab.rows(log=csv(("a", "P110", 60, 1), header=header))
    rows = lab.rows(log=csv(("b", "P110", 70, 2), header=header))
    assert [name.partition(",")[0] for name in rows.file] == [
        "inbox/log.csv (version 1",
        "inbox/log.csv",
    ]


@pytest.mark.parametrize("cell", ["Z1048576", "CQ1048576", "XFD1048576", "XFD900", "A1048576"])
def test_a_workbook_with_a_stray_far_cell_is_refused_and_the_others_go_on(tmp_path, cell):
    plant = Plant(tmp_path)
    book = openpyxl.Workbook()
    book.active.append(["time", "ph"])
    book.active.append([A, 7])
    book.active[cell].number_format = "0.0"
    book.save(plant.inbox / "formatted.xlsx")
    book.active[cell] = "x"
    book.save(plant.inbox / "stray.xlsx")
    formatted, stray = plant.ingest()
    assert (formatted.outcome, stray.outcome) == ("stored", "unreadable")
    assert f"row {book.active[cell].row} " in stray.cause and "stray cells" in stray.cause
