import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from corrocast.config.site import load_site
from corrocast.domain.errors import DamagedState
from corrocast.flows.checkup import check_state
from corrocast.flows.repair import repair
from corrocast.inference.champion import load_champion
from corrocast.services import registry
from corrocast.sources.inbox import ingest
from corrocast.sources.stored import load_lab_rows, load_readings
from corrocast.sources.withdrawal import withdraw
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import FORMAT_VERSION, ledger
from corrocast.storage.runs import holding
from corrocast.storage.summary import site_status
from corrocast.storage.versions import CARD, champions, version_folder
from tests.support.commands import answer, corrocast
from tests.support.service import RATE, ROW, write_csv
from tests.support.sites import champions as summary_champions
from tests.support.sites import predictions
from tests.support.sources import csv, notes, places, values

# The first release wrote this site from invented rows. Of its four files only new.csv is still in
# the inbox, and one that has left had corrected its 4 mpy to 4.5. It has one small champion.
FORMAT_1 = Path(__file__).with_name("site_of_format_1.zip")
RATES = [2, 3, 4.5, 5]
HARMS = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "cut": lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size // 2]),
    "clipped": lambda path: path.write_bytes(path.read_bytes()[:-3]),
}


class Works:
    def __init__(self, root):
        self.root, self.layout, self.site = root, Layout(root), load_site(root)

    def night(self, **files):
        for name, rows in files.items():
            (self.root / f"inbox/plant/{name}.csv").write_text(csv(*rows, header="time,rate"))
        said = check_state(self.site, self.layout)
        ingest(self.site, self.layout)
        return said

    def repair(self):
        return repair(self.site, self.layout)

    def readings(self, key="rate"):
        return load_readings(self.site, self.layout, "loop")[key]

    def contents(self):
        return (
            values(self.readings()),
            places(self.readings()),
            notes(self.readings("ph")),
            load_lab_rows(self.site, self.layout, "coupons").rate.tolist(),
            load_champion(self.layout, RATE).card.version,
            champions(self.layout)[RATE].held,
        )

    def files(self):
        return sorted(path for path in self.layout.state.rglob("*") if path.is_file())


@pytest.fixture
def old(tmp_path):
    shutil.unpack_archive(FORMAT_1, tmp_path / "site")
    return Works(tmp_path / "site")


@pytest.fixture
def works(old):
    """It is of today's format, with a pin and a withdrawn file that lies in the inbox."""
    old.night(wrong=[("2024-03-11 12:00", 0.1)])
    withdraw(old.layout, "inbox/plant/wrong.csv")
    registry.pin(old.layout, RATE, "1")
    old.night()
    assert values(old.readings()) == RATES
    return old


@pytest.mark.parametrize("harm", HARMS)
def test_each_stored_file_is_recovered_or_refused_and_nothing_is_lost(works, tmp_path, harm):
    expected, refused = works.contents(), []
    for number, original in enumerate(works.files()):
        copy = Works(shutil.copytree(works.root, tmp_path / str(number)))
        HARMS[harm](path := copy.root / original.relative_to(works.root))
        try:
            copy.night()
        except DamagedState as error:
            assert str(path) in str(error) and "corrocast repair" in str(error)
            refused.append(path.name)
            assert copy.repair().lost == []
            copy.night()
        assert copy.contents() == expected, path
        assert copy.night() == []
        if path.suffix not in (".sqlite", ".lock") and "set-aside" not in path.parts:
            assert path.read_bytes() == original.read_bytes(), path
    assert refused == ["ledger.sqlite"]


def test_an_older_ledger_is_refused_by_readers_and_writers_and_the_latest_comes_back(works):
    older = works.layout.ledger.read_bytes()
    (works.root / "inbox/lab/more.csv").write_text("material,temperature,rate\nP110,90,7\n")
    works.night(april=[("2024-03-20 12:00", 6), ("2024-04-01 12:00", 7)])
    for name in ("plant/april.csv", "lab/more.csv"):
        (works.root / "inbox" / name).unlink()
    expected = works.contents()
    works.layout.ledger.write_bytes(older)
    for attempt in (works.night, works.contents, lambda: registry.unpin(works.layout, RATE)):
        with pytest.raises(DamagedState, match="older copy"):
            attempt()
    assert works.repair().lost == []
    assert works.contents() == expected


