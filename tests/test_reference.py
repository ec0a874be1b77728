"""The generated pages of the manual are those that today's code gives."""

import re

import pytest
import typer

from corrocast.cli.app import app
from corrocast.config.schema import site_schema
from docs.reference.generate import pages

PAGES = pages()


def is_sentence(text):
    return bool(re.fullmatch(r"[A-Z0-9`].* .*\.", (text or "").strip(), re.DOTALL))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_page_is_current(page):
    assert page.read_text(encoding="utf-8") == PAGES[page], "run `make docs`"


def test_every_key_has_its_meaning_on_the_page():
    schema, text = site_schema(), "".join(PAGES.values())
    for name, table in (schema["definitions"] | {"Site": schema}).items():
        for key, told in table["properties"].items():
            assert is_sentence(told.get("description")), f"{name}.{key} needs a docstring"
            # The page shows a table of only a column and a unit in place, as `{ column, unit }`.
            assert name in ("Measured", "MetalColumn") or told["description"] in text, (name, key)


def test_every_command_and_option_has_its_help():
    commands = [typer.main.get_command(app)]
    for command in commands:
        commands += getattr(command, "commands", {}).values()
        assert is_sentence(command.help), command.name
        for option in command.params:
            assert option.hidden or is_sentence(option.help), (command.name, option.name)
