import shutil

import pytest

from benchmarks.accuracy import PROBLEMS
from tests.support.commands import answer


@pytest.mark.acceptance
@pytest.mark.parametrize("folder", sorted({problem.folder for problem in PROBLEMS}))
def test_every_problem_of_a_real_site_gets_a_champion(shared, tmp_path, folder):
    site = tmp_path / (name := folder.partition("/")[2])
    (site / "inbox").mkdir(parents=True)
    for file in ("site.toml", f"inbox/{name}.csv"):
        shutil.copyfile(shared / folder / file, site / file)
    problems = answer("run", "--site", site)["problems"]
    assert problems.keys() == {problem.name for problem in PROBLEMS if problem.folder == folder}
    for problem in problems.values():
        assert problem["version"] == "1"
        assert [entry["failure"] for entry in problem["leaderboard"] if entry["failure"]] == []
