"""Sets a month's report as one HTML file, which needs no script and no other file."""

import re
from datetime import date, timedelta
from pathlib import Path

from corrocast.domain.history import RATE
from corrocast.domain.units import convert
from corrocast.records.month import MonthCircuit, MonthRate, MonthReport
from corrocast.reports import charts, words
from corrocast.reports.pages import templates
from corrocast.reports.record_section import RecordSection
from corrocast.reports.still_charts import DailySeries, StillChart
from corrocast.storage.layout import write_file

VERDICTS = {
    "over": ("bad", "Over the limit"),
    "suspect": ("warn", "Suspect"),
    "unknown": ("warn", "Not fully known"),
    "inspect": ("warn", "Inspection due"),
    "no_limit": ("plain", "No limit set"),
    "ok": ("good", "Within limits"),
}
_MOST_WELLS = 8  # A manager reads the worst few, and `life --all` lists the rest.
_UM_PER_MIL = 25.4


def _chart(report: MonthReport, circuit: MonthCircuit, rate: MonthRate) -> StillChart | None:
    first = report.previous_first
    days = [first + timedelta(place) for place in range(len(rate.daily))]
    read = list(zip(days, rate.daily, rate.in_doubt, strict=True))
    sound = {day: value for day, value, doubt in read if value is not None and not doubt}
    doubted = {day: value for day, value, doubt in read if value is not None and doubt}
    own = ("Borrowed estimate", charts.BLUE) if rate.borrowed else ("Probe", charts.INK)
    series = [
        DailySeries(*own, sound),
        DailySeries("Probe in doubt", charts.ORANGE, doubted, "rings"),
    ]
    made = {day: v for day, v in zip(days, rate.estimated, strict=True) if v is not None}
    series.append(DailySeries("Estimate", charts.BLUE, made))
    for coupon in circuit.coupons:
        if coupon.metal == rate.metal and coupon.rate is not None and coupon.start and coupon.end:
            during = (day for day in days if coupon.start <= day < coupon.end)
            level = convert(coupon.rate, coupon.unit, rate.unit)
            series.append(DailySeries("Coupon", charts.GREEN, dict.fromkeys(during, level), "bar"))
    title = f"Daily corrosion rate of {rate.name}"
    return StillChart.of(title, rate.unit, first, report.last, series, rate.limit, report.first)


def _thickness(um: float, unit: str) -> str:
    """A plant that rates in mpy measures its walls in mils."""
    return f"{um / _UM_PER_MIL:.2g} mil" if unit == "mpy" else f"{float(f'{um:.2g}'):g} µm"


def _plain(text: str) -> str:
    """Spells out the dates in a verdict's words."""

    def spelled(match: re.Match[str]) -> str:
        try:
            return words.day(date.fromisoformat(match[0]))
        except ValueError:  # A coupon's name may look like a date.
            return match[0]

    return re.sub(r"(?<= )\d{4}-\d\d-\d\d(?=[ ,;:)]|\.(?: |$)|$)", spelled, text)


def _advice(action: str) -> str:
    """A manager needs what to do at the plant, and nothing of how to edit the site."""
    return " ".join(
        s for s in re.split(r"(?<=\.) ", action) if "site.toml" not in s and "`" not in s
    )


def _gaps(circuit: MonthCircuit, days: int) -> list[tuple[tuple[int, str], list[str]]]:
    """Groups the instruments that lack the same days for the same reasons, the worst first."""
    groups: dict[tuple[int, str], list[str]] = {}
    for each in circuit.sensors:
        if each.days < days or each.set_aside:
            name = "the probe" if each.sensor == RATE else each.sensor
            groups.setdefault((each.days, ", ".join(each.set_aside)), []).append(name)
    return sorted(groups.items())


def write_month(report: MonthReport, path: Path) -> None:
    page = templates().get_template("month.html")
    context = {
        "report": report,
        "looks": VERDICTS,
        "most_wells": _MOST_WELLS,
        "chart": lambda circuit, rate: _chart(report, circuit, rate),
        "record_of": lambda rate: RecordSection(rate.record, report.first, report.last, rate.limit),
        "gaps": _gaps,
        "plain": _plain,
        "advice": _advice,
        "thickness": _thickness,
    }
    write_file(path, page.render(context))
