"""Matches a sheet's conditions to a study's factors, or to those of a published model."""

from dataclasses import dataclass

from corrocast.config.co2 import OptionalFactor, published_conditions
from corrocast.config.draft import Draft
from corrocast.config.source import folded
from corrocast.sources.drafting.columns import Column
from corrocast.sources.drafting.headings import says
from corrocast.sources.drafting.wells.roles import draft_key, roles_of
from corrocast.sources.drafting.wells.sheets import WellSheet

ENDS = {
    "wellhead": r"well ?head|surface|\btop\b|\b[fs]?[wt]h[pt]?\b",
    "bottom": r"bottom|downhole|reservoir|\b[fs]?bh[pt]?\b",
}


@dataclass(frozen=True)
class Need:
    """This is one factor that the wells must give."""

    key: str
    role: str
    unit: str | None
    name: str = ""  # A factor without a role is found by its heading.

    def columns(self, sheet: WellSheet) -> list[Column]:
        if self.role:
            return sheet.roles[self.role]
        return [c for c in sheet.sketch.columns if folded(c.name) == folded(self.name)]

    def is_met(self, sheet: WellSheet) -> bool:
        return bool(
            self.columns(sheet) or (self.role == "pco2" and sheet.roles["co2_mole_percent"])
        )


def needs_of_study(factors: dict[str, Column]) -> list[Need]:
    """Two factors of one role, such as two temperatures, are told apart by their headings."""
    roles = roles_of(list(factors.values()))
    single = {found[0]: role for role, found in roles.items() if len(found) == 1}
    return [Need(key, single.get(c, ""), c.unit, c.name) for key, c in factors.items()]


def needs_of_model(sheet: WellSheet) -> list[Need]:
    flow = "shear" if sheet.roles["shear"] else "velocity"
    return [
        Need(key, key, factor.unit)
        for key, factor in published_conditions().factors.items()
        if sheet.roles[key] or key == flow or not isinstance(factor, OptionalFactor)
    ]


def has_two_ends(sheet: WellSheet) -> bool:
    """A row may hold the wellhead's and the bottom's conditions side by side."""
    columns = sheet.roles["temperature"] + sheet.roles["total_pressure"]
    return all(any(says(c.name, end) for c in columns) for end in ENDS.values())


def draft_conditions(
    draft: Draft, fleet: str, sheet: WellSheet, needs: list[Need], end: str = ""
) -> None:
    def give(key: str, columns: list[Column], like: str | None) -> None:
        here = [column for column in columns if end and says(column.name, ENDS[end])]
        sheet.used += draft_key(draft, key, here or columns, like)

    roles = sheet.roles
    draft.table(f"fleets.{draft.key(fleet)}.conditions")
    if end == "wellhead":
        draft.set("depth", "0 m")
    elif end or roles["depth"]:
        give("depth", roles["depth"] or roles["bottom"], "m")
    sheet.draft_if_there(
        draft, "from", role="from" if roles["from"] or sheet.has_surveys else "date"
    )
    sheet.draft_if_there(draft, "to")
    for need in needs:
        if need.role == "pco2" and need.is_met(sheet) and not need.columns(sheet):
            give("co2_mole_percent", roles["co2_mole_percent"], None)
            if all(other.key != "total_pressure" for other in needs):
                give("total_pressure", roles["total_pressure"], "bar")
        else:
            unit = need.unit or next((c.unit for c in need.columns(sheet) if c.unit), None)
            give(need.key, need.columns(sheet), unit)
