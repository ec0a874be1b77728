"""The inspection plan, for the command, Python and the service alike."""

from collections.abc import Callable
from datetime import date

from corrocast.assessment.lives import day_asked, require_wells
from corrocast.assessment.plan import lives_of, plan_row, worst_first
from corrocast.assessment.verdicts import judge
from corrocast.config.site import Site
from corrocast.inference.champion import LoadedModel
from corrocast.records.life import Life
from corrocast.records.plan import Plan, PlanRow
from corrocast.storage.alert_log import open_alerts
from corrocast.storage.layout import Layout

COLUMNS = list(PlanRow.model_fields)


def ask_plan(
    site: Site,
    layout: Layout,
    as_of: date | None = None,
    model_for: Callable[[str], LoadedModel] | None = None,
) -> Plan:
    """As in the night, a well whose corrosion alert is open is never merely `unknown`."""
    today, rows = day_asked(site, as_of), []
    require_wells(site)
    alarms = {a.subject: a for a in open_alerts(layout, today) if a.kind == "corrosion"}
    for well, found in lives_of(site, layout, today, site.wells, model_for):
        if isinstance(found, Exception):
            raise found
        life = found if isinstance(found, Life) else None
        rows.append(plan_row(well, life, judge(found, alarms.get(well))))
    return Plan(as_of=today, rows=worst_first(rows))
