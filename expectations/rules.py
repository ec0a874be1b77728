"""A named Expectation for each rule, computed from its batch and its own parameters.

Importing this module registers them, after which any GX context can load and run a saved suite.
"""

import time
from abc import abstractmethod
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from great_expectations.core.metric_domain_types import MetricDomainTypes
from great_expectations.execution_engine import PandasExecutionEngine
from great_expectations.expectations.expectation import BatchExpectation
from great_expectations.expectations.metrics.metric_provider import metric_value
from great_expectations.expectations.metrics.table_metric_provider import TableMetricProvider

from corrocast.config.circuit import Circuit
from corrocast.domain.arrays import Ints
from corrocast.screening import lab_rules
from corrocast.screening.episodes import run_bounds
from corrocast.screening.rules import RULES, circuit_rules
from corrocast.screening.tables import readings_of

Json = dict[str, Any]  # GX takes and gives plain dictionaries.
_ROWS_SHOWN = 20  # GX's own expectations list this many.


def _batch(engine: PandasExecutionEngine, domain: Json) -> pd.DataFrame:
    return engine.get_compute_domain(domain, MetricDomainTypes.TABLE)[0]


class ScreenedReadings(TableMetricProvider):  # type: ignore[misc]
    """The rules build on each other, so they share one metric, which GX computes once a suite."""

    metric_name = "table.screened_readings"
    value_keys = ("circuit", "timezone")

    @metric_value(engine=PandasExecutionEngine)  # type: ignore[untyped-decorator]
    def _pandas(
        cls,
        execution_engine: PandasExecutionEngine,
        metric_domain_kwargs: Json,
        metric_value_kwargs: Json,
        **_: object,
    ) -> dict[str, dict[str, Ints]]:
        """Gives the rows that each rule finds, by sensor. The key `present` has all of them."""
        circuit = Circuit.model_validate(metric_value_kwargs["circuit"])
        zone = ZoneInfo(metric_value_kwargs["timezone"])
        table = _batch(execution_engine, metric_domain_kwargs)
        readings, rows = readings_of(table, list(circuit.variables), zone)
        sensors = circuit_rules(circuit, zone, readings, time.time_ns() // 1_000_000)
        return {"present": rows} | {
            rule: {key: rows[key][sensor.found(rule)] for key, sensor in sensors.items()}
            for rule in RULES
        }


class RowsExpectation(BatchExpectation):  # type: ignore[misc]
    """An expectation that some rows of a table break. Rows are counted from 0."""

    @property
    @abstractmethod
    def rule(self) -> str:
        """Gives the name under which reports show the rule."""

    def _outcome(self, rows: Ints, checked: int, runtime: Json | None, **details: object) -> Json:
        """A stopped circuit may break a rule in a million rows, so these are given as ranges."""
        rows = np.sort(rows)
        bounds = run_bounds(rows - np.arange(len(rows)))
        ranges = (
            np.column_stack((rows[bounds[:-1]], rows[bounds[1:] - 1] + 1)) if len(rows) else rows
        )
        result = {
            "element_count": checked,
            "unexpected_count": len(rows),
            "partial_unexpected_index_list": rows[:_ROWS_SHOWN].tolist(),
            "details": {"unexpected_ranges": ranges.tolist(), **details},
        }
        wanted = self._get_result_format(runtime)
        if (wanted["result_format"] if isinstance(wanted, dict) else wanted) == "COMPLETE":
            result["unexpected_index_list"] = rows.tolist()
        return {"success": not len(rows), "result": result}


class ReadingsExpectation(RowsExpectation):
    """Its batch has columns `time`, `sensor` and `value`, and perhaps `note` and `received`."""

    circuit: Json  # This is the circuit's table in site.toml.
    timezone: str

    metric_dependencies = ("table.screened_readings",)
    success_keys = args_keys = ("circuit", "timezone")

    def _validate(
        self, metrics: Json, runtime_configuration: Json | None = None, **_: object
    ) -> Json:
        screened = metrics["table.screened_readings"]
        found, checked = screened[self.rule], sum(map(len, screened["present"].values()))
        by_sensor = {key: len(rows) for key, rows in found.items() if len(rows)}
        rows = np.concatenate(list(found.values()))
        return self._outcome(rows, checked, runtime_configuration, sensors=by_sensor)


class ExpectEverySensorToHaveReadings(ReadingsExpectation):
    """A sensor without readings would pass every other expectation."""

    rule: ClassVar[str] = "present"

    def _validate(
        self, metrics: Json, runtime_configuration: Json | None = None, **_: object
    ) -> Json:
        rows = metrics["table.screened_readings"]["present"]
        absent = {key: 0 for key in rows if not len(rows[key])}
        result = {"element_count": len(rows), "unexpected_count": len(absent)}
        return {"success": not absent, "result": result | {"details": {"sensors": absent}}}


class ExpectReadingsToFollowWithoutGaps(ReadingsExpectation):
    """A reading breaks this when it ends a silence that is long for its sensor."""

    rule: ClassVar[str] = "gap"


class ExpectReadingsToBeUnderTheTopOfScale(ReadingsExpectation):
    """A reading at or over `saturates_at` only says that the value is at least that."""

    rule: ClassVar[str] = "saturated"


class ExpectReadingsNotToBeBounds(ReadingsExpectation):
    """A number that came with a note, such as `<0.05`, is a bound."""

    rule: ClassVar[str] = "censored"


class ExpectReadingsNotToSpike(ReadingsExpectation):
    """A lone reading far from both neighbours breaks this, as does a probe gone wild."""

    rule: ClassVar[str] = "spike"


class ExpectReadingsNotToBeOfADeadProbe(ReadingsExpectation):
    """A dead probe reads far under its quiet days' level."""

    rule: ClassVar[str] = "dead"


class ExpectReadingsNotToBeStuck(ReadingsExpectation):
    """A stuck sensor repeats one value for far longer than it usually does."""

    rule: ClassVar[str] = "stuck"


class ExpectReadingsNotToFollowACleaning(ReadingsExpectation):
    """A cleaned probe reads high until its film has grown back."""

    rule: ClassVar[str] = "cleaning"


class ExpectReadingsToBePossible(ReadingsExpectation):
    """The sensor's kind, or its `min` and `max`, give the possible values."""

    rule: ClassVar[str] = "impossible"


class ExpectReadingsNotToBeNegative(ReadingsExpectation):
    """This holds for sensors whose possible values start at 0 or above."""

    rule: ClassVar[str] = "negative"


class ExpectReadingsToKeepTheirUnit(ReadingsExpectation):
    """Readings break this after a lasting step by a known conversion."""

    rule: ClassVar[str] = "unit_change"


class ExpectReadingsToBeOfARunningCircuit(ReadingsExpectation):
    """Readings break this while a `running` tag reads 0."""

    rule: ClassVar[str] = "stopped"


class ExpectReadingsToBeNumbers(ReadingsExpectation):
    """A status such as `Bad Input` stands in place of a value."""

    rule: ClassVar[str] = "status"


class ExpectReadingsNotToBeExcluded(ReadingsExpectation):
    """Readings break this in the periods that are listed under `exclude`."""

    rule: ClassVar[str] = "excluded"


class ExpectReadingsNotToBeMisdated(ReadingsExpectation):
    """A stamp before 1990 comes from a clock that was never set."""

    rule: ClassVar[str] = "misdated"


class ExpectReadingsNotToBeInTheFuture(ReadingsExpectation):
    """A reading cannot be stamped much later than its file arrived."""

    rule: ClassVar[str] = "future"


class LabExpectation(RowsExpectation):
    """Its batch is a study's table, in which `KEY/note` holds the cells that are no numbers."""

    column: str

    metric_dependencies = ("table.row_count",)
    success_keys: ClassVar[tuple[str, ...]] = ("column",)

    @abstractmethod
    def _find(self, table: pd.DataFrame) -> Ints:
        """Gives the rows that break the rule."""

    def _validate(
        self,
        metrics: Json,
        runtime_configuration: Json | None = None,
        execution_engine: PandasExecutionEngine = None,
    ) -> Json:
        rows = self._find(_batch(execution_engine, {"batch_id": self.batch_id}))
        return self._outcome(rows, metrics["table.row_count"], runtime_configuration)


class ExpectColumnCellsNotToBeBounds(LabExpectation):
    """A number that came with a note, such as `<0.05`, is a bound."""

    rule: ClassVar[str] = "censored"

    def _find(self, table: pd.DataFrame) -> Ints:
        return lab_rules.noted(table, self.column, with_value=True)


class ExpectColumnCellsNotToBeText(LabExpectation):
    """A cell that holds a text and no number counts as empty."""

    rule: ClassVar[str] = "text"

    def _find(self, table: pd.DataFrame) -> Ints:
        return lab_rules.noted(table, self.column, with_value=False)


class ExpectColumnValuesToAgreeWithReplicates(LabExpectation):
    """Rows are replicates when they are equal in all of the columns `conditions`."""

    conditions: list[str]
    rule: ClassVar[str] = "outlier"
    success_keys = ("column", "conditions")

    def _find(self, table: pd.DataFrame) -> Ints:
        return lab_rules.outliers(table, self.column, self.conditions)
