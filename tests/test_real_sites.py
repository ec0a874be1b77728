import shutil

import pytest

from tests.support.commands import answer


@pytest.mark.acceptance
@pytest.mark.parametrize("name", ["casing", "amine", "soil", "coast_probe", "year_probe"])
def test_every_problem_of_a_real_site_gets_a_champion(shared, tmp_path, name):
    site = tmp_path / name
    (site / "inbox").mkdir(parents=True)
    for file in ("site.toml", f"inbox/{name}.csv"):
        shutil.copyfile(shared / "sites" / name / file, site / file)
    problems = answer("run", "--site", site)["problems"]
    assert len(problems) == (2 if name.endswith("probe") else 1)
    for problem in problems.values():
        assert problem["version"] == "1"
        assert [entry["failure"] for entry in problem["leaderboard"] if entry["failure"]] == []
