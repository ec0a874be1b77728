"""Writes the demo site."""

from datetime import date, datetime, timedelta
from pathlib import Path

import pandas as pd

from corrocast.config.draft import Draft
from corrocast.config.schema import SCHEMA_FILE, SCHEMA_LINE, schema_text
from corrocast.demo.loop import ZONE, SimulatedLoop, simulate_loop
from corrocast.demo.programme import with_programme
from corrocast.storage.layout import write_file

_HERE = Path(__file__).parent
_NOTICE = "# The circuits are SIMULATED: no reading of theirs comes from a plant.\n"


def _write_coupons(folder: Path, name: str, coupons: pd.DataFrame, draft: Draft) -> None:
    file = f"inbox/coupons/{name}.csv"
    write_file(folder / file, coupons.to_csv(index=False))
    draft.table(f"sources.{name}_coupons", {"files": file, "simulated": True})
    columns = {
        "metal": {"column": "alloy"},
        "rate": {"column": "mpy", "unit": "mpy"},
        "period": {"start": "in", "end": "out"},
    }
    draft.table(f"circuits.{name}.coupons", {"sources": [f"{name}_coupons"], **columns})


def write_loop(
    folder: Path, name: str, loop: SimulatedLoop, coupons: pd.DataFrame | None = None
) -> str:
    """Writes a historian's export, in local time. Returns the circuit's part of site.toml."""
    local = loop.frame.assign(time=loop.frame["time"].dt.tz_localize(None))
    write_file(folder / "inbox" / name / "simulated.csv", local.to_csv(index=False))
    source = {"files": f"inbox/{name}/*.csv", "time": "time", "simulated": True}
    circuit = loop.declaration | {"sources": [f"{name}_historian"]}
    del circuit["sensors"]
    draft = Draft()
    draft.table(f"sources.{name}_historian", source)
    draft.table(f"circuits.{name}", circuit)
    draft.table(f"circuits.{name}.sensors", loop.declaration["sensors"])
    if coupons is not None and len(coupons):
        _write_coupons(folder, name, coupons, draft)
    return draft.text


def is_demo(folder: Path) -> bool:
    path = folder / "site.toml"
    return path.is_file() and path.read_bytes().startswith(_NOTICE.encode())


def write_demo(
    folder: Path, days: int = 730, seed: int = 0, last_day: date | None = None, plain: bool = False
) -> None:
    """A `plain` demo has no copper probes, coupons, chemistry or targets, and trains faster."""
    last_day = last_day or datetime.now(ZONE).date() - timedelta(1)
    head = f'name = "Demo plant (simulated circuits)"\ntimezone = "{ZONE.key}"\n'
    parts = [_NOTICE, SCHEMA_LINE, head]
    for name, intermittent in (("primary", False), ("secondary", True)):
        loop = simulate_loop(seed, days, last_day, intermittent=intermittent)
        loop, coupons = (loop, None) if plain else with_programme(loop, seed)
        parts.append(write_loop(folder, name, loop, coupons))
    write_file(folder / "inbox" / "lab" / "casing.csv", (_HERE / "casing.csv").read_bytes())
    parts += ["\n" + (_HERE / name).read_text("utf-8") for name in ("casing.toml", "wells.toml")]
    write_file(folder / SCHEMA_FILE, schema_text())
    write_file(folder / "site.toml", "".join(parts))
