"""A suite for each column, generated from the Site. GX's results decide what is flagged."""

from typing import Any

import great_expectations as gx
import numpy as np
import pandas as pd
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)
from great_expectations.expectations import ExpectTableRowCountToBeBetween
from numpy.typing import NDArray
from pydantic import JsonValue

from corrocast.domain.arrays import Ints
from corrocast.domain.errors import CorrocastError
from corrocast.expectations.rules import RUNNING, expectation_for
from corrocast.screening.limits import Check

_EVERY_INDEX = {
    "result_format": "COMPLETE",
    "exclude_unexpected_values": True,
    "return_unexpected_index_query": False,
    "partial_unexpected_count": 0,
}
_INDICES_SHOWN = 20
_COUNTS = ("element_count", "unexpected_count", "missing_count", "observed_value")


def _failure(exception_info: dict[str, Any]) -> str | None:
    """GX reports an exception inside the result: flat if ours raised, by metric if its own did."""
    for info in (exception_info, *exception_info.values()):
        if hasattr(info, "get") and info.get("raised_exception"):
            return str(info.get("exception_message"))
    return None


class Validator:
    """One circuit's or study's columns. They differ in length, so each is a batch of its own."""

    def __init__(self, subject: str, covering: dict[str, str] | None = None) -> None:
        self.subject, self.covering = subject, covering or {}
        self.results: list[dict[str, JsonValue]] = []
        settings = DataContextConfig(
            store_backend_defaults=InMemoryStoreBackendDefaults(),
            progress_bars=ProgressBarsConfig(globally=False),
            analytics_enabled=False,
        )
        context = gx.get_context(project_config=settings, mode="ephemeral")
        asset = context.data_sources.add_pandas("site").add_dataframe_asset("readings")
        self._batches = asset.add_batch_definition_whole_dataframe("column")

    def validate(self, key: str, values: NDArray[Any], checks: list[Check]) -> dict[str, Ints]:
        """By rule, in the order of the checks, the indices that GX found unexpected."""
        # An empty column would pass every other expectation.
        wanted = [ExpectTableRowCountToBeBetween(min_value=1, meta={"rule": "present"})]
        checks = checks if len(values) else []
        wanted += [expectation_for("value", check) for check in checks]
        batch = self._batches.get_batch({"dataframe": pd.DataFrame({"value": values}, copy=False)})
        running = RUNNING.set({check.rule: check for check in checks})
        try:
            outcome = batch.validate(
                gx.ExpectationSuite("suite", wanted), result_format=_EVERY_INDEX
            )
        finally:
            RUNNING.reset(running)
        found = {}
        for result in outcome.results:
            rule = result.expectation_config.meta["rule"]
            if failure := _failure(result.exception_info or {}):
                raise CorrocastError(
                    f"{self.subject}/{key}: the rule {rule} did not run: {failure}"
                )
            found[rule] = np.array(result.result.get("unexpected_index_list", ()), np.int64)
            if len(found[rule]) != result.result.get("unexpected_count", 0):
                raise CorrocastError(
                    f"{self.subject}/{key}: GX listed only some of the values that break {rule}"
                )
            self.results.append(self._record(key, result, found[rule]))
        return {check.rule: found[check.rule] for check in checks}

    def _record(self, key: str, result: Any, found: Ints) -> dict[str, JsonValue]:
        """In GX's own form, but with only the first indices."""
        config = result.expectation_config.to_json_dict()
        kwargs = config["kwargs"] | {"column": key}
        for ours_alone in ("batch_id", "catch_exceptions"):
            kwargs.pop(ours_alone, None)
        counts = {name: int(result.result[name]) for name in _COUNTS if name in result.result}
        return {
            "success": bool(result.success),
            "expectation_config": {
                "type": config["type"],
                "kwargs": kwargs,
                "meta": config["meta"] | self.covering,
            },
            "result": {**counts, "partial_unexpected_index_list": found[:_INDICES_SHOWN].tolist()},
        }
