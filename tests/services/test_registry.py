import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corrocast.domain.errors import ConfigurationError, CorrocastError, NoModel
from corrocast.inference.champion import load_champion
from corrocast.services import registry
from corrocast.storage.layout import Layout, slug
from corrocast.storage.ledger import copied_once, edition_of
from corrocast.storage.versions import (
    DamagedModel,
    champions,
    damage,
    load_card,
    model_store,
    promotions,
    version_folder,
    versions,
)
from tests.support.service import RATE, new_site, outcome, spoil, train


def night(layout, count=1):
    """Promotes the same model as if on new data."""
    trained = outcome(layout, RATE)
    for _ in range(count):
        card = trained.card.model_copy(update={"fingerprint": f"data {len(promotions(layout))}"})
        serves = registry.promote(layout, card, trained.files, "New data.")
    return serves


def serving(layout):
    champion = champions(layout)[RATE]
    return champion.version, champion.held


def stored(layout):
    return [version.version for version in versions(layout, RATE)]


def test_versions_are_models_of_bentomls_store(layout):
    night(layout, 2)
    from bentoml._internal.models import ModelStore

    model = ModelStore(model_store(layout)).get(f"{slug(RATE)}:latest")
    assert (model.tag.version, model.info.metadata["problem"]) == ("2", RATE)
    assert load_card(champions(layout)[RATE].folder).version == "2"


def test_the_same_data_makes_no_second_version(layout):
    assert train(layout) and train(layout)
    assert stored(layout) == ["1"]
    assert len(promotions(layout)) == 1


def test_the_same_data_replaces_a_damaged_champion(layout):
    train(layout)
    spoil(layout, 1)
    assert train(layout)
    assert serving(layout) == ("2", None)


def test_a_champion_that_was_just_open_is_checked_again(layout):
    train(layout)
    assert load_champion(layout, RATE).predictor is not load_champion(layout, RATE).predictor
    spoil(layout, 1)
    with pytest.raises(NoModel, match="damaged"):
        load_champion(layout, RATE)


def test_the_spare_ledger_catches_up_after_changes_that_are_copied_once(layout):
    def behind():
        return edition_of(layout.ledger) - edition_of(layout.spare_ledger)

    night(layout)
    with copied_once(layout):
        night(layout, 2)
        assert behind() == 2
    assert behind() == 0
    with pytest.raises(KeyboardInterrupt), copied_once(layout):
        night(layout)
        raise KeyboardInterrupt
    night(layout)
    assert behind() == 0


def test_a_folder_left_by_a_kill_is_replaced(layout):
    night(layout)
    shutil.copytree(version_folder(layout, RATE, 1), version_folder(layout, RATE, 2))
    (layout.home("bentoml") / "staging" / slug(RATE) / "2").mkdir(parents=True)
    assert serving(layout) == ("1", None)
    night(layout)
    assert load_champion(layout, RATE).card.version == "2"


def test_a_rollback_holds_through_later_nights_until_unpinned(layout):
    night(layout, 2)
    registry.rollback(layout, RATE)
    assert not night(layout, 2)
    assert serving(layout) == ("1", "rollback")
    registry.unpin(layout, RATE)
    assert serving(layout) == ("4", None)
    assert night(layout)
    assert [(line.action, line.version) for line in reversed(promotions(layout, RATE))] == [
        *[("promoted", "1"), ("promoted", "2"), ("rollback", "1"), ("held", "3"), ("held", "4")],
        *[("unpin", "4"), ("promoted", "5")],
    ]


def test_a_rejected_version_returns_only_by_a_pin(layout):
    train(layout, seed=0), train(layout, seed=1)
    registry.rollback(layout, RATE)
    assert registry.unpin(layout, RATE).version == "1"
    assert not train(layout, seed=1)
    night(layout)
    assert registry.rollback(layout, RATE).version == "1"
    registry.pin(layout, RATE, "2")
    assert serving(layout) == ("2", "pin")


def test_choices_that_cannot_be_made_change_nothing(layout):
    with pytest.raises(NoModel, match="no champion yet"):
        registry.rollback(layout, RATE)
    night(layout)
    with pytest.raises(CorrocastError, match="no champion before version 1"):
        registry.rollback(layout, RATE)
    night(layout)
    with pytest.raises(ConfigurationError, match="choose from 2, 1"):
        registry.pin(layout, RATE, "../2")
    spoil(layout, 1)
    with pytest.raises(DamagedModel, match=r"recipe\.json has changed"):
        registry.rollback(layout, RATE)
    with pytest.raises(DamagedModel):
        registry.pin(layout, RATE, "1")
    assert serving(layout) == ("2", None)
    assert not versions(layout, RATE)[0].rejected


@pytest.mark.parametrize("file", ["card.json", "checksums.json", "recipe.json"])
def test_the_previous_champion_stands_in_for_a_damaged_one(layout, file):
    night(layout, 2)
    (version_folder(layout, RATE, 2) / file).write_text("{}")
    model = load_champion(layout, RATE)
    assert model.card.version == "1"
    assert "version 2 of coupons/rate is damaged" in model.warnings[0]
    shutil.rmtree(version_folder(layout, RATE, 1))
    with pytest.raises(NoModel, match="no earlier champion is sound"):
        load_champion(layout, RATE)


def test_a_version_that_is_intact_but_cannot_be_loaded_counts_as_damaged(layout):
    trained = outcome(layout, RATE)
    card = trained.card.model_copy(update={"checksums": {}})
    registry.promote(layout, card, {"recipe.json": b"{}"}, "Of another format.")
    assert damage(champions(layout)[RATE].folder) is None
    train(layout)
    assert load_champion(layout, RATE).card.version == "2"
    with pytest.raises(DamagedModel, match="cannot load it"):
        registry.rollback(layout, RATE)


def test_pruning_spares_a_pin_and_what_a_rollback_returns_to(layout):
    night(layout, 4)
    registry.pin(layout, RATE, "3")
    night(layout, 3)
    registry.prune(layout, keep=2)
    assert stored(layout) == ["7", "6", "3", "2"]
    folders = {path.name for path in version_folder(layout, RATE, 1).parent.iterdir()}
    assert folders == {"7", "6", "3", "2", "latest"}
    assert len(promotions(layout)) == 8
    assert registry.rollback(layout, RATE).version == "2"


def test_a_moved_site_keeps_its_champion(layout, tmp_path):
    night(layout)
    moved = Layout(layout.root.rename(tmp_path / "elsewhere"))
    assert load_champion(moved, RATE).card.version == "1"
    files = filter(lambda path: path.is_file(), moved.state.rglob("*"))
    assert not [file for file in files if str(tmp_path).encode() in file.read_bytes()]


@settings(max_examples=10)
@given(st.lists(st.sampled_from(["night", "night", "rollback", "pin", "unpin"]), max_size=10))
def test_whatever_people_do_a_sound_champion_serves(tmp_path_factory, steps):
    layout = new_site(tmp_path_factory.mktemp("site"))
    night(layout)
    for step in steps:
        before = serving(layout)
        if step == "night":
            night(layout)
            assert (serving(layout) == before) == bool(before[1])
        elif step == "pin":
            registry.pin(layout, RATE, stored(layout)[-1])
        else:
            try:
                getattr(registry, step)(layout, RATE)
            except CorrocastError:
                assert serving(layout) == before
        registry.prune(layout, keep=2)
        assert damage(champions(layout)[RATE].folder) is None
