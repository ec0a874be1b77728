"""Screening's rules as Great Expectations: its own where it has one, and ours for the rest."""

from contextvars import ContextVar
from math import isfinite
from typing import Any

from great_expectations.expectations import (
    ExpectColumnValuesToBeBetween,
    ExpectColumnValuesToBeInSet,
)
from great_expectations.expectations.expectation import BatchExpectation

from corrocast.screening.limits import Check

# GX rebuilds an expectation from its JSON before it runs it, so a function cannot travel in one.
RUNNING: ContextVar[dict[str, Check]] = ContextVar("running")


class ExpectColumnValuesToPassRule(BatchExpectation):  # type: ignore[misc]
    """For rules that need the stamps, the neighbouring readings or the state of the circuit."""

    column: str
    rule: str

    metric_dependencies = ("table.row_count",)
    success_keys = ("column", "rule")
    args_keys = ("column", "rule")

    def _validate(
        self,
        metrics: dict[str, Any],
        runtime_configuration: Any = None,
        execution_engine: Any = None,
    ) -> dict[str, Any]:
        found = RUNNING.get()[self.rule].find()
        result = {
            "element_count": metrics["table.row_count"],
            "unexpected_count": len(found),
            "unexpected_index_list": found.tolist(),
        }
        return {"success": not len(found), "result": result}


def expectation_for(column: str, check: Check) -> Any:
    common = {"column": column, "meta": {"rule": check.rule}, "catch_exceptions": True}
    if check.allowed is not None:
        return ExpectColumnValuesToBeInSet(value_set=check.allowed, **common)
    if check.bounds is not None:
        low, high = (bound if isfinite(bound) else None for bound in check.bounds)
        return ExpectColumnValuesToBeBetween(min_value=low, max_value=high, **common)
    return ExpectColumnValuesToPassRule(rule=check.rule, **common)
