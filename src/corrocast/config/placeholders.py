"""`init` writes a placeholder where it will not guess, and no run starts until each is filled."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from corrocast.domain.errors import ConfigurationError

NO_COLUMN = "PUT THE COLUMN'S NAME HERE"
NO_UNIT = "PUT THE UNIT HERE"
NO_VALUE = "PUT THE VALUE HERE"
# `check` reads with these, so that the user can see the numbers before naming their unit.
_STAND_INS = {
    **dict.fromkeys(("before", "after", "loss", "blank"), "g"),
    **dict.fromkeys(("length", "width", "thickness", "hole", "cumulative"), "mm"),
    **dict.fromkeys(("od", "wall", "bore", "required_wall", "min_wall", "max_bore"), "mm"),
    **dict.fromkeys(("mean_wall", "mean_bore", "fingers"), "mm"),
    **dict.fromkeys(("pressure", "total_pressure", "pco2", "yield_strength"), "bar"),
    "depth": "m",
    "temperature": "degC",
    "area": "cm2",
    "duration": "day",
    "density": "g/cm3",
}
Place = tuple[str, ...]


def unfilled(table: dict[str, Any], above: Place = ()) -> Iterator[Place]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from unfilled(value, (*above, key))
        elif value in (NO_COLUMN, NO_UNIT, NO_VALUE):
            yield (*above, key)


def with_stand_ins(table: dict[str, Any], name: str = "") -> dict[str, Any]:
    def filled(key: str, value: Any) -> Any:
        if isinstance(value, dict):
            return with_stand_ins(value, key)
        if (key, value) == ("chromium", NO_VALUE):
            return 0
        return _STAND_INS.get(name if key == "unit" else key, "mm/y") if value == NO_UNIT else value

    return {key: filled(key, value) for key, value in table.items()}


class Unfinished(ConfigurationError):
    def __init__(self, path: Path, table: dict[str, Any]) -> None:
        self.table = table
        places = ", ".join(".".join(place) for place in unfilled(table))
        super().__init__(
            f"{path}: replace the placeholder at {places}. The comment beside it says why it could "
            "not be guessed, and `corrocast check` shows the values that were read."
        )


def finished(path: Path, table: dict[str, Any]) -> dict[str, Any]:
    if any(unfilled(table)):
        raise Unfinished(path, table)
    return table
