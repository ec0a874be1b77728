"""Simulated sheets of wells and caliper logs, and a site that reads them."""

import tomllib
from datetime import date

import numpy as np

from corrocast.api.plan import ask_plan
from corrocast.assessment.lives import life_of
from corrocast.config.site import Site
from corrocast.records.life import LifeQuestion
from corrocast.sources.wells.fleet import read_fleet
from tests.support.sources import Folder

TODAY = date(2026, 12, 1)
BORE = 80.0  # The wells have an outside diameter of 100 mm and a wall of 10 mm.
HEADER = "Well,Wall,Installed,Rate\n"
PLAIN = """
name = "Field"
[sources.wells]
files = "inbox/wells*"
[sources.logs]
files = "inbox/*log*"
[fleets.field]
sources = ["wells"]
well = { column = "Well" }
od = "100 mm"
required_wall = "4 mm"
mill_tolerance = 0
wall = { column = "Wall", unit = "mm" }
installed = { column = "Installed" }
rate = { column = "Rate", unit = "mm/y" }
[logs.calipers]
sources = ["logs"]
"""
# This describes the benchmark's files, which are like those of the shared plant `wells`.
AUTOCLAVE = """
name = "Gas field"
[sources.autoclave]
files = "inbox/autoclave.*"
simulated = true
[sources.wells]
files = "inbox/wells.*"
[sources.calipers]
files = "inbox/*_caliper*"
[materials]
L80-1 = { chromium = 0.1 }
3Cr80 = { chromium = 3 }
L80-13Cr = { chromium = 13 }
[studies.autoclave]
sources = ["autoclave"]
rate = { column = "Corrosion rate (mm/y)", unit = "mm/y" }
[studies.autoclave.factors]
material = { kind = "material", column = "Material" }
temperature = { kind = "temperature", column = "Temperature (°C)", unit = "degC" }
pco2 = { kind = "co2_pressure", column = "pCO2 (bar)", unit = "bar" }
chloride = { kind = "chloride", column = "Chloride (mg/L)", unit = "mg/L" }
velocity = { kind = "velocity", column = "Velocity (m/s)", unit = "m/s" }
[fleets.field]
sources = ["wells"]
well = { column = "Well" }
study = "autoclave"
material = { column = "Material" }
od = { column = "OD (in)", unit = "in" }
wall = { column = "Wall (in)", unit = "in" }
grade = { column = "Grade" }
pressure = { column = "Design pressure (psi)", unit = "psi" }
installed = { column = "Installed" }
[fleets.field.conditions]
depth = { column = "Depth (m)", unit = "m" }
temperature = { column = "Temperature (°C)", unit = "degC" }
total_pressure = { column = "Pressure (bar)", unit = "bar" }
co2_mole_percent = { column = "CO2 (mol%)" }
chloride = { column = "Chloride (mg/L)", unit = "mg/L" }
velocity = { column = "Velocity (m/s)", unit = "m/s" }
[logs.calipers]
sources = ["calipers"]
"""


def caliper(pits=(), seed=0, noise=0.05, collars=0.0, wear=0.4, step=0.1, bottom=1000, bore=BORE):
    """Gives depths and bores in mm. `pits` maps depths to sizes, and `collars` is their size."""
    depth = np.round(np.arange(0, bottom, step), 3)
    bores = bore + wear + np.random.default_rng(seed).normal(0, noise, len(depth))
    joints = np.cumsum(np.random.default_rng(99).uniform(9.2, 9.8, int(bottom / 9.8)))
    bores[np.searchsorted(depth, joints)] += collars
    for at, size in dict(pits).items():
        bores[np.abs(depth - at).argmin()] += size
    return depth, bores


def las(depth, curves, well="A-1", day="2026-01-01", unit="M", wrap=False):
    """`curves` maps mnemonics with their units, such as "IDMX.MM", to values."""
    table = np.nan_to_num(np.column_stack([depth, *curves.values()]), nan=-999.25)
    line = ("\n" if wrap else " ").join(["%.4f"] * table.shape[1]) + "\n"
    return (
        f"~Version\nVERS. 2.0 :\nWRAP. {'YES' if wrap else 'NO'} :\n~Well\n"
        f"STRT.{unit} {depth[0]:.4f} :\nSTOP.{unit} {depth[-1]:.4f} :\nNULL. -999.25 :\n"
        f"WELL. {well} :\nDATE. {day} :\n~Curve\nDEPT.{unit} :\n"
        + "".join(f"{name} :\n" for name in curves)
        + "~A\n"
        + (line * len(table)) % tuple(table.ravel())
    )


def log_table(depth, bores, header="Depth (m),Max ID (mm)\n"):
    return header + "".join(f"{at},{bore:.4f}\n" for at, bore in zip(depth, bores, strict=True))


class Field(Folder):
    def __init__(self, root, more="", sheet=HEADER + "A-1,10,2016-01-01,0.01\n", toml=PLAIN):
        super().__init__(root)
        (root / "site.toml").write_text(toml + more)
        self.site = Site.model_validate(tomllib.loads(toml + more))
        self.put("wells.csv", sheet)

    def read(self):
        self.deliveries = self.ingest()
        site, self.strays = read_fleet(self.site, self.layout, self.deliveries)
        return site

    def life(self, well="A-1"):
        return life_of(LifeQuestion(well=well), self.read(), self.layout, TODAY)

    def plan(self):
        return {row.well: row for row in ask_plan(self.read(), self.layout, TODAY).rows}

    def logged(self, depth, bores, name="log.las", **header):
        self.put(name, las(depth, {"IDMX.MM": bores}, **header))
        return self.life()
