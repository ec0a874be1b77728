"""A bundle's copy of the wells, as the site's sheets and logs described them when it was built."""

import json
from typing import Any

from corrocast.config.site import Site
from corrocast.config.well import FaultyWell, Well
from corrocast.domain.logs import AlignedLog, Log
from corrocast.storage.layout import Layout, write_file

_FILE = "wells.json"


def _as_json(well: Well | FaultyWell) -> dict[str, Any]:
    keys = well.model_dump(mode="json", by_alias=True, exclude_unset=True)
    if isinstance(well, Well):
        keys["logs"] = [vars(each) | {"log": each.log.to_json()} for each in well.logs]
    return keys


def _well(site: Site, keys: dict[str, Any]) -> Well | FaultyWell:
    if "fault" in keys:
        return FaultyWell.model_validate(keys)
    logs = [AlignedLog(**each | {"log": Log.from_json(each["log"])}) for each in keys["logs"]]
    return site.checked_well(keys | {"logs": logs})


def save_wells(site: Site, bundle: Layout) -> None:
    wells = {name: _as_json(well) for name, well in site.wells.items()}
    write_file(bundle.root / _FILE, json.dumps(wells))


def with_saved_wells(site: Site, bundle: Layout) -> Site:
    saved = json.loads((bundle.root / _FILE).read_bytes())
    wells = {name: _well(site, keys) for name, keys in saved.items()}
    return site.model_copy(update={"wells": wells})
