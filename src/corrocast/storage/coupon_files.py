"""Keeps each circuit's coupons beside its features. The next night makes a lost file again."""

from datetime import date
from pathlib import Path

from corrocast.config.site import Site
from corrocast.records.coupons import Rack
from corrocast.storage.layout import Layout, write_file

COUPONS = "coupons.json"


def rack_file(layout: Layout, circuit: str) -> Path:
    return layout.features(circuit) / COUPONS


def save_rack(layout: Layout, circuit: str, rack: Rack) -> None:
    write_file(rack_file(layout, circuit), rack.model_dump_json())


def load_rack(site: Site, layout: Layout, circuit: str, night: date) -> Rack | None:
    """Gives None if the coupons that site.toml declares have not been validated in their unit."""
    programme = site.programmes[circuit]
    if not programme.circuit.coupons:
        return Rack(unit=programme.unit)
    try:
        rack = Rack.model_validate_json(rack_file(layout, circuit).read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    return rack.on(night, site.today()) if rack.unit == programme.unit else None
