from corrocast.demo.site import write_demo
from tests.support.commands import answer, corrocast


def test_a_study_has_its_range_analysis(trained_site):
    found = answer("explain", "casing/rate", "--site", trained_site)
    assert found["range_analysis"]["factors"][0]["factor"] == "material"
    assert max(found["drivers"], key=found["drivers"].get) == "material"
    text = corrocast("explain", "casing/rate", "--site", trained_site).stdout
    for words in (found["reason"], "Material P110-13Cr", "importances", "design is confounded"):
        assert words in text


def test_a_forecast_is_scored_by_horizon_and_labelled_simulated(trained_site):
    text = corrocast("explain", "primary/forecast", "--site", trained_site).stdout
    for words in ("simulated", "persistence", "Forecast for day 7"):
        assert words in text
    assert "Range analysis" not in text


def test_before_the_first_run_there_is_nothing_to_explain(tmp_path):
    write_demo(tmp_path, days=10)
    assert "corrocast run" in corrocast("explain", "casing/rate", cwd=tmp_path, status=1).stderr
    assert "casing/rate" in corrocast("explain", "casing", cwd=tmp_path, status=2).stderr
