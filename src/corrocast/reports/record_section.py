"""A probe's record, as the Models page and the month's report show it."""

from dataclasses import dataclass
from datetime import date, timedelta

from corrocast.assessment.stored_evidence import measured_evidence
from corrocast.config.site import Site
from corrocast.monitoring.track_record import track_records
from corrocast.plurals import count
from corrocast.records.track_record import HorizonScore, TrackRecord
from corrocast.reports import charts
from corrocast.reports.still_charts import DailySeries, StillChart
from corrocast.storage.layout import Layout

_SHOWN_DAYS = 31
_FEW_DAYS = 10  # A share of fewer days is mostly chance.


@dataclass(frozen=True)
class RecordSection:
    records: list[TrackRecord]  # The estimates come first, and then the forecasts.
    first: date
    last: date
    limit: float | None
    asset: str = ""

    @property
    def scores(self) -> list[HorizonScore]:
        return [score for record in self.records for score in record.scores]

    @property
    def remarks(self) -> list[str]:
        estimates, forecasts = self.records
        said = [] if estimates.outcomes else ["No estimate was issued for these days."]
        if not forecasts.outcomes:
            said.append("No forecast for these days is on record as issued before its outcome.")
        if others := estimates.not_issued + forecasts.not_issued:
            said.append(f"Left out as backtests or late: {count(others, 'prediction')}.")
        if doubted := max(record.days_in_doubt for record in self.records):
            said.append(f"Shown and not scored, with the probe in doubt: {count(doubted, 'day')}.")
        if not self.scores and (estimates.outcomes or forecasts.outcomes):
            said.append("The probe has no believed reading to score them against.")
        elif self.scores and min(score.days for score in self.scores) < _FEW_DAYS:
            said.append(f"A score of under {_FEW_DAYS} days says little.")
        return said

    @property
    def chart(self) -> StillChart | None:
        """Of a day's forecasts it draws the last, which is the one of the shortest horizon."""
        series, every = [], [each for record in self.records for each in record.outcomes]
        looks = (("Estimate", charts.BLUE), ("Last forecast", charts.GREEN))
        for record, look in zip(self.records, looks, strict=True):
            rates = {each.date: each.rate for each in record.outcomes}
            intervals = {each.date: (each.low, each.high) for each in record.outcomes}
            series.append(DailySeries(*look, rates, intervals=intervals))
        sound, doubted = (
            {o.date: o.measured for o in every if o.probe == state and o.measured is not None}
            for state in ("believed", "in doubt")
        )
        series.append(DailySeries("Probe", charts.INK, sound))
        series.append(DailySeries("Probe in doubt", charts.ORANGE, doubted, "rings"))
        title, unit = "Issued predictions against the probe", self.records[0].unit
        return StillChart.of(title, unit, self.first, self.last, series, self.limit, self.first)


def record_sections(site: Site, layout: Layout, night: date) -> dict[str, RecordSection]:
    """Gives each probe's last month, by the probe's name."""
    first, sections = night - timedelta(_SHOWN_DAYS - 1), {}
    for name, target in site.probe_targets.items():
        evidence = measured_evidence(site, layout, name, night)
        records = track_records(site, layout, name, evidence, first, night)
        sections[name] = RecordSection(
            records, first, night, target.circuit.alarm_limit, target.asset
        )
    return sections
