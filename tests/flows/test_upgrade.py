"""A site that the first release (commit e685e7e) wrote opens whole, and answers before a run."""

import shutil
import signal
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import httpx
import numpy as np
import pytest
from feast import FeatureStore

from corrocast.config.site import load_site
from corrocast.features.online import OnlineStore
from corrocast.flows.checkup import check_state
from corrocast.sources.stored import load_readings
from corrocast.storage.feature_files import load_history, load_specimens
from corrocast.storage.layout import Layout
from tests.support.commands import answer, corrocast, serving
from tests.support.service import write_csv
from tests.support.sites import add_to_site

# The release ran once on 45 invented days and three lab rows. Then its forecast was pinned, and its
# inbox, logs, reports, kept folds and Prefect's database were deleted.
RELEASED = Path(__file__).with_name("trained_site_of_format_1.zip")
CIRCUIT, NIGHT = "cooling_loop", "2025-02-14"
# This opens a site as a run and a service do, and dies just before its Nth rename or deletion.
KILLED_MIGRATION = f"""
import itertools, os, sys
from pathlib import Path
from corrocast.config.site import load_site
from corrocast.features.store import open_store
from corrocast.flows.checkup import check_state
from corrocast.storage.layout import Layout
import corrocast.features.views

def migrate(root, last):
    steps = itertools.count(1)
    def hook(event, arguments):
        if event in ("os.rename", "os.remove") and os.path.exists(arguments[0]):
            if next(steps) == last:
                os.kill(os.getpid(), {signal.SIGKILL:d})
    sys.addaudithook(hook)
    check_state(site := load_site(root), Layout(root))
    open_store(Layout(root), site.policy)

for root in map(Path, sys.argv[1:]):
    if not (child := os.fork()):
        migrate(root, int(root.name))
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


def released(root):
    shutil.unpack_archive(RELEASED, root)
    return Layout(root)


def records(layout):
    with closing(sqlite3.connect(layout.ledger)) as db:
        tables = ("versions", "champions", "alerts", "issued")
        return {table: db.execute(f"SELECT * FROM {table}").fetchall() for table in tables}


def assert_whole(layout):
    site, history = load_site(layout.root), load_history(layout, CIRCUIT)
    assert [len(each.time) for each in load_readings(site, layout, CIRCUIT).values()] == [1080] * 2
    window = OnlineStore(layout, site.policy).window(CIRCUIT).select(history.units)
    np.testing.assert_array_equal(window.hourly, history.hourly[-28:])
    store = FeatureStore(repo_path=str(layout.home("feast")))
    row = store.get_online_features([f"{CIRCUIT}_daily:ph"], [{"circuit": CIRCUIT}]).to_dict()
    assert row["ph"] == [history.column("ph")[-1]]
    assert not list(layout.state.rglob("registry.sqlite"))


def test_it_answers_before_its_next_run(tmp_path):
    layout = released(tmp_path / "site")
    before, site = records(layout), ("--site", layout.root)
    assert all(before.values())
    assert answer("status", *site)["problems"][f"{CIRCUIT}/forecast"]["champion"]
    assert len(corrocast("export", "daily", CIRCUIT, *site).stdout.splitlines()) == 1 + 45
    day = [{"time": f"{NIGHT} {hour:02}:00", "ph": 8 + hour / 200} for hour in range(24)]
    write_csv(asked := tmp_path / "asked.csv", day)
    assert NIGHT in corrocast("predict", f"{CIRCUIT}/sensor", asked, *site).stdout
    add_to_site(layout.root, "[policy]\nstale_after_days = 36500")  # The readings are old by now.
    with serving(layout.root) as url:
        estimate, forecast = (
            httpx.post(f"{url}/v1/{route}", json={"circuit": CIRCUIT}).json()["predictions"]
            for route in ("estimate", "forecast")
        )
    with closing(sqlite3.connect(layout.ledger)) as db:
        query = "SELECT rate FROM issued WHERE issued = ? ORDER BY day"
        issued = [rate for (rate,) in db.execute(query, (NIGHT,))]
    assert [each["rate"] for each in (estimate[-1], *forecast)] == pytest.approx(issued, rel=1e-3)
    assert_whole(layout)
    assert records(layout) == before


def test_a_kill_at_any_step_of_the_migration_loses_nothing(tmp_path):
    steps = [1, 2, 3, 4, 6, 8, 9, 10, 11, 99]
    layouts = [released(tmp_path / str(step)) for step in steps]
    before = records(layouts[0])
    program = [sys.executable, "-c", KILLED_MIGRATION]
    exits = corrocast(*(layout.root for layout in layouts), command=program).stdout.split()
    assert exits[:7] == [f"-{signal.SIGKILL:d}"] * 7 and exits[-1] == "0"
    for layout in layouts:
        assert_whole(layout)
        check_state(load_site(layout.root), layout)
        assert records(layout) == before


@pytest.mark.acceptance
def test_its_next_run_keeps_the_pin_and_names_the_specimens(tmp_path):
    layout = released(tmp_path / "site")
    before = records(layout)
    assert answer("run", "--site", layout.root, "--as-of", NIGHT)["failures"] == []
    after = records(layout)
    assert (f"{CIRCUIT}/forecast", 1, "pin") in after["champions"]
    assert {row[:4] for row in before["issued"]} <= {row[:4] for row in after["issued"]}
    assert list(load_specimens(layout, "coupons").provenance.id) == ["A-1", "A-2", "A-3"]
    assert_whole(layout)
