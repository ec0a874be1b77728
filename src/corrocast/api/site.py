"""A site, opened from Python. Each method imports what it needs, so that commands start quickly."""

from collections.abc import Sequence
from datetime import date
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corrocast.api.co2 import ask_co2 as ask_co2
from corrocast.api.rulings import RuledSite
from corrocast.config.site import Site, load_site
from corrocast.config.strict import read_question
from corrocast.domain.errors import CorrocastError, InvalidInput
from corrocast.records.life import Life, LifeQuestion
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger

if TYPE_CHECKING:
    import pandas as pd
    from feast import FeatureStore

    from corrocast.api.answering import Answerer
    from corrocast.api.causes import Subject
    from corrocast.api.week_plan import GivenPlan
    from corrocast.assessment.given_values import Given
    from corrocast.domain.history import History
    from corrocast.records.answer import Answer
    from corrocast.records.causes import WhatIf, Why, Window
    from corrocast.sources.wells.fleet import StoredFleet

File = str | PathLike[str]


def ask_life(keys: dict[str, Any], opened: "OpenSite | None", as_of: date | None = None) -> Life:
    """A pipe that the keys describe in full needs no site."""
    from corrocast.assessment.lives import day_asked, life_of

    question = read_question(LifeQuestion, {k: v for k, v in keys.items() if v is not None})
    site, layout = (opened.with_wells(), opened.layout) if opened else (None, Layout(Path()))
    return life_of(question, site, layout, day_asked(site, as_of))


def _table(answer: "Answer") -> "pd.DataFrame":
    """What holds for the whole answer, such as its model and version, goes into `attrs`."""
    import pandas as pd

    rows = [{**row, "unit": answer["unit"]} for row in answer["predictions"]]
    table = pd.DataFrame(rows).astype(dict.fromkeys(("rate", "mean", "low", "high"), float))
    for column in {"issued", "date"} & set(table):
        table[column] = pd.to_datetime(table[column])
    table.attrs = {key: value for key, value in answer.items() if key != "predictions"}
    last = ["unit", "band", "warnings"]
    return table[[*table.columns.drop(last), *last]]


