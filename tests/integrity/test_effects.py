import csv
from itertools import product

import numpy as np
from pytest import approx

from corrocast.config.site import load_site
from corrocast.domain.specimens import Specimens
from corrocast.integrity.range_analysis import range_analysis
from tests.support.wells import says, site_with


def analyse(rate, **factors):
    study = site_with({key: {} for key in factors}).studies["lab"]
    columns = {key: np.asarray(values, float) for key, values in factors.items()}
    return by_factor(study, columns, np.asarray(rate, float))


def by_factor(study, columns, rate):
    groups = np.arange(len(rate)).astype(str).astype(object)
    analysis = range_analysis(study, Specimens(columns, rate, groups))
    return analysis, {effect.factor: effect for effect in analysis.factors}


def test_the_casing_paper_s_table_corrected(shared):
    folder = shared / "sites/casing"
    study = load_site(folder).studies["casing"]
    rows = list(csv.DictReader((folder / "inbox/casing.csv").read_text().splitlines()))
    columns = {
        key: np.array([row[key] for row in rows], object if key == "material" else float)
        for key in (*study.factors, "rate")
    }
    analysis, effects = by_factor(study, columns, columns.pop("rate"))
    assert list(effects) == ["material", "pco2", "chloride", "velocity", "temperature"]
    ranges = [effect.range for effect in analysis.factors]
    assert ranges == approx([2.442, 0.781, 0.757, 0.349, 0.285], abs=6e-4)
    within = [effect.spread_within_material for effect in analysis.factors[1:]]
    assert within == approx([1.3, 1.5, 1.1, 1.1], abs=0.05)
    assert analysis.confounded and says(analysis.notes, "confounded")
    assert says(analysis.notes, "rough")


def test_a_full_factorial_is_not_confounded_and_gives_its_effects():
    a, b = np.array(list(product([1, 2, 3], [1, 4]))).T
    analysis, effects = analyse(a * b, a=a, b=b)
    assert not analysis.confounded
    assert [level.mean for level in effects["a"].levels] == [2.5, 5, 7.5]
    assert (effects["a"].spread_held_fixed, effects["b"].spread_held_fixed) == approx((3, 4))


def test_a_bystander_has_a_range_but_no_effect_of_its_own():
    random = np.random.default_rng(0)
    cause = random.normal(size=600)
    bystander = cause + random.normal(scale=0.5, size=600)
    _, effects = analyse(np.exp(cause), cause=cause, bystander=bystander)
    assert effects["bystander"].range > 1
    assert effects["bystander"].confounded_with == ["cause"]
    assert effects["bystander"].spread_held_fixed == approx(1)
    assert effects["cause"].spread_held_fixed > 3


def test_factors_that_move_as_one_cannot_be_told_apart():
    _, effects = analyse([1, 1, 2, 2], a=[0, 0, 1, 1], b=[5, 5, 7, 7])
    assert effects["a"].spread_held_fixed is effects["b"].spread_held_fixed is None


def test_empty_cells_constants_and_zero_rates():
    nan = np.nan
    _, effects = analyse([0, 1, 3, 50], a=[0, 0, 1, nan], same=[1] * 4, never=[nan] * 4)
    assert [(level.rows, level.mean) for level in effects["a"].levels] == [(2, 0.5), (1, 3)]
    assert effects["a"].spread_held_fixed == approx(3)
    assert (effects["same"].range, effects["same"].spread_held_fixed) == (0, None)
    assert "never" not in effects


def test_a_part_cannot_vary_with_the_other_parts_and_their_total_fixed():
    a, b = np.random.default_rng(0).uniform(1, 9, (2, 90))
    _, effects = analyse(a, a=a, b=b, total=a + b)
    assert [effect.spread_held_fixed for effect in effects.values()] == [None] * 3
