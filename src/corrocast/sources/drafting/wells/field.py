"""Drafts a field's wells, and ties them to the study or the model that gives their rates."""

from dataclasses import dataclass, field

from corrocast.config.draft import Draft
from corrocast.config.placeholders import NO_VALUE
from corrocast.sources.drafting.columns import Column, fresh_key
from corrocast.sources.drafting.variables import rate_line
from corrocast.sources.drafting.wells.conditions import (
    ENDS,
    Need,
    draft_conditions,
    has_two_ends,
    needs_of_model,
    needs_of_study,
)
from corrocast.sources.drafting.wells.logs import LogFile, draft_logs
from corrocast.sources.drafting.wells.sheets import WellSheet, draft_surveys
from corrocast.sources.drafting.wells.steels import draft_materials, grade_of, grade_within


@dataclass
class Lab:
    """Holds what the wells need to know of a drafted study."""

    name: str
    factors: dict[str, Column]  # A well's material and a test's duration are not among them.
    steels: list[str] | None  # It is None if no factor depends on the steel.


@dataclass
class Field:
    sheets: list[WellSheet] = field(default_factory=list)
    logs: list[LogFile] = field(default_factory=list)

    def draft(self, draft: Draft, labs: list[Lab]) -> None:
        sheets = list({sheet.source: sheet for sheet in self.sheets}.values())
        pipes = [sheet for sheet in sheets if sheet.has_pipes] or sheets[:1]
        # Rows of one depth replace each other, so only the fullest conditions can count.
        most = max([1, *(sheet.conditions for sheet in sheets if not sheet.has_surveys)])
        exposed = [
            sheet
            for sheet in sheets
            if (sheet.conditions >= most and (sheet in pipes or not sheet.has_surveys))
            or (sheet in pipes and sheet.conditions and all(s in pipes for s in sheets))
        ]
        lab, taken = _best_lab(labs, exposed), set[str]()
        if not lab:
            exposed = [s for s in exposed if s.roles["pco2"] or s.roles["co2_mole_percent"]]
        for sheet in (sheet for sheet in sheets if sheet in pipes or sheet in exposed):
            name = fresh_key(sheet.source, taken, "fleet")
            _draft_head(draft, name, sheet)
            if sheet in pipes:
                self._draft_rate(draft, sheet, lab, bool(exposed))
                _draft_pipe(draft, sheet, needs_steel=bool(lab and lab.steels is not None))
            if sheet in exposed:
                needs = needs_of_study(lab.factors) if lab else needs_of_model(sheet)
                _draft_depths(draft, name, sheet, needs, taken)
        for sheet in (sheet for sheet in sheets if sheet.has_surveys):
            draft_surveys(draft, sheet.source, sheet)
        for sheet in sheets:
            for column in (c for c in sheet.sketch.columns if c not in sheet.used):
                why = "no key of a well and no factor is known by that name"
                draft.comment(
                    f'The column "{column.heading}" of {sheet.source} is left out: {why}.'
                )
        for source in dict.fromkeys(log.source for log in self.logs):
            draft_logs(draft, source, [log for log in self.logs if log.source == source])
        if not sheets:
            self._draft_logged_wells(draft)
        steels = [steel for other in labs for steel in other.steels or ()]
        if lab and lab.steels is not None:
            steels += [
                steel
                for sheet in self.sheets
                for column in _steel_columns(sheet)
                for steel in sheet.sketch.texts(column, sheet.sketch.rows)
            ]
        draft_materials(draft, steels)

    def _draft_rate(self, draft: Draft, sheet: WellSheet, lab: Lab | None, exposed: bool) -> None:
        rates = sheet.roles["rate"]
        if lab:
            draft.set("study", lab.name, "its factors are among the wells' conditions")
        elif exposed:
            why = "no study has these conditions; it covers only carbon steel"
            draft.set("model", "norsok_m506", why)
        if len(rates) == 1:
            keys, why = rate_line(rates[0], lab=True)
            draft.set("rate", keys, f"{why}; where it is filled in, nothing is predicted")
            sheet.used += rates
        elif rates or not (exposed or self.logs or any(s.has_surveys for s in self.sheets)):
            sheet.draft(draft, "rate", "mm/y")
        elif not exposed:
            draft.offer("rate", "0.1 mm/y", "without a rate, each well needs a survey or a log")

    def _draft_logged_wells(self, draft: Draft) -> None:
        for name in dict.fromkeys(n for log in self.logs for n in log.wells or [log.path.stem]):
            draft.table(f"wells.{draft.key(name)}")
            for key, like in _OF_A_PIPE.items():
                draft.set(key, NO_VALUE, f"NO sheet lists the wells; write it as {like}")


