"""The site's GX context, in which each suite is saved and then run by its checkpoint."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Lock

import great_expectations as gx
import numpy as np
import pandas as pd
from great_expectations.core import ExpectationValidationResult
from great_expectations.core.batch_definition import BatchDefinition
from great_expectations.data_context import FileDataContext
from great_expectations.data_context.types.base import ProgressBarsConfig
from great_expectations.expectations import Expectation

from corrocast.domain.arrays import Ints
from corrocast.domain.errors import CorrocastError
from corrocast.expectations import files
from corrocast.expectations.rules import Json
from corrocast.storage.layout import Layout

_ONE_AT_A_TIME = Lock()  # GX keeps the current context in a global.
_SOURCE, _ASSET, _BATCH = "corrocast", "table", "whole"
_SUMMARY = {"result_format": "SUMMARY"}
_EVERY_ROW = {
    "result_format": "COMPLETE",
    "exclude_unexpected_values": True,
    "return_unexpected_index_query": False,
}
_REPORTED = (
    "element_count",
    "unexpected_count",
    "missing_count",
    "observed_value",
    "partial_unexpected_list",
    "partial_unexpected_index_list",
)


def _error(result: ExpectationValidationResult) -> str | None:
    """GX reports an exception inside the result, either by itself or under its metric."""
    for info in (result.exception_info or {}, *(result.exception_info or {}).values()):
        if hasattr(info, "get") and info.get("raised_exception"):
            return str(info.get("exception_message"))
    return None


def _record(result: ExpectationValidationResult, **meta: object) -> Json:
    """Keeps GX's own form, without the long lists and the declaration of the circuit."""
    config, found = result.expectation_config.to_json_dict(), result.result
    kept = gx.util.convert_to_json_serializable({k: found[k] for k in _REPORTED if k in found})
    if sensors := (found.get("details") or {}).get("sensors"):
        kept["details"] = {"sensors": sensors}
    kwargs = {k: v for k, v in config["kwargs"].items() if k not in ("batch_id", "circuit")}
    error = _error(result)
    record = {
        "success": bool(result.success) and not error,
        "expectation_config": {
            "type": config["type"],
            "kwargs": kwargs,
            "meta": config["meta"] | meta,
        },
        "result": kept,
        "exception_info": {"raised_exception": bool(error), "exception_message": error},
    }
    plain: Json = json.loads(json.dumps(record), parse_constant=str)  # JSON has no infinity.
    return plain


def _unexpected_rows(result: ExpectationValidationResult) -> Ints:
    if ranges := result.result.get("details", {}).get("unexpected_ranges"):
        return np.concatenate([np.arange(*span) for span in ranges])
    rows = np.array(result.result.get("unexpected_index_list", ()), np.int64)
    if len(rows) != result.result.get("unexpected_count", 0):
        raise CorrocastError(f"GX listed only some rows of {result.expectation_config.type}")
    return rows


@dataclass(frozen=True)
class Checkpoints:
    """Saves and runs the suites of one circuit or study."""

    subject: str
    context: FileDataContext
    batch: BatchDefinition

    def _run(
        self, suite: gx.ExpectationSuite, table: pd.DataFrame, result_format: Json
    ) -> list[ExpectationValidationResult]:
        context, name = self.context, suite.name
        definition = gx.ValidationDefinition(
            name=name, data=self.batch, suite=context.suites.add(suite)
        )
        checkpoint = gx.Checkpoint(
            name=name,
            validation_definitions=[context.validation_definitions.add(definition)],
            result_format=result_format,
        )
        (outcome,) = (
            context.checkpoints.add(checkpoint).run({"dataframe": table}).run_results.values()
        )
        return list(outcome.results)

    def screen(
        self, expectations: list[Expectation], table: pd.DataFrame, part: str = ""
    ) -> tuple[dict[tuple[str | None, str], Ints], list[Json]]:
        """Gives the rows that GX found unexpected, by column and rule, and its results.

        `part` names a subject's second suite, such as that of a circuit's coupons.
        """
        name = files.context_name(self.subject) + (f"-of-{part}" if part else "")
        suite = gx.ExpectationSuite(name, expectations)
        # GX's own expectations, which a study has, name their rows only in the complete format.
        by_column = any(hasattr(expectation, "column") for expectation in expectations)
        results, found = self._run(suite, table, _EVERY_ROW if by_column else _SUMMARY), {}
        for result in results:
            config = result.expectation_config
            if error := _error(result):
                raise CorrocastError(f"{self.subject}: {config.type} did not run: {error}")
            if (rule := config.meta["rule"]) != "present":
                found[config.kwargs.get("column"), rule] = _unexpected_rows(result)
        return found, [_record(result) for result in results]

    def run_team_suite(self, file: Path, shown_as: str, table: pd.DataFrame) -> list[Json]:
        """A copy is saved and run, so the team's file is only ever read."""
        written = json.loads(file.read_bytes())
        if not isinstance(written, dict) or not written.get("expectations"):
            raise ValueError('it has no list of "expectations"')
        listed = [{**each, "id": None} for each in written["expectations"]]
        suite = gx.ExpectationSuite(
            files.context_name(self.subject, file), listed, written.get("suite_parameters")
        )
        if len(suite.expectations) < len(listed):  # GX only logs those that it cannot make.
            raise ValueError("one of its expectations is not valid")
        records = []
        for result in self._run(suite, table, _SUMMARY):
            rows = result.result.get("partial_unexpected_index_list")
            first = _cited(table.iloc[rows[0]]) if rows and isinstance(rows[0], int) else None
            records.append(_record(result, suite=shown_as, first_unexpected=first))
        return records


def _cited(row: pd.Series) -> str:
    if "time" in row:
        return f"{row['time']:%Y-%m-%d %H:%M}"
    return f"{row['row/file']}, line {row['row/line']}"


def _open(layout: Layout) -> tuple[FileDataContext, BatchDefinition]:
    """A context whose settings are missing or damaged is set up again, and keeps its suites."""
    settings = files.settings_files(layout)
    # Damaged settings raise the errors of YAML, Marshmallow and Pydantic, besides those of GX.
    with suppress(Exception):
        if all(path.exists() for path in settings):
            context = gx.get_context(mode="file", project_root_dir=layout.state)
            asset = context.data_sources.get(_SOURCE).get_asset(_ASSET)
            return context, asset.get_batch_definition(_BATCH)
    for path in settings:
        path.unlink(missing_ok=True)
    context = gx.get_context(mode="file", project_root_dir=layout.state)
    context.variables.analytics_enabled = False
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    context.variables.data_docs_sites = {}  # They do not escape HTML, and load outside files.
    asset = context.data_sources.add_pandas(_SOURCE).add_dataframe_asset(_ASSET)
    return context, asset.add_batch_definition_whole_dataframe(_BATCH)


@contextmanager
def checkpoints(layout: Layout, subject: str, afresh: bool = True) -> Iterator[Checkpoints]:
    """Clears what was saved for the subject before, so GX keeps only its latest results."""
    with _ONE_AT_A_TIME:
        if afresh:
            for path in files.definitions(layout, subject):
                path.unlink()
            for path in files.saved_paths(layout, subject, "uncommitted/validations"):
                shutil.rmtree(path)
        yield Checkpoints(subject, *_open(layout))
