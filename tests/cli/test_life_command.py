import pytest

from tests.support.commands import answer, corrocast
from tests.support.wells import says

TUBING = ("--od", "4.5 in", "--wall", "0.271 in", "--grade", "L80", "--pressure", "5000 psi")
WORKED = ("life", *TUBING, "--design-factor", "1.1", "--rate", "0.035 mm/y")


def test_the_worked_tubing_needs_no_site(tmp_path):
    assert answer(*WORKED, cwd=tmp_path)["remaining_years"] == pytest.approx(59.8, abs=0.05)
    text = corrocast(*WORKED, cwd=tmp_path).stdout
    assert text.index("pitting, H2S cracking or collapse") < text.index("59.8 years")
    assert not list(tmp_path.iterdir())


def test_a_measured_wall_has_no_mill_tolerance():
    assert answer(*WORKED, "--measured")["remaining_years"] == pytest.approx(84.4, abs=0.05)


@pytest.mark.parametrize(
    ("options", "message"),
    [(("--rate", "0.035"), "rate: "), ((), "give rate"), (("--rate", "-1 mpy"), "between 0 and")],
)
def test_wrong_options_are_wrong_usage(options, message):
    assert message in corrocast("life", *TUBING, *options, status=2).stderr


def test_the_demo_s_wells(trained_site):
    field, injector, header = (
        answer("life", name, "--site", trained_site) for name in ("field", "injector", "header")
    )
    for factor in ("pco2", "chloride", "velocity"):
        assert says(field["warnings"], f"Outside the lab's range: {factor}")
    assert [row["surveys"][0]["loss"] for row in field["depths"]] == pytest.approx([0.23, 0.35])
    assert not says(injector["warnings"], "Outside")
    assert len(injector["candidates"]) == 4
    assert header["simulated"]
    for life in (field, injector, header):
        assert life["conservative_years"] <= life["remaining_years"]
    text = corrocast("life", "field", "--site", trained_site).stdout
    assert text.index("Outside the lab's range") < text.index("Remaining life")
    assert "Measured loss" in text


def test_a_mistyped_well_names_the_nearest(trained_site):
    assert "'field'" in corrocast("life", "feild", "--site", trained_site, status=2).stderr


def test_a_site_may_hold_only_a_surveyed_pipe(tmp_path):
    (tmp_path / "site.toml").write_text(
        'name = "Works"\n[wells.a]\nwall = "10 mm"\nrequired_wall = "6 mm"\n'
        'surveys = [{ date = 2020-01-01, wall = "9.2 mm" }, { date = 2024-01-01, wall = "8.6 mm" }]'
    )
    life = answer("life", "a", "--as-of", "2024-01-01", cwd=tmp_path)
    assert life["remaining_years"] == pytest.approx(17.33, abs=0.005)


def test_one_well_s_mistake_stops_that_well_only(tmp_path):
    pipe = 'wall = "10 mm"\nrequired_wall = "6 mm"\ninstalled = 2023-01-01\n'
    mistakes = {
        "late": ('surveys = [{ date = 2162-06-01, wall = "3 mm" }]', "2162-06-01 is in the future"),
        "key": ('rat = "1 mpy"', "did you mean 'rate'"),
        "lost": ('circuit = "tower"', "unknown circuit 'tower'"),
    }
    (tmp_path / "site.toml").write_text(
        f'name = "Works"\n[wells.sound]\n{pipe}rate = "1 mpy"\n'
        + "".join(f"[wells.{name}]\n{pipe}{line}\n" for name, (line, _) in mistakes.items())
    )
    assert answer("life", "sound", cwd=tmp_path)["remaining_years"] > 0
    checked = corrocast("check", cwd=tmp_path, status=2).stdout
    checked = " ".join(checked.split())
    assert "1 of 4" in checked
    for name, (_, message) in mistakes.items():
        assert message in checked
        assert message in corrocast("life", name, cwd=tmp_path, status=2).stderr
