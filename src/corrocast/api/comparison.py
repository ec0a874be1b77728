"""Compares two stored versions of a problem, and says where their errors cannot be compared."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd

from corrocast.api.stored_versions import Number, stored_version, training_frame
from corrocast.config.site import Site
from corrocast.datasets.preprocessor import log_rate
from corrocast.domain.errors import ConfigurationError, CorrocastError
from corrocast.plurals import count
from corrocast.records.card import ModelCard
from corrocast.records.comparison import ComparedVersion, DataChanges, VersionComparison
from corrocast.reports import words
from corrocast.storage.layout import Layout
from corrocast.storage.versions import Version, champions, load_card, load_holdout, versions
from corrocast.training.job import SPECIMEN_GROUP, SPECIMEN_ID
from corrocast.training.kept_data import FITTED

FEW_ROWS = 20  # An error on fewer rows is mostly chance.
TestRow = tuple[str, float, int]  # These are its label, its measured rate and its replicate number.


@dataclass(frozen=True)
class _Tested:
    stored: Version

    @cached_property
    def card(self) -> ModelCard:
        return load_card(self.stored.folder)

    @property
    def row(self) -> str:
        return "specimen" if self.card.spec.kind == "rate" else "day"

    @cached_property
    def predicted(self) -> dict[TestRow, float]:
        """A row whose measured rate was corrected is another row, since it is another test."""
        held = load_holdout(self.stored.folder)
        seen: Counter[tuple[str, float]] = Counter()
        found = {}
        for label, measured, rate in zip(held.labels, held.measured, held.predicted, strict=True):
            seen[label, measured] += 1
            found[label, measured, seen[label, measured]] = rate
        return found

    @property
    def tested(self) -> str:
        rows = count(len(self.predicted), self.row)
        if self.card.spec.kind == "rate" or not self.predicted:
            return rows
        first, last = (date.fromisoformat(end(self.predicted)[0]) for end in (min, max))
        return f"{rows} from {words.day(first)} to {words.day(last)}"

    def error_on(self, rows: list[TestRow], floor: float) -> float | None:
        rates = np.array([(self.predicted[row], row[1]) for row in rows])
        return float(np.abs(np.diff(log_rate(rates, floor))).mean()) if rows else None

    def summary(self, serving: str, shared: list[TestRow], floor: float) -> ComparedVersion:
        card = self.card
        entry = next(entry for entry in card.leaderboard if entry.model == card.model)
        return ComparedVersion(
            **card.model_dump(include=set(ComparedVersion.model_fields)),
            serves=card.version == serving,
            unit=card.spec.unit,
            input_units=card.spec.input_units,
            fold_spread=entry.fold_spread,
            training_error=entry.training_error,
            tested=self.tested,
            shared_error=self.error_on(shared, floor),
        )


def _pair(site: Site, layout: Layout, problem: str, asked: list[Number]) -> list[Version]:
    """The serving version fills a place that is left open, and then the newest other one."""
    pair = [stored_version(site, layout, problem, each) for each in asked if each is not None]
    if len(pair) == 2:
        if pair[0] == pair[1]:
            raise ConfigurationError(f"version {pair[0].version} is named twice; choose two")
        return pair
    serving = stored_version(site, layout, problem, None)
    numbers = dict.fromkeys(v.version for v in (*pair, serving, *versions(layout, problem)))
    if len(numbers) < 2:
        raise CorrocastError(f"{problem} has only version {serving.version}, so far")
    chosen = sorted([*numbers][:2], key=int)
    return [stored_version(site, layout, problem, number) for number in chosen]


def _on_errors(
    a: ComparedVersion, b: ComparedVersion, same: bool, row: str, rows: int
) -> list[str]:
    if same:
        said = [f"Both were tested on the same {a.tested}, so their errors can be compared."]
    else:
        how = f"version {a.version} was tested on {a.tested}, and version {b.version} on {b.tested}"
        if a.tested == b.tested:
            how = f"each was tested on {a.tested}, but the measured rates have changed"
        said = [f"Their own errors are not comparable, because their test {row}s differ: {how}."]
    if a.shared_error is None or b.shared_error is None:
        return [*said, f"They share no test {row}, so nothing here shows which is better."]
    said.append(
        f"On the {count(rows, row)} that they share, version {a.version} typically misses by "
        f"{words.miss(a.shared_error)} and version {b.version} by {words.miss(b.shared_error)}."
    )
    return said + [f"Under {FEW_ROWS} {row}s say little."] * (rows < FEW_ROWS)


def _rows_of(layout: Layout, version: Version) -> pd.DataFrame:
    frame = training_frame(layout, version)
    if SPECIMEN_GROUP not in frame:
        return frame.drop(columns=FITTED).dropna(how="all")
    ids = frame.pop(SPECIMEN_ID) if SPECIMEN_ID in frame else frame[SPECIMEN_GROUP]
    return frame.drop(columns=SPECIMEN_GROUP).set_index([ids, ids.groupby(ids).cumcount()])


def _data_changes(layout: Layout, pair: list[Version]) -> DataChanges | None:
    with suppress(CorrocastError):  # The rest of the comparison needs no training data.
        before, after = (_rows_of(layout, version) for version in pair)
        old, new = before.align(after, join="inner")
        changed = ((old != new) & (old.notna() | new.notna())).any(axis=1).sum()
        return DataChanges(
            added=len(after) - len(new), removed=len(before) - len(old), changed=changed
        )
    return None


def _on_data(a: ComparedVersion, b: ComparedVersion, found: DataChanges | None, row: str) -> str:
    if found is None:
        return "Their data cannot be compared: a copy is damaged, or an earlier release kept none."
    return (
        f"Against version {a.version}, the data of version {b.version} has "
        f"{count(found.added, row)} added, {found.removed:,} removed and {found.changed:,} changed."
    )


def _on_settings(a: ComparedVersion, b: ComparedVersion) -> list[str]:
    said = []
    for one, other in ((a, b), (b, a)):
        inputs = (pair for pair in one.input_units.items() if pair not in other.input_units.items())
        if only := [words.with_unit(*pair) for pair in inputs]:
            said.append(f"Only version {one.version} takes {words.listed(only, most=12)}.")
    if a.unit != b.unit:
        said.append(f"Version {a.version} answers in {a.unit}, and {b.version} in {b.unit}.")
    return said


def compare_versions(
    site: Site, layout: Layout, problem: str, first: Number = None, second: Number = None
) -> VersionComparison:
    pair = _pair(site, layout, problem, [first, second])
    one, other = map(_Tested, pair)
    shared = [row for row in one.predicted if row in other.predicted]
    same = len(shared) == len(one.predicted) == len(other.predicted)
    floor, serving = max(one.card.floor, other.card.floor), champions(layout)[problem].version
    a, b = (each.summary(serving, shared, floor) for each in (one, other))
    findings, changes = _on_errors(a, b, same, one.row, len(shared)), _data_changes(layout, pair)
    if shared and one.card.spec.kind == "forecast":
        findings.append("The shared days score only the forecast for one day ahead.")
    if shared and one.row == "day" and a.model == b.model and a.shared_error == b.shared_error:
        findings.append(
            "They are equal because both are the same kind of model, and each past day is tested "
            "with a fit to the days before it."
        )
    return VersionComparison(
        problem=problem,
        simulated=one.card.spec.simulated or other.card.spec.simulated,
        comparable=same,
        shared_rows=len(shared),
        findings=[*findings, _on_data(a, b, changes, one.row), *_on_settings(a, b)],
        data_changes=changes,
        versions=(a, b),
    )
