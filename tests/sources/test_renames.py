import pytest

from corrocast.config.site import Site
from corrocast.domain.errors import ConfigurationError
from corrocast.sources.stored import load_lab_rows, load_readings
from tests.support.sources import FACTORS, Folder, Lab, csv, values


def night(root, **sources):
    """Each source, given as its keys, feeds a circuit of its name. Gives their stored pH."""
    folder, circuit = Folder(root), {"probe": {"unit": "mpy"}, "sensors": {"ph": {}}}
    folder.site = Site(
        name="Test",
        timezone="UTC",
        sources={name: {"time": "time", **keys} for name, keys in sources.items()},
        circuits={name: {"sources": [name], **circuit} for name in sources},
    )
    folder.ingest()
    return [values(load_readings(folder.site, folder.layout, name)["ph"]) for name in sources]


def files(prefix, **keys):
    return {"files": f"inbox/{prefix}*.csv", **keys}


def deliver(root, name, day, ph):
    Folder(root).put(f"{name}.csv", csv((f"2024-03-0{day} 00:00", ph)))


@pytest.fixture
def root(tmp_path):
    """The sources a and b have each stored one reading, whose file has left."""
    deliver(tmp_path, "a1", 1, 7)
    deliver(tmp_path, "b1", 1, 9)
    night(tmp_path, a=files("a"), b=files("b"))
    for path in (tmp_path / "inbox").iterdir():
        path.unlink()
    return tmp_path


def test_the_history_follows_a_source_that_keeps_its_files_and_back_again(root):
    deliver(root, "a2", 2, 7.5)
    assert night(root, Tower_A=files("a"), y=files("b")) == [[7, 7.5], [9]]
    assert night(root, a=files("a"), b=files("b")) == [[7, 7.5], [9]]


def test_a_source_with_a_new_name_and_new_files_must_say_what_it_was(root):
    deliver(root, "x", 2, 7.5)
    for unsettled in (files("x"), files("x", formerly=["mistyped"])):
        with pytest.raises(ConfigurationError, match=r'formerly = \["a"\]'):
            night(root, x=unsettled, b=files("b"))
    assert night(root, x=files("x", formerly=[]), b=files("b")) == [[7.5], [9]]
    for _ in range(2):
        assert night(root, x=files("x", formerly=["a"]), b=files("b")) == [[7, 7.5], [9]]


def test_swapped_names_are_refused_and_then_followed_once(root):
    with pytest.raises(ConfigurationError, match="formerly"):
        night(root, a=files("b"), b=files("a"))
    for _ in range(2):
        swapped = night(root, a=files("b", formerly=["b"]), b=files("a", formerly=["a"]))
        assert swapped == [[9], [7]]


def test_a_source_that_is_added_or_moves_its_files_takes_no_others_history(root):
    assert night(root, a=files("moved"), b=files("b"), c=files("b")) == [[7], [9], []]


def test_lab_rows_follow_too(tmp_path):
    lab = Lab(tmp_path)
    lab.rows(rows=csv(("P110", 60, 1.5), header="material,temperature,rate"))
    (lab.inbox / "rows.csv").unlink()
    study = {"sources": ["lims"], "factors": FACTORS, "rate": {"unit": "mm/y"}}
    lab.site = Site(name="Test", sources={"lims": {"files": "inbox"}}, studies={"coupons": study})
    lab.ingest()
    assert load_lab_rows(lab.site, lab.layout, "coupons").rate.tolist() == [1.5]
