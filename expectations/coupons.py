"""Screens a circuit's coupons with the suite of a study, and stores them."""

from corrocast.config.circuit import COUPONS
from corrocast.config.site import Site
from corrocast.domain.history import RATE
from corrocast.expectations.checkpoints import checkpoints
from corrocast.expectations.suites import study_expectations
from corrocast.records.screening import Screening
from corrocast.screening import lab_rules
from corrocast.screening.findings import column_summary
from corrocast.screening.tables import lab_table
from corrocast.sources.coupons import read_coupons
from corrocast.storage.coupon_files import save_rack
from corrocast.storage.layout import Layout


def _shown(key: str) -> str:
    """The coupons' columns stand beside the circuit's sensors, whose keys they must not take."""
    return COUPONS if key == RATE else f"{COUPONS}/{key}"


def with_coupons(screening: Screening, site: Site, layout: Layout) -> Screening:
    name = screening.subject
    read = read_coupons(site, layout, name)
    rows, study = read.results, read.site.studies[name]
    suite = study_expectations(read.site, name)
    with checkpoints(layout, name, afresh=not site.circuits[name].variables) as saved:
        found, results = saved.screen(suite, lab_table(rows), COUPONS) if len(rows) else ({}, [])
    kept, tallies, seen = lab_rules.conclude(read.site, name, rows, found)
    save_rack(layout, name, read.rack)
    values, variables = {**kept.factors, RATE: kept.rate}, {**study.factors, RATE: study.rate}
    columns = {_shown(key): column_summary(key, variables[key], values[key]) for key in values}
    findings = [finding.model_copy(update={"sensor": _shown(finding.sensor)}) for finding in seen]
    return screening.model_copy(
        update={
            "tallies": screening.tallies | {_shown(key): tallies[key] for key in tallies},
            "columns": screening.columns | columns,
            "findings": screening.findings + findings,
            "expectations": screening.expectations + results,
        }
    )
