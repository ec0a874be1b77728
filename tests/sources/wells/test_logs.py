"""A log's deepest pit governs, however the log is written."""

from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from pytest import approx

from corrocast.assessment.well_verdict import judge_well
from corrocast.domain.logs import Log
from corrocast.domain.units import convert
from corrocast.sources.wells.alignment import align
from corrocast.sources.wells.reduction import reduce_log
from tests.support.fleets import BORE, Field, caliper, las, log_table
from tests.support.wells import says

PIT = {612.3: 3.0}


@pytest.fixture
def field(tmp_path):
    return Field(tmp_path)


def fingers(depth, bores):
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    radii = np.full((24, len(depth)), (BORE + 0.4) / 2) + 1.5 * np.cos(angles)[:, None]
    radii[5] += bores - BORE - 0.4
    return las(depth, {f"FING{n:02}.MM": row for n, row in enumerate(radii, 1)})


FORMS = {
    "plain": lambda d, b: las(d, {"IDMX.MM": b}),
    "upward": lambda d, b: las(d[::-1], {"IDMX.MM": b[::-1]}),
    "feet and inches": lambda d, b: las(d / 0.3048, {"MAXID.IN": b / 25.4}, unit="F"),
    "wrapped": lambda d, b: las(d, {"IDMN.MM": b - 1, "IDMX.MM": b}, wrap=True),
    "nulls": lambda d, b: las(d, {"IDMX.MM": np.where((d > 100) & (d < 150), np.nan, b)}),
    "with a mean": lambda d, b: las(d, {"IDAV.MM": np.minimum(b, BORE + 0.4), "IDMX.MM": b}),
    "fingers of a tool off centre": fingers,
    "thickness": lambda d, b: las(d, {"THMN.MM": 9.8 - (b - BORE - 0.4)}),
    "a spelling of the name": lambda d, b: las(d, {"IDMX.MM": b}, "a 01", "01-JAN-2026"),
    "table": lambda d, b: log_table(d, b, "Well: A-1\nDate: 2026-01-01\nMD,ID max\nm,mm\n"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_pit_keeps_its_depth_and_is_told_from_general_loss(field, form):
    field.put("log.txt", FORMS[form](*caliper(PIT, step=0.3)))
    life = field.life()
    (log,) = life.logs
    depth = convert(612.3, "m", life.units.depth)
    assert life.governing_depth == log.pit_depth == approx(depth, abs=0.01)
    assert (log.date, life.doubts) == (date(2026, 1, 1), [])
    assert log.pit_loss == approx(3.2, abs=0.15)
    assert log.general_loss == approx(0.2, abs=0.08)
    (survey,) = life.governing.surveys
    assert survey.pit and survey.general_loss == approx(0.2, abs=0.05)


@pytest.mark.parametrize("seed", range(20))
def test_no_reading_but_a_collar_is_lost_in_the_reduction(seed):
    random = np.random.default_rng(seed)
    pits = dict(zip(random.uniform(0, 1000, seed * 20), random.exponential(1, 400), strict=False))
    depth, bores = caliper(pits, seed, noise=random.uniform(0, 0.5))
    log = reduce_log("bore", depth, bores, None)
    assert not len(log.collars)
    assert np.vstack([log.stretches, log.pits])[:, 3].max() == bores.max()


def test_noise_is_no_pit_but_the_conservative_wall_takes_the_worst_reading(field):
    depth, bores = caliper(noise=0.4)
    life = field.logged(depth, bores)
    assert life.logs[0].pit_loss is None and life.logs[0].noise == approx(0.4, rel=0.1)
    assert life.worst.wall.low < 10 - (bores.max() - BORE) < life.governing.wall.expected


def test_collars_are_named_and_a_shallower_pit_between_them_governs(field):
    life = field.logged(*caliper({612.3: 1.5}, collars=5))
    assert life.logs[0].collars == 102 and says(life.warnings, "taken for collars")
    assert life.governing_depth == life.conservative_depth == 612.3


def test_a_collar_that_reads_worse_than_the_rest_is_a_pit(field):
    depth, bores = caliper(collars=2)
    bores[worst := bores.argmax()] += 2
    assert field.logged(depth, bores).governing_depth == depth[worst]


def test_without_collars_evenly_spaced_features_are_pits(tmp_path):
    life = Field(tmp_path, "collars = false").logged(*caliper(collars=7))
    assert life.remaining_years == 0


@pytest.mark.parametrize("collars", [0, 2])
def test_a_repeat_log_is_aligned_so_that_a_pit_grows_at_its_own_rate(field, collars):
    depth, bores = caliper({612.3: 1.0, 300: 0.8}, collars=collars)
    field.logged(depth + 12, bores, "log-1.las", day="2024-01-01")
    life = field.logged(*caliper({612.3: 3.0, 300: 0.8}, 1, collars=collars), "log-2.las")
    assert life.logs[0].shift == approx(-12, abs=0.2)
    assert life.governing_depth == 612.3
    assert life.governing.short_term_rate == approx(1.0, abs=0.1)
    assert not says(life.findings, "gained")


def test_the_stretch_of_a_cable_is_aligned_too():
    depth, bores = caliper(collars=2, bottom=3000)
    earlier, latest = (reduce_log("bore", at, bores, None) for at in (depth * 1.002 + 3, depth))
    assert align(earlier, BORE, latest).aligned(earlier.collars) == approx(latest.collars, abs=0.3)


def test_a_fast_new_pit_governs_beside_a_deeper_one_that_rests(field):
    field.logged(*caliper({610: 3.0}), "log-1.las", day="2025-01-01")
    assert field.logged(*caliper({610: 3.0, 640: 2.0}, 1), "log-2.las").governing_depth == 640


def test_a_log_given_as_las_and_as_an_undated_table_counts_once(field):
    field.put("A-1_log.csv", log_table(*caliper(PIT)))
    life = field.logged(*caliper(PIT))
    assert [log.date for log in life.logs] == [date(2026, 1, 1)] and not life.doubts


def test_an_undated_log_counts_and_leaves_a_doubt(field):
    field.put("A-1_log.csv", log_table(*caliper()))
    assert judge_well(field.life()).level == "unknown"
    field.put("A-1_log.csv", log_table(*caliper({500: 8})))
    assert field.read().wells["A-1"].logs[0].log.pits[:, 0].tolist() == [500]


def test_logs_outlive_the_inbox_and_a_file_name_that_is_used_again(field):
    field.logged(*caliper(), day="2024-01-01")
    field.logged(*caliper(PIT, 1), day="2025-01-01")
    field.logged(*caliper(PIT, 1), day="2026-01-01")  # This corrects the date.
    (field.inbox / "log.las").unlink()
    assert [log.date.year for log in field.life().logs] == [2024, 2026]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (las(caliper()[0], {"IDMX.MM": caliper()[1]}).rsplit("\n", 900)[0], "it is cut"),
        (las(caliper()[0], {"GR.API": caliper()[1]}), "no curve is known"),
        (las(caliper()[0], {"IDMX.": caliper()[1]}), "unit of 'IDMX' is not known"),
        ("Depth (m),Max ID (mm)\n", "no readings"),
        ("Depth （m）,Max ID (mm)\n1,80.1\n2,3.3 in\n", "this cell has 'in'"),
    ],
    ids=["cut", "no curve", "no unit", "empty", "two units"],
)
def test_an_unreadable_log_keeps_its_well_from_ok(field, text, cause):
    field.put("A-1_log.txt", text)
    assert field.plan()["A-1"].verdict == "unknown"
    assert cause in field.deliveries[-1].cause