class OpenSite(RuledSite):
    """Tables come as DataFrames, and other answers as the dictionaries that `--json` prints.

    A question that cannot be answered raises `CorrocastError`, with the command's own message.
    """

    def __init__(self, folder: File) -> None:
        super().__init__(load_site(Path(folder)), Layout(Path(folder).resolve()))
        with ledger(self.layout):  # This refuses a newer format before anything is touched.
            pass

    def __repr__(self) -> str:
        return f"corrocast.open_site({str(self.layout.root)!r})"

    def with_wells(self) -> Site:
        """Gives the site with the wells, surveys and logs that its sources have delivered."""
        if not self.declared.well_sources:
            return self.declared
        return self._fleet.of(self.declared)

    @cached_property
    def _fleet(self) -> "StoredFleet":
        from corrocast.sources.wells.fleet import StoredFleet

        return StoredFleet(self.layout)

    def _history(self, circuit: str) -> "History":
        from corrocast.storage.feature_files import load_history

        if not self.declared.circuit(circuit).variables:
            raise InvalidInput(f"{circuit} has no sensors; `export coupons` gives its coupons")
        if (history := load_history(self.layout, circuit)) is None:
            raise CorrocastError(
                f"{circuit} has nothing stored yet. Run `corrocast run --until ingest` first."
            )
        return history

    def daily(self, circuit: str) -> "pd.DataFrame":
        """Gives the time-weighted mean of each sensor and probe, by date."""
        import pandas as pd

        history = self._history(circuit)
        return pd.DataFrame(
            history.daily, pd.DatetimeIndex(history.days, name="date"), history.keys
        )

    def time_in_range(self, circuit: str, first: date, last: date) -> "pd.DataFrame":
        """Gives each sensor's hours below, inside and above its target, and its share inside."""
        import pandas as pd

        from corrocast.assessment.control_ranges import time_in_range

        self._history(circuit)
        found = time_in_range(self.declared, self.layout, circuit, first, last)
        rows = {key: vars(hours) | {"share": hours.share()} for key, hours in found.items()}
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("sensor")

    def flags(self, circuit: str) -> "pd.DataFrame":
        """Gives each flagged reading, with the file and line that it came from."""
        import numpy as np
        import pandas as pd

        from corrocast.domain.readings import Flag
        from corrocast.screening.clock import local
        from corrocast.storage.screenings import load_flags

        self._history(circuit)
        zone, meanings = self.declared.zone, [(flag.name.lower(), flag.kept) for flag in Flag]
        rows = (
            (
                local(at, zone),
                key,
                value if np.isfinite(value) else np.nan,
                *meanings[flag],
                *origin,
            )
            for at, key, value, flag, *origin in load_flags(self.layout, circuit)
        )
        return pd.DataFrame(
            rows, columns=["time", "sensor", "value", "flag", "kept", "file", "line"]
        )

    def corrections(self, source: str) -> "pd.DataFrame":
        """Gives each stored value of a source that a later delivery replaced or deleted."""
        import pandas as pd

        from corrocast.sources.corrections import Correction, corrections

        rows = corrections(self.declared, self.layout, source)
        return pd.DataFrame(rows, columns=Correction._fields)

    def coupons(self, circuit: str) -> "pd.DataFrame":
        """Gives each coupon's rate, beside that of the probe of its metal over the same days."""
        from corrocast.api.coupons import coupon_table

        return coupon_table(self.declared, self.layout, circuit)

    def record(self, problem: str) -> "pd.DataFrame":
        """Gives each estimate or forecast on record, with what the probe then read."""
        from corrocast.api.months import record_table

        return record_table(self.declared, self.layout, problem)

    def report(self, month: str | date | None = None, out: File | None = None) -> dict[str, Any]:
        """Writes a month's report, by default the last whole one's, and gives what it holds."""
        from corrocast.api.months import report

        return report(self.declared, self.layout, month, Path(out) if out else None)

    def predict(
        self,
        problem: str,
        data: "pd.DataFrame | File | Sequence[File]",
        plan: "GivenPlan | None" = None,
    ) -> "pd.DataFrame":
        """Gives the champion's predictions for a frame, or for files like those of the site."""
        import pandas as pd

        from corrocast.api import batch

        if not isinstance(data, pd.DataFrame):
            files = [data] if isinstance(data, str | PathLike) else data
            return _table(
                batch.predict_files(self.declared, self.layout, problem, [*map(Path, files)], plan)
            )
        table = _table(batch.predict_frame(self.declared, self.layout, problem, data, plan))
        return table.set_axis(data.index) if problem.endswith("/rate") else table

    @cached_property
    def _loaded(self) -> "Answerer":
        from corrocast.api.answering import Answerer

        return Answerer(self.layout)

    def _answerer(self) -> "Answerer":
        """A night may have promoted other champions since the last question."""
        self._loaded.refresh()
        return self._loaded

    def estimate(self, circuit: str, probe: str | None = None) -> "pd.DataFrame":
        """Gives the virtual sensor's rate for the circuit's newest stored day."""
        return _table(self._answerer().estimate(circuit, probe))

    def forecast(
        self, circuit: str, probe: str | None = None, plan: "GivenPlan | None" = None
    ) -> "pd.DataFrame":
        """Gives the seven days after the circuit's newest stored day.

        `plan` is a frame, a file or a list of rows, with the sensors' expected means by date.
        """
        return _table(self._answerer().forecast(circuit, probe, plan=plan))

    def co2(self, **conditions: Any) -> dict[str, Any]:
        """Gives a published model's rate. The site adds only its materials."""
        return ask_co2(conditions, self.declared.materials).model_dump(mode="json")

    def life(
        self, well: str | None = None, as_of: date | None = None, **keys: Any
    ) -> dict[str, Any]:
        """Gives a well's wall loss and remaining life. The keys replace those of `site.toml`."""
        return ask_life({"well": well, **keys}, self, as_of).model_dump(mode="json")

    def life_all(self, as_of: date | None = None) -> "pd.DataFrame":
        """Gives the inspection plan: a row for each well, worst first, as `life --all`."""
        import pandas as pd

        from corrocast.api.plan import COLUMNS, ask_plan

        rows = ask_plan(self.with_wells(), self.layout, as_of).model_dump()["rows"]
        return pd.DataFrame(rows, columns=COLUMNS)

    def explain(self, problem: str) -> dict[str, Any]:
        """Gives the leaderboard, why the champion won, and what drives the rate."""
        from corrocast.api.explanation import Explanation

        return Explanation.of(self.declared, self.layout, problem).as_json()

    def compare(
        self, problem: str, first: int | str | None = None, second: int | str | None = None
    ) -> dict[str, Any]:
        """Gives two versions side by side, by default the serving one and the newest other."""
        from corrocast.api.comparison import compare_versions

        found = compare_versions(self.declared, self.layout, problem, first, second)
        return found.model_dump(mode="json")

    def training(
        self, problem: str, version: int | str | None = None, hourly: bool = False
    ) -> "pd.DataFrame":
        """Gives the data that a version was trained on, as it stood that night."""
        from corrocast.api.stored_versions import stored_version, training_frame

        stored = stored_version(self.declared, self.layout, problem, version)
        return training_frame(self.layout, stored, hourly)

    def suggest(
        self, study: str, count: int = 5, within: dict[str, tuple[float, float]] | None = None
    ) -> dict[str, Any]:
        """Gives the lab tests to run next. `within` holds what the rig can do, by factor."""
        from corrocast.api.next_tests import suggest_tests

        tests = suggest_tests(self.with_wells(), self.layout, study, count, within or {})
        return tests.model_dump(mode="json")

    def _subject(self, name: str) -> "Subject":
        from corrocast.api.causes import Subject

        return Subject.stored(self.declared, self.layout, name)

    def why(self, circuit: str, date: date | str | None = None) -> "Why":
        """Splits a day's change from the recent normal among the inputs."""
        from corrocast.api.causes import Subject, nearest_its_limit

        rank = nearest_its_limit(self.declared, self.layout, date)
        return Subject.stored(self.declared, self.layout, circuit, rank).why(date)

    def what_if(
        self,
        problem: str,
        set: "Given | None" = None,
        change: "Given | None" = None,
        at: "Given | None" = None,
        hold: str | Sequence[str] = (),
        alone: bool = False,
    ) -> "WhatIf":
        """Gives the lasting rate of a circuit or study under other conditions."""
        held = [hold] if isinstance(hold, str) else hold
        return self._subject(problem).what_if(set, change, at, held, alone)

    def window(
        self,
        circuit: str,
        *inputs: str | Sequence[str],
        at: "Given | None" = None,
        limit: float | None = None,
        picture: File | None = None,
    ) -> "Window":
        """Gives the ranges of one or two inputs that keep the rate under the limit."""
        from corrocast.reports.window_picture import with_picture

        names = [name for each in inputs for name in ([each] if isinstance(each, str) else each)]
        found = self._subject(circuit).window(names, at, limit)
        return with_picture(found, Path(picture)) if picture else found

    def status(self) -> dict[str, Any]:
        """Gives the last run, each asset's verdict, the champions and the open alerts."""
        from corrocast.storage.summary import site_status

        return site_status(self.layout)

    def check(self) -> dict[str, Any]:
        """Gives what a first run would make of the inbox. Nothing in the site changes."""
        from corrocast.api.checking import check

        return check(self.declared, self.layout)

    def feature_store(self) -> "FeatureStore":
        """Gives the site's store, as Feast's own client."""
        from corrocast.features.store import open_store

        return open_store(self.layout, self.declared.policy)
