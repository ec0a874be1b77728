"""Recognises a sheet of wells, of their conditions or of their surveys, and drafts the surveys."""

from dataclasses import dataclass, field

from corrocast.config.draft import Draft
from corrocast.sources.drafting.columns import Column
from corrocast.sources.drafting.coupon_sheet import coupon_columns, is_weighed
from corrocast.sources.drafting.headings import says
from corrocast.sources.drafting.sketch import Sketch
from corrocast.sources.drafting.wells.roles import WELL, Roles, draft_key, roles_of

CONDITIONS = ("temperature", "total_pressure", "pco2", "co2_mole_percent", "chloride", "velocity")


@dataclass
class WellSheet:
    """One sheet may both list the wells and hold their latest survey."""

    sketch: Sketch
    roles: Roles
    source: str = ""
    used: list[Column] = field(default_factory=list)

    @classmethod
    def of(cls, found: Sketch) -> "WellSheet | None":
        """A table of rates that only mentions wells, with no installation, is a study's."""
        sheet = cls(found, roles := roles_of(found.columns))
        if not roles["well"] or is_weighed(coupon_columns(found.columns)):
            return None
        of_wells = says(roles["well"][0].name, WELL)
        # Specimens and buried samples have a name, a thickness and a date too, but no design.
        designed = roles["pressure"] or roles["required_wall"] or not roles["rate"]
        if (roles["installed"] or roles["year_installed"]) and (roles["wall"] or roles["od"]):
            return sheet if of_wells or designed else None
        if roles["date"] and not (sheet.has_surveys or roles["od"] or roles["rate"]):
            # A dated wall is a measured one, unless it is called nominal.
            read = [c for c in roles["wall"] if not says(c.name, "nom|orig|init|design|new")]
            roles["least_wall"] = read
            roles["wall"] = [column for column in roles["wall"] if column not in read]
        if roles["date"] and sheet.has_surveys:
            return sheet if of_wells or not roles["rate"] else None
        told = sheet.has_pipes or sheet.has_surveys or sheet.conditions > 1
        return sheet if told and of_wells and not roles["rate"] else None

    @property
    def has_surveys(self) -> bool:
        return bool(self.roles["least_wall"] or self.roles["largest_bore"])

    @property
    def has_pipes(self) -> bool:
        sized = self.roles["wall"] or self.roles["od"]
        return bool(sized and (self.roles["installed"] or not self.has_surveys))

    @property
    def conditions(self) -> int:
        return sum(bool(self.roles[role]) for role in CONDITIONS)

    def draft(self, draft: Draft, key: str, like: str | None = None, role: str = "") -> None:
        self.used += draft_key(draft, key, self.roles[role or key], like)

    def draft_if_there(
        self, draft: Draft, key: str, like: str | None = None, role: str = ""
    ) -> None:
        if self.roles[role or key]:
            self.draft(draft, key, like, role)


def draft_surveys(draft: Draft, name: str, sheet: WellSheet) -> None:
    draft.table(f"surveys.{draft.key(name)}", {"sources": [sheet.source]})
    if not sheet.roles["date"]:
        draft.comment("If this wall is no measurement, delete the table, and give required_wall.")
    sheet.draft(draft, "well")
    sheet.draft(draft, "date")
    sheet.draft_if_there(draft, "depth", "m")
    walled = bool(sheet.roles["least_wall"])
    measure, role = ("wall", "least_wall") if walled else ("bore", "largest_bore")
    sheet.draft(draft, measure, "mm", role)
    sheet.draft_if_there(draft, f"mean_{measure}", "mm")
