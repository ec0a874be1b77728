"""The schema that editors use agrees with the loader."""

import json
import re
import tomllib
from copy import deepcopy
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest
from pydantic import ValidationError

from corrocast.config.schema import SCHEMA_FILE, SCHEMA_LINE
from corrocast.config.site import Site
from corrocast.config.well import Well
from corrocast.demo.site import is_demo, write_demo
from tests.support.commands import corrocast
from tests.support.schema import schema_faults

ROOT = Path(__file__).parents[2]
EVERY_FORM = """
name = "Works"
timezone = "UTC"
policy = { run_at = 03:30:00, keep_versions = "4", notify = ["CHAT"], dask = "local" }
materials = { brass = { metal = "copper_alloy" }, x = { chromium = 3, density = 7 } }

[sources]
a = { files = "a/*", time = ["Date", "Time"], where = { Point = ["A", 1], Line = 2 } }
b = { files = "b/*", time = "T", quality = "Q", good = [192, true, "Good"], simulated = "yes" }
c = { database = "DB", query = "select 1", history_from = "2020-01-01", formerly = [] }
d = { files = "d/*", unit_column = { Iron = "Unit" }, qualifier = "Q", missing = [-1, 0.5] }

[circuits.tower]
sources = ["a"]
loop = "open"
probe = { unit = "mpy", cumulative = "um", pitting = "Imbalance" }
probes.copper = { unit = "mpy", metal = "copper_alloy", limit = "0.3" }
bands = { good = 2, fair = 4.5 }
cleanings = [2025-01-02, 2025-01-03T08:00:00, 2025-01-04 08:00:00+02:00, "2025-01-05T08:00"]
exclude = [{ from = 2025-02-01, to = "2025-02-03", sensor = "ph", reason = "Fouled" }]
sensors.ph = { kind = "ph", target = [7.7, 8.2], rests_at = [7] }
sensors.dose = { target = [80, inf] }
sensors.salt = { unit = "uS/cm", target = { max = 2600 } }
sensors.inlet = { unit = "degC", unit_changes = [{ from = 2025-03-01, unit = "degF" }] }
sensors.turbidity = {}

[circuits.tower.coupons]
sources = ["c"]
metal = { column = "Alloy" }
limit = { carbon_steel = 3 }
weight_loss.loss = { column = "Loss", unit = "g" }
weight_loss.area = "22 cm2"
weight_loss.period = { start = "In", end = "Out" }

[circuits.rack.coupons]
sources = ["c"]
metal = "C1010"
limit = 3
rate = { column = "Rate", unit = "mpy" }
period = { start = "In", end = "Out" }

[studies.lab]
sources = ["c"]
bands = "oilfield"
weight_loss = { loss = { column = "Loss", unit = "g" }, area = "1e1cm2", duration = "3 day" }
factors = { material = { kind = "material" }, heat = { kind = "temperature", unit = "degC" } }

[wells.w1]
study = "lab"
material = "P110"
od = "4.5in"
wall = ".271 in"
grade = "l80-1"
pressure = "5e3 psig"
installed = "2013-01-01"
throughout = { heat = 60 }
conditions = [{ depth = "0 m", from = 2013-01-01, heat = "140 degF" }]
surveys = [{ date = 2020-01-01T00:00:00, depth = "0 ft", wall = "6 mm", pit = true }]

[fleets.field]
sources = ["c"]
well = { column = "Well" }
wall = { column = "Wall", unit = "in" }
od = "4.5 in"
installed = 2013-01-01
candidates = ["P110"]
conditions = { depth = { column = "Depth", unit = "m" }, heat = { column = "T" }, speed = 2 }

[surveys.gauge]
sources = ["c"]
well = "w1"
date = 2024-01-01
wall = { column = "Wall" }

[logs.caliper]
sources = ["d"]
date = { column = "Run" }
fingers = { column = "FING", unit = "in" }
collars = false
"""
FORMS = tomllib.loads(EVERY_FORM)


