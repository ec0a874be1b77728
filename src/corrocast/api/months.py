"""A month's report, and a problem's record as a table."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corrocast.assessment.coupon_evidence import CouponEvidence
from corrocast.config.site import Site
from corrocast.domain.errors import InvalidInput
from corrocast.monitoring.track_record import outcomes
from corrocast.records.track_record import Outcome
from corrocast.reports.archive import write_lists
from corrocast.reports.month.contents import month_report
from corrocast.reports.month.page import write_month
from corrocast.storage.layout import Layout

if TYPE_CHECKING:
    import pandas as pd


def report(
    site: Site, layout: Layout, month: str | date | None, out: Path | None
) -> dict[str, Any]:
    if out and (out.is_dir() or out.suffix.lower() not in (".html", ".htm")):
        raise InvalidInput(f"{out}: name a file that ends in .html; a browser prints it as PDF")
    found = month_report(site, layout, month)
    write_month(found, path := out or layout.reports / f"month-{found.month}.html")
    if not out:
        write_lists(layout)
    return found.model_dump(mode="json") | {"report": str(path)}


def record_table(site: Site, layout: Layout, problem: str) -> "pd.DataFrame":
    import pandas as pd

    site.refuse_unprobed(problem.partition("/")[0])
    if (spec := site.problem(problem)).kind == "rate":
        raise InvalidInput(f"{problem} has no probe to be held against; `explain` gives its scores")
    circuit = CouponEvidence.between_runs(site, layout, spec.subject, site.today())
    evidence = circuit.of_probe(spec.target)
    rows = [dict(each) for each in outcomes(site, layout, spec.name, evidence)]
    types = dict.fromkeys(("rate", "low", "high", "measured", "error"), "float64")
    types |= dict.fromkeys(("issued", "date"), "datetime64[s]") | {"held": "boolean"}
    return pd.DataFrame(rows, columns=list(Outcome.model_fields)).astype(types)
