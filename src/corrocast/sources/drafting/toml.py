"""TOML with comments, which no writer in the standard library gives."""

import json
import re
from dataclasses import dataclass, field


def _spelled(value: object) -> str:
    if isinstance(value, dict):
        pairs = ", ".join(f"{key} = {_spelled(item)}" for key, item in value.items() if item)
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(_spelled, value))}]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f]+", " ", text)


@dataclass
class Draft:
    """Keys and tables are the drafter's own plain names; values and comments may be anything."""

    lines: list[str] = field(default_factory=list)
    guesses: list[str] = field(default_factory=list)
    _table: str = ""

    def table(self, name: str) -> None:
        self._table = f"{name}."
        self.lines += ["", f"[{name}]"]

    def comment(self, text: str) -> None:
        self.lines.append(f"# {_one_line(text)}")

    def set(self, key: str, value: object, guess: str = "") -> None:
        line = f"{key} = {_spelled(value)}"
        if guess:
            self.guesses.append(f"{self._table}{line}: {_one_line(guess)}")
        self.lines.append(f"{line}  # guess: {_one_line(guess)}" if guess else line)

    def offer(self, key: str, value: object, why: str) -> None:
        """A line that the user may switch on."""
        self.comment(f"{key} = {_spelled(value)}  # {why}")

    @property
    def text(self) -> str:
        return "\n".join(self.lines) + "\n"