def refusal(table):
    try:
        wells = Site.model_validate(table).wells.values()
    except ValidationError as error:
        return str(error)
    return " ".join(well.fault for well in wells if not isinstance(well, Well))


def places(table, above=()):
    for key, value in table.items() if isinstance(table, dict) else enumerate(table):
        yield (*above, key)
        if isinstance(value, dict | list):
            yield from places(value, (*above, key))


def edited(place):
    """Gives a copy of the forms, and in it the table or list that holds the place."""
    table = deepcopy(FORMS)
    return table, reduce(getitem, place[:-1], table)


def test_every_way_of_writing_that_loads_is_accepted():
    assert (refusal(FORMS), schema_faults(FORMS)) == ("", [])


def test_a_key_that_the_loader_can_do_without_is_not_required():
    for place in places(FORMS):
        table, holder = edited(place)
        del holder[place[-1]]
        # A sheet's key that names no column is refused only when its rows are read.
        later = place[0] in ("fleets", "surveys") and place[-1] == "column"
        assert later or refusal(table) or schema_faults(table) == [], place


def test_a_mistyped_key_is_refused_unless_only_a_study_can_tell():
    refused = 0
    for place in places(FORMS):
        if isinstance(place[-1], str) and not {"conditions", "throughout"} & {*place[:-1]}:
            table, holder = edited(place)
            holder[f"{place[-1]}x"] = holder.pop(place[-1])
            if "unknown key" in (said := refusal(table)) and not said.startswith("conditions"):
                assert schema_faults(table), place
                refused += 1
    assert refused > 100


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ('kind = "ph"', 'kind = "pH"'),
        ('loop = "open"', 'loop = "opened"'),
        ("carbon_steel = 3", "steel = 3"),
        ('wall = ".271 in"', "wall = 0.271"),
        ('wall = ".271 in"', 'wall = "0.271"'),
        ('installed = "2013-01-01"', "installed = 2013"),
        ('installed = "2013-01-01"', 'installed = "01/02/2013"'),
        ("[7.7, 8.2]", "[7.7]"),
        ('keep_versions = "4"', "keep_versions = 1"),
        ('keep_versions = "4"', 'keep_versions = "four"'),
        ('simulated = "yes"', 'simulated = "maybe"'),
        ('period = { start = "In", end = "Out" }\n\n[studies', "[studies"),
    ],
)
def test_a_wrong_value_is_refused_by_both(right, wrong):
    table = tomllib.loads(EVERY_FORM.replace(right, wrong))
    assert refusal(table) and schema_faults(table)


def test_the_manual_s_examples_have_no_wrong_key_or_value():
    pages = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]
    text = "".join(page.read_text(encoding="utf-8") for page in pages)
    examples = [tomllib.loads(code) for code in re.findall(r"(?ms)^```toml\n(.*?)^```", text)]
    # An example may show only a part of a table, or keys without their table's heading.
    rooted = [table for table in examples if table.keys() <= Site.model_fields.keys()]
    faults = [fault for table in rooted for fault in schema_faults(table)]
    assert len(rooted) > 10
    assert [fault for fault in faults if "is a required property" not in fault] == []


def test_real_sites_are_accepted(shared):
    paths = list(shared.rglob("*.toml"))
    assert paths
    for path in paths:
        assert schema_faults(tomllib.loads(path.read_text(encoding="utf-8"))) == [], path


def test_the_demo_names_the_schema_that_the_command_prints(tmp_path):
    write_demo(tmp_path, days=120)
    text = (tmp_path / "site.toml").read_text(encoding="utf-8")
    assert is_demo(tmp_path) and text.splitlines(keepends=True)[1] == SCHEMA_LINE
    assert schema_faults(tomllib.loads(text)) == []
    printed = json.loads(corrocast("schema").stdout)
    assert printed == json.loads((tmp_path / SCHEMA_FILE).read_text())
