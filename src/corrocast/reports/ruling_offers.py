"""The rulings that a finding's page offers, with those that suit the finding first."""

from datetime import datetime
from typing import NamedTuple

from corrocast.config.circuit import Circuit
from corrocast.domain.readings import file_of
from corrocast.records.screening import Finding

_SUITED = {
    "stuck": ("trust", "exclude"),
    "dead": ("trust", "exclude"),
    "spike": ("trust", "exclude"),
    "cleaning": ("trust",),
    "unit_change": ("unit", "exclude"),
    "status": ("exclude",),
    "negative": ("exclude",),
    "impossible": ("exclude", "unit"),
    "saturated": ("exclude",),
    "future": ("withdraw",),
}
_LIFTED_BY_TRUST = ("stuck", "dead", "spike", "cleaning", "status")
_WORDS = {
    "trust": ("Trust", "The readings are real, so keep them."),
    "exclude": ("Exclude", "The readings are known to be bad, so set them aside."),
    "cleaning": ("Record a cleaning", "The probe was cleaned then."),
    "unit": ("Settle the unit", "The unit changed then, or the step is real."),
    "withdraw": ("Withdraw the file", "The file is wrong, so take back all that it delivered."),
}


class Offer(NamedTuple):
    text: str
    meaning: str
    suits: bool
    query: dict[str, str]  # This fills in the ruling's form.


def offer(kind: str, suits: bool, **given: str | datetime | None) -> Offer:
    texts = {k: v.isoformat() if isinstance(v, datetime) else v for k, v in given.items()}
    return Offer(*_WORDS[kind], suits, {"kind": kind} | {k: v for k, v in texts.items() if v})


def period_offers(
    name: str,
    circuit: Circuit,
    sensor: str | None,
    period: tuple[datetime, datetime],
    suited: tuple[str, ...] = (),
) -> list[Offer]:
    """Without a sensor, the rulings are of the whole circuit."""
    whole: dict[str, str | datetime | None] = {"circuit": name, "from": period[0]}
    own = whole | {"sensor": sensor}
    given = {"trust": own | {"to": period[1]}, "exclude": own | {"to": period[1]}}
    if circuit.probes_by_key and sensor in (None, *circuit.probes_by_key):
        given["cleaning"] = whole
    if sensor in circuit.variables and circuit.variables[sensor].column_unit:
        given["unit"] = own
    kinds = dict.fromkeys(kind for kind in (*suited, *given) if kind in given)
    return [offer(kind, kind in suited, **given[kind]) for kind in kinds]


def finding_offers(name: str, circuit: Circuit, found: Finding) -> list[Offer]:
    assert found.start and found.end
    suited, sensor = _SUITED.get(found.flag, ()), None if found.others else found.sensor
    offers = period_offers(name, circuit, sensor, (found.start, found.end), suited)
    if found.flag not in _LIFTED_BY_TRUST:
        offers = [offered for offered in offers if offered.query["kind"] != "trust"]
    offers.append(offer("withdraw", "withdraw" in suited, file=file_of(found.file)))
    return sorted(offers, key=lambda offered: not offered.suits)