def test_readings_outlive_older_copies_of_both_ledgers(works):
    older = {path: path.read_bytes() for path in (works.layout.ledger, works.layout.spare_ledger)}
    works.night(april=[("2024-03-20 12:00", 6), ("2024-04-01 12:00", 7)])
    (works.root / "inbox/plant/april.csv").unlink()
    works.night()
    for path, content in older.items():
        path.write_bytes(content)
    with pytest.raises(DamagedState, match="corrocast repair"):
        works.night()
    assert "unknown file" in works.repair().lost[0]
    works.night()
    assert values(works.readings()) == [*RATES, 6, 7]


def test_a_month_without_a_sound_copy_is_named_and_read_again_as_far_as_it_can_be(works):
    for path in works.layout.state.rglob("2024-0[13]-*.parquet"):
        HARMS["cut"](path)
    with pytest.raises(DamagedState, match=r"2024-01.*corrocast repair"):
        works.night()
    assert [re.search(r"in (2024-\d+) may", line)[1] for line in works.repair().lost] == [
        "2024-01",
        "2024-03",
    ]
    assert (works.night(), values(works.readings())) == ([], [3, 4, 5])


@pytest.mark.parametrize("harm", HARMS)
def test_a_ledger_that_never_had_a_spare_is_rebuilt_from_the_readings(old, harm):
    HARMS[harm](old.layout.ledger)
    before = {path: path.read_bytes() for path in old.files()}
    with pytest.raises(DamagedState, match=r"ledger\.sqlite.*corrocast repair"):
        old.night()
    assert {path: path.read_bytes() for path in old.files()} == before
    assert any("Rows of coupons may be missing" in line for line in old.repair().lost)
    old.night()
    assert values(old.readings()) == RATES
    assert places(old.readings())[-1] == ("inbox/plant/new.csv", 3)
    assert load_champion(old.layout, RATE).card.version == "1"
    again = old.repair()
    assert (again.done, again.lost) == ([], [])
    withdraw(old.layout, "inbox/plant/new.csv")
    assert values(old.readings()) == RATES[:3]