def test_a_log_of_another_size_of_pipe_is_set_aside_with_a_doubt(field):
    life = field.logged(*caliper(bore=150))
    assert not life.logs and says([doubt.reason for doubt in life.doubts], "usual bore is 150")


def test_a_tool_that_leaves_the_tubing_is_no_hole_but_a_hole_is(field):
    depth, bores = caliper()
    life = field.logged(depth, np.where(depth > 962, 160, bores))
    assert life.conservative_years > 20 and says(life.warnings, "Only 0 to 960 m counts")
    assert field.logged(*caliper({500: 40})).remaining_years == 0


def test_a_log_of_an_unknown_well_is_a_stray(field):
    assert not field.logged(*caliper(PIT), well="B-7").logs
    assert [stray.well for stray in field.strays] == ["B-7"]


def test_a_log_of_an_earlier_string_is_left_out_and_named(field):
    life = field.logged(*caliper(PIT), day="2015-01-01")
    assert not life.logs and says(life.assumptions, "left out: inbox/log.las")


@pytest.mark.parametrize("narrower", [2, 5, 14])
def test_a_narrower_section_takes_nothing_from_a_pit(field, narrower):
    depth, bores = caliper({700: 5.9})
    life = field.logged(depth, bores - narrower * (depth > 600))
    assert (judge_well(life).level, life.governing_depth) == ("over", 700)
    assert life.logs[0].pit_loss == approx(5.9, abs=0.2)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda depth, bores: bores - 14 * (depth > 600), "another size of pipe"),
        (lambda depth, bores: bores - 8, "another size of pipe"),
        (lambda depth, bores: bores + 25 * (depth < 300), "Only 300 to 1000 m counts"),
        (lambda depth, bores: np.where(depth > 300, np.nan, bores), "no reading at 6,999"),
        (lambda depth, bores: np.full_like(bores, BORE), "stuck"),
    ],
)
def test_a_log_that_cannot_see_much_of_the_pipe_clears_nothing_until_one_can(field, change, words):
    depth, bores = caliper()
    verdict = judge_well(field.logged(depth, change(depth, bores), day="2025-01-01"))
    assert verdict.level == "unknown" and words in verdict.reason
    assert not field.logged(depth, caliper(wear=0.45)[1], "log2.las").doubts


