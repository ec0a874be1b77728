"""A circuit's coupons as a table."""

from typing import TYPE_CHECKING

from corrocast.assessment.coupon_evidence import CouponEvidence
from corrocast.config.site import Site
from corrocast.domain.errors import CorrocastError, UnknownProblem
from corrocast.storage.layout import Layout

if TYPE_CHECKING:
    import pandas as pd

_NUMBERS = ("rate", "probe_rate", "ratio", "limit")
_COLUMNS = ("start", "end", "metal", *_NUMBERS, "unit", "alloy", "id", "remark", "file", "line")


def coupon_table(site: Site, layout: Layout, circuit: str) -> "pd.DataFrame":
    import pandas as pd

    if not site.circuit(circuit).coupons:
        raise UnknownProblem(f"{circuit} has no coupons; declare them with `coupons` in site.toml")
    evidence = CouponEvidence.between_runs(site, layout, circuit, site.today())
    if evidence.stored is None:
        raise CorrocastError(
            f"The coupons of {circuit} are not stored yet. Run `corrocast run` first."
        )
    rows = [
        (
            *(coupon.start, coupon.end, coupon.metal, coupon.value),
            *evidence.beside_probe(coupon),
            coupon.metal and evidence.programme.limit(coupon.metal),
            *(evidence.rack.unit, coupon.name, coupon.id, coupon.remark, coupon.file, coupon.line),
        )
        for coupon in evidence.rack.coupons
    ]
    types = dict.fromkeys(_NUMBERS, "float64") | dict.fromkeys(("start", "end"), "datetime64[s]")
    return pd.DataFrame(rows, columns=_COLUMNS).astype(types)
