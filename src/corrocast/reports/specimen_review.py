"""A lab's row among the rows that are most like it."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from corrocast.config.circuit import COUPONS
from corrocast.config.site import Site
from corrocast.config.study import Study
from corrocast.domain.arrays import Floats
from corrocast.domain.history import RATE
from corrocast.domain.specimens import LabRows
from corrocast.records.screening import Screening
from corrocast.reports import words
from corrocast.reports.attention import flag_name
from corrocast.reports.lanes import as_written
from corrocast.reports.tables import ReportTable
from corrocast.sources.coupons import read_coupons
from corrocast.sources.stored import load_lab_rows
from corrocast.storage.layout import Layout

_NEAREST = 15  # This many rows are shown besides the replicates.


@dataclass(frozen=True)
class SpecimenReview:
    table: ReportTable
    exposure_end: str | None  # A coupon is excluded by this day.


def _distances(rows: LabRows, row: int) -> dict[str, Floats]:
    """Gives each row's distance in each factor, from 0 to 1. Another material counts double."""
    distances = {}
    for key, cells in rows.factors.items():
        if cells.dtype == object:
            distances[key] = 2.0 * (cells != cells[row])
        else:  # Ranks are not thrown by the very value that was flagged.
            ranks = np.unique(cells, return_inverse=True)[1]
            distances[key] = np.abs(ranks - ranks[row]) / max(ranks.max(), 1)
    if not np.isnat(end := rows.provenance.end)[row]:
        ranks = np.unique(end, return_inverse=True)[1]
        distances["exposure"] = np.abs(ranks - ranks[row]) / max(ranks.max(), 1)
    return distances


def _read(site: Site, layout: Layout, asset: str) -> tuple[Study, LabRows]:
    if asset in site.studies:
        return site.studies[asset], load_lab_rows(site, layout, asset)
    read = read_coupons(site, layout, asset)
    return read.site.studies[asset], read.results


def _cell(rows: LabRows, key: str, row: int) -> str | None:
    value, note = rows.factors[key][row], rows.notes[key][row]
    return as_written(value, note) if isinstance(value, float) else value or note or None


def specimen_review(
    site: Site, layout: Layout, screening: Screening, file: str, line: int
) -> SpecimenReview | None:
    """Gives None if no row that counts now comes from that line."""
    study, rows = _read(site, layout, screening.subject)
    if not len(own := np.flatnonzero((rows.file == file) & (rows.line == line))):
        return None
    row, flags = int(own[0]), defaultdict(list)
    for found in screening.findings:
        for at in found.lines:
            column = found.sensor.removeprefix(f"{COUPONS}/").replace(COUPONS, RATE)
            flags[found.file, at].append(f"{column}: {flag_name(found.flag)}")
    distances = _distances(rows, row)
    total = np.sum([np.zeros(len(rows)), *distances.values()], axis=0)
    total[own] = -1
    ends = [None if np.isnat(end) else str(end)[:10] for end in rows.provenance.end]
    cells = []
    for other in total.argsort(kind="stable")[: (total <= 0).sum() + _NEAREST].tolist():
        unlike = words.listed(key for key in distances if distances[key][other])
        relation = "This row" if other in own else f"Other {unlike}" if unlike else "Replicate"
        rate = rows.notes[RATE][other] or float(rows.rate[other])
        place = rows.file[other], int(rows.line[other])
        factors = [_cell(rows, key, other) for key in rows.factors]
        factors += [ends[other]] if ends[row] else []
        cells.append(
            [relation, rate, ", ".join(flags[place]) or None, *factors, place[0], str(place[1])]
        )
    columns = [words.with_unit(key, study.factors[key].unit) for key in rows.factors]
    columns += ["Exposed until"] if ends[row] else []
    table = ReportTable(
        f"Rows like line {line}",
        ["Row", words.with_unit("Rate", study.unit), "Flags", *columns, "File", "Line"],
        cells,
        marked=frozenset(range(len(own))),
        bars=1,
        shown=len(cells),
    )
    return SpecimenReview(table, ends[row])
