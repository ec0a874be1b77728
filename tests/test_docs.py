"""The commands in the manual run as written, on the demo site."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from corrocast.config.site import Site
from tests.support.commands import environment, serving

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [(language, code) for language, code in found if language in languages]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "sh", "python")], ids=lambda page: page.name
)
def test_examples_run(page, site_copy):
    programs = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}
    with serving(site_copy) as url:
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        env = environment({"CORROCAST_URL": url, "PATH": path})
        for language, code in blocks(page, *programs):
            done = subprocess.run(
                [*programs[language], code], cwd=site_copy, env=env, capture_output=True, text=True
            )
            assert done.returncode == 0, f"{code}\n{done.stdout}{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve_and_configuration_parses(page):
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
    for _, code in blocks(page, "toml"):
        assert tomllib.loads(code)


def test_every_key_of_the_site_file_is_documented():
    schema = Site.model_json_schema()
    keys = {
        key for table in (schema, *schema["$defs"].values()) for key in table.get("properties", [])
    }
    manual = "".join(page.read_text() for page in PAGES)
    assert {key for key in keys if not re.search(rf"[`.\[ ]{key}[`.\]]|\b{key} =", manual)} == set()