@pytest.mark.parametrize("second", ["IDMX_2.MM", "MAXID.MM", "IDMX .MM"])
def test_a_pit_that_only_the_second_pass_saw_governs(field, second):
    depth, pitted = caliper(PIT)
    field.put("log.las", las(depth, {"IDMX.MM": caliper()[1], second: pitted}))
    assert field.life().governing_depth == 612.3


def test_a_groove_too_long_for_a_pit_is_named(field):
    depth, bores = caliper()
    grooved = bores + 4 * (np.abs(depth - 702) < 2)
    field.put("log.las", las(depth, {"IDMX.MM": grooved, "IDAV.MM": bores - 0.1}))
    assert says(field.life().findings, "Wear on one side has taken 4.")


def test_a_well_is_not_cleared_beside_a_log_that_may_be_its_own(field):
    field.logged(*caliper())
    life = field.logged(*caliper(PIT), "log2.las", well="Alpha field A-1 tubing")
    assert judge_well(life).level == "unknown" and len(field.strays) == 1


MEANS = {
    "bore": lambda d, b: {"IDAV.MM": b},
    "wall": lambda d, b: {"THK.MM": 9.8 - (b - BORE - 0.4)},
    "largest bore is null": lambda d, b: {"IDAV.MM": b, "IDMX.MM": b * np.nan},
    "largest bore fails": lambda d, b: {"IDAV.MM": b, "IDMX.MM": np.where(d < 300, b, np.nan)},
}


@pytest.mark.parametrize("curves", MEANS)
def test_means_alone_clear_no_well(field, curves):
    depth, bores = caliper()
    field.put("log.las", las(depth, MEANS[curves](depth, bores)))
    verdict = judge_well(field.life())
    assert verdict.level == "unknown" and "can hide a pit" in verdict.reason
    assert judge_well(field.logged(*caliper(seed=1), "log2.las")).level == "ok"


def test_a_short_log_of_pits_does_not_speak_for_a_long_one_of_means(field):
    depth, bores = caliper()
    field.put("log.las", las(depth, MEANS["wall"](depth, bores)))
    assert judge_well(field.logged(*caliper(bottom=200), "log2.las")).level == "unknown"


def test_a_stored_log_with_a_remark_on_its_mean_is_in_doubt():
    log, remark = reduce_log("bore", *caliper(), None), "It has only the mean bore, "
    stored = replace(log, remarks=[remark + "which can hide a pit."]).to_json()
    assert Log.from_json(stored).only_means.startswith(remark)


@pytest.mark.parametrize(
    ("keys", "size", "level"),
    [("", 0.6, "ok"), ("", 4, "unknown"), ("", 7, "unknown"), ("collars = true", 7, "ok")],
)
def test_collars_that_would_matter_as_wear_clear_no_well(tmp_path, keys, size, level):
    assert judge_well(Field(tmp_path, keys).logged(*caliper(collars=size))).level == level


@pytest.mark.parametrize(("earlier", "level"), [("2022-01-01", "ok"), ("2025-12-01", "unknown")])
def test_collars_that_stay_the_same_for_years_are_no_wear(field, earlier, level):
    field.logged(*caliper(collars=5), "log-1.las", day=earlier)
    assert judge_well(field.logged(*caliper(seed=1, collars=5), "log-2.las")).level == level


@pytest.mark.parametrize(("keys", "level"), [("", "suspect"), ("collars = true", "ok")])
def test_what_the_collars_gain_between_logs_is_wear(tmp_path, keys, level):
    field = Field(tmp_path, keys)
    field.logged(*caliper(collars=2), "log-1.las", day="2022-01-01")
    life = field.logged(*caliper(seed=1, collars=3.6), "log-2.las")
    assert life.governing.short_term_rate == approx(0.4, abs=0.05)
    assert judge_well(life).level == level
