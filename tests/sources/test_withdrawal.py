from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.inboxes import survey
from corrocast.domain.errors import ConfigurationError
from corrocast.sources.overwrite_alerts import OPEN_NIGHTS, overwrite_alerts
from corrocast.sources.withdrawal import withdraw
from tests.support.sources import Lab, Plant, csv, values

NIGHT = date(2024, 4, 1)


def rates(*daily, first=1):
    rows = ((f"2024-03-{day:02} 12:00", rate) for day, rate in enumerate(daily, first))
    return csv(*rows, header="time,rate")


def coupons(*daily):
    rows = ((f"c{n}", "P110", 60 + n, rate) for n, rate in enumerate(daily))
    return csv(*rows, header="id,material,temperature,rate")


def stored(plant):
    return values(plant.load()["rate"])


def alerts(folder, night=NIGHT):
    return overwrite_alerts(folder.site, folder.layout, night)


def test_another_circuits_export_is_reported_and_withdrawn_after_it_was_deleted(tmp_path):
    plant = Plant(tmp_path)
    plant.ingest(right=rates(12, 12, 12))
    plant.ingest(wrong=rates(1.5, 1.5, 1.5, 1.5))
    (plant.inbox / "wrong.csv").unlink()
    plant.ingest(again=rates(12, 12, 12))
    (alert,) = alerts(plant)
    assert (alert.kind, alert.subject) == ("data", "loop")
    assert "from about 12 to 1.5" in alert.message and "withdraw inbox/wrong.csv" in alert.message
    before = plant.revisions()
    assert withdraw(plant.layout, "inbox/wrong.csv").rows == 4
    assert (stored(plant), alerts(plant)) == ([12, 12, 12], [])
    assert plant.revisions() != before


def test_withdrawn_content_stays_out_under_any_name_and_key_until_that_is_undone(tmp_path):
    plant = Plant(tmp_path)
    plant.ingest(right=rates(12))
    plant.ingest(wrong=rates(1.5), copy=rates(1.5))
    withdraw(plant.layout, "inbox/wrong.csv")
    plant = Plant(tmp_path, decimal=".")
    assert "was withdrawn" in plant.ingest(zcopy=rates(1.5))[-1].remarks[0]
    assert stored(plant) == [12]
    assert values(survey(plant.site, tmp_path).readings["loop"]["rate"]) == [12]
    assert withdraw(plant.layout, "inbox/wrong.csv").versions == []
    withdraw(plant.layout, "inbox/wrong.csv", undo=True)
    plant.ingest()
    assert stored(plant) == [1.5]


def test_a_wrong_version_under_the_right_name_leaves_the_versions_before_it(tmp_path):
    plant = Plant(tmp_path)
    for content in (rates(12, 12), rates(12, 12, 12), rates(1.5, 1.5, 1.5), rates(*[1.5] * 4)):
        plant.ingest(log=content)
    done = withdraw(plant.layout, "inbox/log.csv")
    assert (done.versions, done.standing, stored(plant)) == ([3, 4], [1, 2], [12] * 3)
    plant.ingest(log=rates(12, 12, 12, 13))
    assert (stored(plant), alerts(plant)) == ([12, 12, 12, 13], [])
    withdraw(plant.layout, "inbox/log.csv", from_version=1)
    assert stored(plant) == []


def test_a_value_that_many_files_gave_outlasts_all_but_the_last(tmp_path):
    plant = Plant(tmp_path)
    plant.ingest(**{name: rates(7, n) for n, name in enumerate("abcde")})
    for name in "abcd":
        withdraw(plant.layout, f"inbox/{name}.csv")
    plant.ingest()
    assert stored(plant) == [7, 4]


def test_a_file_that_only_confirmed_a_misread_value_does_not_keep_it(tmp_path):
    plant, header = Plant(tmp_path, decimal="."), "time;rate\n2024-03-01 12:00;2.450\n"
    plant.ingest(a=header, b=header + "\n")
    (plant.inbox / "b.csv").unlink()
    plant = Plant(tmp_path, decimal=",")
    plant.ingest()
    assert stored(plant) == [2450]


@settings(max_examples=20)
@given(st.data(), st.lists(st.lists(st.integers(1, 3), max_size=4), min_size=1, max_size=5))
def test_withdrawing_gives_what_never_sending_would_have(tmp_path_factory, data, files):
    wrong = data.draw(st.sets(st.integers(0, len(files) - 1), min_size=1, max_size=2))
    sent, spared = (Plant(tmp_path_factory.mktemp("site")) for _ in range(2))
    for number, daily in enumerate(files):
        for plant in (sent,) if number in wrong else (sent, spared):
            path = plant.put(f"{number}.csv", rates(*daily) + "\n" * number)
            plant.ingest()
            path.unlink()
    for number in wrong:
        withdraw(sent.layout, f"inbox/{number}.csv")
    assert stored(sent) == stored(spared)


@pytest.mark.parametrize(
    ("later", "reported"),
    [
        ([12.001] * 10, False),
        ([13] * 3, False),
        ([1.5], False),
        ([13] * 7, True),
        ([1.5] * 2, True),
        (["Bad"] * 2, True),
    ],
)
def test_rounding_and_small_corrections_raise_no_alert(tmp_path, later, reported):
    plant = Plant(tmp_path)
    plant.ingest(a=rates(*[12] * 10), b=rates(*later))
    assert bool(alerts(plant)) == reported


def test_the_alert_ends_in_time_or_when_the_right_values_are_back(tmp_path):
    plant = Plant(tmp_path)
    plant.ingest(a=rates(12, 12), b=rates(1.5, 1.5, 1.5))
    assert alerts(plant) == alerts(plant, NIGHT + timedelta(OPEN_NIGHTS - 1)) != []
    assert alerts(plant, NIGHT + timedelta(OPEN_NIGHTS)) == []
    plant.ingest(c=rates(12, 12) + "\n")
    assert alerts(plant) == []


@pytest.mark.parametrize(("study", "name"), [({"id": "id"}, "other"), ({}, "rows")])
def test_a_lab_file_that_replaces_rows_is_reported_and_withdrawn(tmp_path, study, name):
    lab = Lab(tmp_path, **study)
    lab.rows(rows=coupons(1, 2, 3, 4, 5))
    assert lab.rates(**{name: coupons(*[9] * 5)}) == [9] * 5
    assert [alert.subject for alert in alerts(lab)] == ["coupons"]
    withdraw(lab.layout, f"inbox/{name}.csv")
    assert (lab.rates(), alerts(lab)) == ([1, 2, 3, 4, 5], [])


def test_an_unknown_file_or_version_is_refused(tmp_path):
    plant = Plant(tmp_path)
    plant.ingest(march=rates(1))
    with pytest.raises(ConfigurationError, match=r"inbox/march\.csv"):
        withdraw(plant.layout, "inbox/marhc.csv")
    with pytest.raises(ConfigurationError, match="no version 2"):
        withdraw(plant.layout, "inbox/march.csv", from_version=2)
