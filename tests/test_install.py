"""The product as users install it: outside the checkout, from a wheel and from a git URL."""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import httpx
import pytest

from tests.support.commands import answer, serving

ROOT = Path(__file__).parent.parent
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]


def wheel(folder):
    subprocess.run([sys.executable, "-m", "build", "-n", "-o", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


@pytest.mark.acceptance
@pytest.mark.parametrize("origin", [wheel, lambda _: f"git+file://{ROOT}"], ids=["wheel", "git"])
def test_an_installed_copy_runs_a_site_and_serves_it(origin, tmp_path):
    venv.create(home := tmp_path / "venv")
    python, (packages,) = home / "bin/python", home.glob("lib/*/site-packages")
    install = [*PIP, "--python", python, "install", "--no-deps", origin(tmp_path / "dist")]
    subprocess.run(install, check=True)
    assert {path.name.partition("-")[0] for path in packages.iterdir()} == {"corrocast"}
    # The locked libraries are borrowed. Their folder's own .pth files are not read, so the
    # checkout stays out of reach.
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    where = [python, "-c", "import corrocast.flows; print(corrocast.flows.__file__)"]
    assert subprocess.check_output(where, cwd=tmp_path, text=True).startswith(str(packages))

    site = tmp_path / "site"
    write = (
        "import sys, pathlib, corrocast.demo.site as d; d.write_demo(pathlib.Path(sys.argv[1]), 60)"
    )
    subprocess.run([python, "-c", write, site], cwd=tmp_path, check=True)
    installed = {"command": [home / "bin/corrocast"], "cwd": tmp_path}
    summary = answer("run", "--site", site, **installed)
    assert all(problem["champion"] for problem in summary["problems"].values())
    with serving(site, **installed) as url:
        forecast = httpx.post(f"{url}/v1/forecast", json={"circuit": "primary"})
        assert len(forecast.json()["predictions"]) == 7
        assert httpx.get(f"{url}/reports/").status_code == 200
