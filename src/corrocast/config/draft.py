"""Writes `site.toml` line by line, in the style of the manual and with comments."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import tomlkit


def _spelled(value: Any) -> str:
    """Spaces inline tables as the manual does, which tomlkit does not, and drops empty keys."""
    if isinstance(value, dict):
        pairs = ", ".join(
            f"{Draft.key(key)} = {_spelled(item)}"
            for key, item in value.items()
            if item is not None
        )
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(_spelled, value))}]"
    return str(tomlkit.item(value).as_string())


def _one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f]+", " ", text)


@dataclass
class Draft:
    """A table's name is written as it is given. Keys, values and comments may be anything."""

    lines: list[str] = field(default_factory=list)
    guesses: list[str] = field(default_factory=list)
    _table: str = ""

    @staticmethod
    def key(name: str) -> str:
        return tomlkit.key(name).as_string()

    def table(self, name: str, keys: Mapping[str, object] | None = None) -> None:
        self._table = f"{name}."
        self.lines += ["", f"[{name}]"]
        for key, value in (keys or {}).items():
            self.set(key, value)

    def comment(self, text: str) -> None:
        self.lines.append(f"# {_one_line(text)}")

    def set(self, key: str, value: object, guess: str = "") -> None:
        line = f"{self.key(key)} = {_spelled(value)}"
        if guess:
            self.guesses.append(f"{self._table}{line}: {_one_line(guess)}")
        self.lines.append(f"{line}  # guess: {_one_line(guess)}" if guess else line)

    def offer(self, key: str, value: object, why: str) -> None:
        """Adds a line as a comment, which the user may switch on."""
        self.comment(f"{self.key(key)} = {_spelled(value)}  # {why}")

    @property
    def text(self) -> str:
        return "\n".join(self.lines) + "\n"