_OF_A_PIPE = {
    "od": '"3.5 in"',
    "wall": '"0.254 in"',
    "grade": '"L80"',
    "pressure": '"5000 psi"',
    "installed": "2018-03-01",
}


def _best_lab(labs: list[Lab], sheets: list[WellSheet]) -> Lab | None:
    def met(lab: Lab) -> int:
        return sum(need.is_met(sheet) for need in needs_of_study(lab.factors) for sheet in sheets)

    return max(filter(met, labs), key=met, default=None)


def _draft_head(draft: Draft, name: str, sheet: WellSheet) -> None:
    draft.table(f"fleets.{draft.key(name)}", {"sources": [sheet.source]})
    sheet.draft(draft, "well")


def _draft_depths(
    draft: Draft, name: str, sheet: WellSheet, needs: list[Need], taken: set[str]
) -> None:
    """A second entry reads the same rows for their other end, and a well's rows add up."""
    top, bottom = ENDS if has_two_ends(sheet) else ("", "")
    draft_conditions(draft, name, sheet, needs, top)
    if bottom:
        _draft_head(draft, name := fresh_key(f"{name} {bottom}", taken, "fleet"), sheet)
        draft_conditions(draft, name, sheet, needs, bottom)


def _steel_columns(sheet: WellSheet) -> list[Column]:
    return sheet.roles["material"] or sheet.roles["grade"]


def _draft_pipe(draft: Draft, sheet: WellSheet, needs_steel: bool) -> None:
    """A life needs a required wall, or else the pressure, diameter and strength that give one."""
    roles = sheet.roles
    roles["material"] = _steel_columns(sheet)
    (sheet.draft if needs_steel else sheet.draft_if_there)(draft, "material")
    by_pressure = bool(roles["pressure"] or not roles["required_wall"])
    (sheet.draft if by_pressure else sheet.draft_if_there)(draft, "od", "in")
    sheet.draft(draft, "wall", "in")
    sheet.draft_if_there(draft, "bore", "in")
    sheet.draft_if_there(draft, "required_wall", "in")
    if by_pressure:
        if not roles["pressure"]:
            draft.comment("This is the design pressure. The key required_wall may take its place.")
        sheet.draft(draft, "pressure", "psi")
        _draft_strength(draft, sheet)
    sheet.draft_if_there(draft, "design_factor")
    if roles["year_installed"] and not roles["installed"]:
        draft.comment("A year is no date. Add a column of whole dates, such as 2013-01-01.")
    sheet.draft(draft, "installed")


def _draft_strength(draft: Draft, sheet: WellSheet) -> None:
    roles, found = sheet.roles, sheet.sketch
    if roles["yield_strength"]:
        sheet.draft(draft, "yield_strength", "ksi")
        return
    columns = roles["grade"] or roles["material"]
    cells = columns[0].cells if len(columns) == 1 else []
    # A slip in a few rows stops only their own wells.
    if 2 * sum(not grade_of(cell) for cell in cells) > len(cells):
        within = {grade_within(name) for name in found.texts(columns[0], found.rows) if name}
        if len(within) == 1 and (grade := within.pop()):
            draft.set("grade", grade, f'every name under "{columns[0].heading}" holds it')
            return
        draft.comment(f'"{columns[0].heading}" holds no plain API grades, such as L80 or X65.')
        columns = []
    roles["grade"] = columns
    sheet.draft(draft, "grade")