def format_of(layout):
    with closing(sqlite3.connect(layout.ledger)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


def test_a_site_of_format_1_answers_unchanged_and_its_first_run_upgrades_it(old, tmp_path):
    write_csv(question := tmp_path / "question.csv", [ROW])
    before = old.layout.ledger.read_bytes()
    assert answer("status", "--site", old.root)["problems"][RATE]["version"] == "1"
    assert "rate" in corrocast("predict", RATE, question, "--site", old.root).stdout
    expected = old.contents()
    assert (expected[0], expected[3], old.layout.ledger.read_bytes()) == (RATES, [1.5, 2.5], before)
    assert old.night() == []
    assert (old.contents(), format_of(old.layout)) == (expected, FORMAT_VERSION)


def test_an_upgrade_that_is_killed_at_any_file_is_taken_up_again(old, tmp_path, monkeypatch):
    expected, replace = old.contents(), Path.replace
    for stop in range(100):
        copy, budget = Works(shutil.copytree(old.root, tmp_path / str(stop))), iter(range(stop))

        def dying(path, target, budget=budget):
            if next(budget, None) is None:
                raise KeyboardInterrupt
            return replace(path, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", dying)
            try:
                copy.night()
                break
            except KeyboardInterrupt:
                pass
        copy.night()
        assert copy.contents() == expected
    assert 5 < stop < 99


def test_a_ledger_damaged_inside_is_refused(works):
    with ledger(works.layout) as db:
        page = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'issued'").fetchone()[0]
        size = db.execute("PRAGMA page_size").fetchone()[0]
    with works.layout.ledger.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    with pytest.raises(DamagedState, match="corrocast repair"):
        works.night()
    assert (works.repair().lost, values(works.readings())) == ([], RATES)


def test_a_damaged_champion_shows_in_the_status_until_it_is_restored(works):
    HARMS["cut"](card := version_folder(works.layout, RATE, 1) / CARD)
    status = site_status(works.layout)
    assert status["status"] != "ok" and status["problems"][RATE]["champion"] is None
    shown = corrocast("status", "--site", works.root).stdout
    assert re.search(r"card\.json.*corrocast repair", shown)
    works.repair()
    assert site_status(works.layout)["problems"][RATE]["champion"]
    for path in (card, works.layout.spare(card)):
        HARMS["cut"](path)
    assert f"corrocast unpin {RATE}" in works.repair().lost[0]


def test_the_commands_say_what_they_did_and_wait_their_turn(works):
    works.layout.ledger.unlink()
    site = ("--site", works.root)
    refusal = corrocast("withdraw", "inbox/plant/fix.csv", *site, status=1).stderr
    assert "ledger.sqlite" in refusal and "corrocast repair" in refusal
    with holding(works.layout):
        corrocast("repair", *site, status=3)
    assert answer("repair", *site) == {
        "done": ["Restored state/ledger.sqlite from its spare copy."],
        "lost": [],
    }
    with holding(works.layout):
        corrocast("withdraw", "inbox/plant/fix.csv", *site, status=3)
    assert answer("withdraw", "inbox/plant/fix.csv", *site)["rows"] == 1
    assert values(works.readings()) == [2, 3, 4, 5]
    from_above = ("site/inbox/plant/fix.csv", "--site", "site", "--undo")
    assert "Reinstated" in corrocast("withdraw", *from_above, cwd=works.root.parent).stdout
    assert "Nothing under state/" in corrocast("repair", *site).stdout


def kind_of(layout, path):
    """Files of one kind differ only in their subject, month, version, model or day."""
    parts = path.relative_to(layout.state).parts
    if parts[0] in ("training", "logs") or path.suffix in (".onnx", ".done", ".lock"):
        return parts[0], path.suffix
    return parts[0], path.suffix if path.name[0].isdigit() else path.name


@pytest.mark.acceptance
@pytest.mark.parametrize("harm", ["deleted", "emptied", "cut"])
def test_a_trained_site_gets_over_damage_to_every_kind_of_file(site_copy, harm):
    """One run for each file would take an hour, so each run meets one file of every kind."""
    layout, site = Layout(site_copy), ("--site", site_copy)

    def answers():
        tables = [corrocast("export", t, "primary", *site).stdout for t in ("daily", "flags")]
        return tables, summary_champions(answer("status", *site))

    expected, predicted = answers(), predictions(site_copy)
    inbox = (site_copy / "inbox").rename(site_copy / "archive")
    files = [path for path in Works(site_copy).files() if "spare" not in path.parts]
    for path in {kind_of(layout, path): path for path in reversed(files)}.values():
        HARMS[harm](path)
    refusal = corrocast("run", *site, status=1)
    assert re.search(r"ledger\.sqlite.*corrocast repair", refusal.stdout + refusal.stderr)
    shutil.copy(layout.spare_ledger, layout.ledger)  # A repair would spare the run its own work.
    assert answer("run", *site)["failures"] == []
    assert answer("repair", *site) == {"done": [], "lost": []}
    inbox.rename(site_copy / "inbox")
    assert (answers(), predictions(site_copy)) == (expected, predicted)


@pytest.mark.parametrize("harm", ["deleted", "emptied", "cut"])
def test_each_derived_file_that_a_night_would_trust_is_noticed(site_copy, tmp_path, harm):
    layout, site = Layout(site_copy), load_site(site_copy)
    shutil.rmtree(layout.home("prefect"))
    sound = shutil.copytree(layout.state, tmp_path / "sound")
    folders = (layout.features("primary"), layout.screened("primary"), layout.home("feast"))
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    # The night compares or writes these itself.
    files = [path for path in files if path.stem != "inventory"]
    files = [path for path in files if path.suffix != ".done"]
    assert len(files) > 5
    for path in files:
        HARMS[harm](path)
        (note,) = check_state(site, layout)
        assert layout.named(path) in note and not path.exists()
        assert not (layout.home("feast") / "primary.done").exists()
        shutil.copytree(sound, layout.state, dirs_exist_ok=True)
    assert check_state(site, layout) == []
