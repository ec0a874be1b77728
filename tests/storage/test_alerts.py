from dataclasses import replace
from datetime import date, timedelta

from hypothesis import given
from hypothesis import strategies as st

from corrocast.domain.alerts import Alert
from corrocast.storage.alert_log import open_alerts, reconcile, unqueued_alerts
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger

NIGHTS = [date(2025, 3, 1) + timedelta(night) for night in range(6)]
PH = Alert("drift", "loop/ph", "inputs", date(2025, 2, 20), "It moved.")
OVER = Alert("corrosion", "loop", "limit", date(2025, 2, 27), "It is over.")
OTHER = Alert("data", "loop2/ph", "stale", date(2025, 2, 25), "It stopped.")


def test_an_alert_opens_once_keeps_its_start_and_closes(tmp_path):
    layout = Layout(tmp_path)
    assert reconcile(layout, NIGHTS[0], [PH], set()) == ([PH], [])
    later = replace(PH, since=NIGHTS[1], message="It moved further.")
    assert reconcile(layout, NIGHTS[1], [later], set()) == ([], [])
    refreshed = replace(PH, message="It moved further.")
    assert open_alerts(layout) == [refreshed]
    assert reconcile(layout, NIGHTS[2], [], set()) == ([], [refreshed])
    assert [len(open_alerts(layout, night)) for night in NIGHTS[:3]] == [1, 1, 0]
    assert reconcile(layout, NIGHTS[3], [later], set()) == ([later], [])


def test_a_failed_circuit_keeps_its_alerts(tmp_path):
    layout = Layout(tmp_path)
    reconcile(layout, NIGHTS[0], [PH, OVER, OTHER], set())
    assert reconcile(layout, NIGHTS[1], [], {"loop"}) == ([], [OTHER])
    assert open_alerts(layout) == [OVER, PH]


def test_a_rerun_takes_up_what_the_same_night_closed(tmp_path):
    layout = Layout(tmp_path)
    reconcile(layout, NIGHTS[0], [PH], set())
    reconcile(layout, NIGHTS[1], [], set())
    assert reconcile(layout, NIGHTS[1], [PH], set()) == ([], [])
    assert open_alerts(layout) == [PH]


@given(st.lists(st.sets(st.sampled_from([PH, OVER, OTHER])), max_size=len(NIGHTS)))
def test_each_night_gives_what_changed_however_often_it_runs(tmp_path_factory, nights):
    layout, before = Layout(tmp_path_factory.mktemp("site")), set()
    for night, holding in zip(NIGHTS, nights, strict=False):
        for _ in range(2):
            opened, closed = reconcile(layout, night, list(holding), set())
            assert (set(opened), set(closed)) == (holding - before, before - holding)
        assert set(open_alerts(layout)) == holding
        before = holding


def test_an_alert_speaks_again_only_when_it_gets_worse(tmp_path):
    layout, spoken = Layout(tmp_path), []
    for night, verdict in zip(
        NIGHTS, ["suspect", "suspect", "over", "over", "suspect"], strict=False
    ):
        reconcile(layout, night, [replace(OVER, verdict=verdict)], set())
        with ledger(layout, write=True) as db:
            spoken.append([alert.verdict for alert in unqueued_alerts(db)])
            db.execute("UPDATE alerts SET queued = 1")
    assert spoken == [["suspect"], [], ["over"], [], []]
