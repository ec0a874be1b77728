"""The manual's examples run as written on the demo site, and whatever points to a page finds it."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.support.commands import environment, serving

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
PAGES = sorted([*ROOT.glob("*.md"), *DOCS.rglob("*.md")])
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PROGRAMS = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}
URL = "CORROCAST_URL"
SOURCE = ("src", "flows", "services", "expectations", "features", "monitoring")


def name(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page, *languages):
    return [block for block in FENCED.findall(page.read_text()) if block[0] in languages]


def examples(*, served):
    """Gives each page's blocks that do, or do not, call the service. Guides have their own test."""
    found = {
        name(page): [block for block in blocks(page, *PROGRAMS) if (URL in block[1]) == served]
        for page in PAGES
        if page.parent != DOCS / "guides"
    }
    return {page: chosen for page, chosen in found.items() if chosen}


def run(chosen, site, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = environment({"PATH": path, **variables})
    for language, code in chosen:
        done = subprocess.run(
            [*PROGRAMS[language], code], cwd=site, env=env, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{code}\n{done.stdout}{done.stderr}"


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    """Gives the headings' anchors as GitHub spells them."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Gives the file and the anchor of each link that stays in the repository."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in found]


def exists(file, anchor):
    return file.exists() and (not anchor or anchor in anchors(file))


@pytest.mark.parametrize("page", examples(served=False))
def test_examples_run(page, site_copy):
    run(examples(served=False)[page], site_copy)


def test_examples_that_call_the_service_run(site_copy):
    with serving(site_copy) as url:
        for chosen in examples(served=True).values():
            run(chosen, site_copy, **{URL: url})


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_resolve_and_configuration_parses(page):
    assert [link for link in links(page) if not exists(*link)] == []
    for _, code in blocks(page, "toml"):
        assert tomllib.loads(code)


def test_the_index_leads_to_every_page():
    index = DOCS / "README.md"
    assert set(DOCS.rglob("*.md")) - {file for file, _ in links(index)} == {index}


def test_pages_that_the_source_names_exist():
    named = {
        pointer
        for folder in (*SOURCE, "benchmarks", "infra")
        for file in (ROOT / folder).rglob("*")
        if file.is_file() and file.suffix != ".pyc"
        for pointer in re.findall(
            r"(?<![\w/])(docs/[\w/-]+\.md)#?([\w-]*)", file.read_text(errors="ignore")
        )
    }
    assert named
    assert [(page, anchor) for page, anchor in named if not exists(ROOT / page, anchor)] == []
