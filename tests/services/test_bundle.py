import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import httpx
import pytest
import yaml

from corrocast.runtime.helpers import free_port
from corrocast.storage.layout import Layout, slug
from tests.support.commands import answer, corrocast, started, wait_until_ready
from tests.support.service import RATE, InProcess, ask, train


def documented_import():
    manual = (Path(__file__).parents[2] / "docs/api.md").read_text()
    return next(line for line in manual.splitlines() if line.startswith("bentoml import"))


def in_shell(programs, folder):
    path = f"{programs}{os.pathsep}{os.environ['PATH']}"
    env = {"BENTOML_HOME": str(folder / "home"), "PATH": path, "PYTHONPATH": ""}
    return {"command": ["bash"], "env": env, "cwd": folder}


def test_the_documented_import_works(layout, tmp_path):
    train(layout)
    built = answer("bundle", "--site", layout.root, "--output", "corrocast.bento", cwd=tmp_path)
    corrocast("-c", documented_import(), **in_shell(Path(sys.executable).parent, tmp_path))
    assert (tmp_path / "home/bentos" / built["tag"].replace(":", "/")).is_dir()


def test_there_is_nothing_to_bundle_before_the_first_run(layout):
    assert "no champion" in corrocast("bundle", "--site", layout.root, status=1).stderr


def test_a_bundle_holds_only_the_champions_and_is_named_for_its_content(layout):
    train(layout), train(layout, seed=1)
    built = answer("bundle", "--site", layout.root)
    assert built["versions"] == {RATE: "2"}
    assert [card.parent.name for card in Path(built["path"]).rglob("card.json")] == ["2"]
    manifest = yaml.safe_load((Path(built["path"]) / "bento.yaml").read_text())
    assert [model["tag"] for model in manifest["models"]] == [f"{slug(RATE)}:2"]
    apis = {api["name"] for api in manifest["schema"]["routes"]}
    assert apis == {"estimate", "forecast", "rate", "life", "co2", "why", "what_if", "window"}
    assert not [path for path in Path(built["path"]).rglob("*") if path.is_symlink()]
    assert answer("bundle", "--site", layout.root) == built


@pytest.mark.acceptance
def test_a_bundle_serves_from_a_clean_environment(site_copy, tmp_path, monkeypatch):
    # A bundle holds no night, so it answers as a site that has no verdicts does.
    monkeypatch.setattr("corrocast.api.catalogue.last_verdicts", lambda *_: {})
    client = InProcess(Layout(site_copy))
    problems = client.get("/v1/problems").json()["problems"].values()
    questions = [(problem["route"], problem["example"]) for problem in problems]
    questions.append(("/v1/life", {"well": "injector"}))
    sent = next(body for route, body in questions if route == "/v1/forecast")
    questions.append(("/v1/what-if", sent | {"change": {"ph": "+0.1"}}))
    day = client.post("/v1/forecast", json=sent).json()["predictions"][0]["date"]
    questions.append(("/v1/forecast", sent | {"plan": [{"date": day, "ph": 8.1}]}))
    expected = [
        client.post(route, json=body).raise_for_status().json() for route, body in questions
    ]

    archive, clean = tmp_path / "corrocast.bento", tmp_path / "clean"
    built = answer("bundle", "--site", site_copy, "--output", archive)
    requirements = shutil.copy(Path(built["path"]) / "env/python/requirements.txt", tmp_path)
    shutil.rmtree(site_copy)
    venv.create(clean, with_pip=True)
    install = [clean / "bin/pip", "install", "-q", "--no-compile", "-r", requirements]
    subprocess.run(install, check=True)
    installed = {path.name for path in clean.glob("lib/*/site-packages/*")}
    assert "bentoml" in installed and not installed & {"corrocast", "tensorflow", "feast"}

    env = {"BENTOML_HOME": str(tmp_path / "home"), "BENTOML_DO_NOT_TRACK": "true", "PYTHONPATH": ""}
    bentoml, port = {"command": [clean / "bin/bentoml"], "env": env, "cwd": clean}, free_port()
    corrocast("-c", documented_import(), **in_shell(clean / "bin", tmp_path))
    with started(
        "serve", built["tag"], "--host", "127.0.0.1", "--port", port, **bentoml
    ) as process:
        wait_until_ready(process, url := f"http://127.0.0.1:{port}")
        with httpx.Client(base_url=url, timeout=180, trust_env=False) as bundled:
            assert [bundled.post(route, json=body).json() for route, body in questions] == expected
            assert "send them" in ask(bundled, "estimate", circuit="primary").json()["message"]
            assert "googletagmanager" not in bundled.get("/").raise_for_status().text
            assert 'status="200"' in bundled.get("/metrics").text


def test_the_service_starts_without_the_libraries_that_a_bundle_lacks():
    lacking = {"feast", "filelock", "pandas", "prefect", "pyarrow"}
    hidden = f"import sys; sys.modules.update(dict.fromkeys({lacking}))"
    code = f"{hidden}; import corrocast.services.service"
    subprocess.run([sys.executable, "-c", code], check=True)
