"""The suite of a circuit or a study, generated from site.toml."""

from great_expectations import expectations as gxe
from great_expectations.expectations import Expectation

from corrocast.config.site import Site
from corrocast.config.variable import Variable
from corrocast.domain.history import RATE
from corrocast.expectations import rules
from corrocast.screening.limits import possible
from corrocast.screening.tables import GROUP


def _ours(kind: type[rules.RowsExpectation], **parameters: object) -> Expectation:
    return kind(meta={"rule": kind.rule}, **parameters)


def circuit_expectations(site: Site, name: str) -> list[Expectation]:
    circuit = site.circuits[name].model_dump(mode="json", exclude_defaults=True)
    return [
        _ours(kind, circuit=circuit, timezone=site.timezone)
        for kind in rules.ReadingsExpectation.__subclasses__()
        if kind.__module__ == rules.__name__
    ]


def _possible(key: str, variable: Variable) -> Expectation:
    low, high = possible(variable)
    return gxe.ExpectColumnValuesToBeBetween(
        column=key, min_value=low, max_value=high, meta={"rule": "impossible"}
    )


def study_expectations(site: Site, name: str) -> list[Expectation]:
    """GX has expectations of its own for the plain rules of a table."""
    study = site.studies[name]
    # An empty table would pass every other expectation.
    suite = [gxe.ExpectTableRowCountToBeBetween(min_value=1, meta={"rule": "present"})]
    for key, factor in study.factors.items():
        if factor.kind == "material":
            declared, meta = list(site.materials), {"rule": "undeclared_material"}
            suite.append(gxe.ExpectColumnValuesToBeInSet(column=key, value_set=declared, meta=meta))
        elif not factor.nature.text:
            suite += [
                _ours(rules.ExpectColumnCellsNotToBeBounds, column=key),
                _ours(rules.ExpectColumnCellsNotToBeText, column=key),
                _possible(key, factor),
            ]
    conditions = [*study.factors, GROUP]
    return [
        *suite,
        _ours(rules.ExpectColumnValuesToAgreeWithReplicates, column=RATE, conditions=conditions),
        _ours(rules.ExpectColumnCellsNotToBeBounds, column=RATE),
        gxe.ExpectColumnValuesToNotBeNull(column=RATE, meta={"rule": "no_rate"}),
        _possible(RATE, study.rate),
        gxe.ExpectColumnValuesToBeBetween(column=RATE, min_value=0, meta={"rule": "mass_gain"}),
    ]
