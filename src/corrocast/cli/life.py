"""`corrocast life`: the wall loss and remaining life of a well or pipe."""

from collections.abc import Iterator
from datetime import date, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from corrocast.cli.common import (
    HERE,
    JsonOption,
    SiteOption,
    print_json,
    print_table,
    quantity_option,
)

if TYPE_CHECKING:
    from rich.console import RenderableType

    from corrocast.records.life import Life, Span


def life(
    well: Annotated[
        str | None, typer.Argument(metavar="[WELL]", help="Name a well or pipe of the site.")
    ] = None,
    every: Annotated[
        bool, typer.Option("--all", help="Print the inspection plan as CSV, worst well first.")
    ] = False,
    od: Annotated[
        str | None, quantity_option('Give the outside diameter, such as "4.5 in".')
    ] = None,
    wall: Annotated[
        str | None, quantity_option('Give the nominal wall, such as "0.271 in".')
    ] = None,
    measured: Annotated[
        bool,
        typer.Option(
            "--measured", help="Take --wall as a measured minimum, with no mill tolerance."
        ),
    ] = False,
    grade: Annotated[str | None, typer.Option(help="Give the steel's grade, such as L80.")] = None,
    yield_strength: Annotated[
        str | None, quantity_option("Give the yield strength, in place of --grade.")
    ] = None,
    pressure: Annotated[
        str | None, quantity_option('Give the design pressure, such as "5000 psi".')
    ] = None,
    design_factor: Annotated[
        float | None,
        typer.Option(
            help="Give the design factor. The default is 1.1 for casing and 0.72 for line pipe."
        ),
    ] = None,
    required_wall: Annotated[
        str | None, quantity_option("Require this wall, whatever the pressure.")
    ] = None,
    rate: Annotated[
        str | None, quantity_option('Assume a constant rate, such as "0.035 mm/y".')
    ] = None,
    inspection_cap: Annotated[
        str | None, quantity_option('Inspect at least this often. The default is "5 y".')
    ] = None,
    candidate: Annotated[
        list[str] | None,
        typer.Option(metavar="MATERIAL", help="Compare this material. It may be repeated."),
    ] = None,
    as_of: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d"], metavar="DATE", help="Answer for this day. The default is today."
        ),
    ] = None,
    site: SiteOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Show the wall loss and remaining life of WELL, or of a pipe that the options describe.

    With WELL, an option takes the place of the well's own key.
    """
    from corrocast.api.site import OpenSite, ask_life
    from corrocast.cli.terminal import show
    from corrocast.domain.errors import InvalidInput

    if measured and (well or not wall):
        raise InvalidInput("--measured goes with --wall; a well takes measurements as surveys")
    keys = {
        "well": well,
        "od": od,
        "wall": wall,
        "mill_tolerance": 0 if measured else None,
        "grade": grade,
        "yield_strength": yield_strength,
        "pressure": pressure,
        "design_factor": design_factor,
        "required_wall": required_wall,
        "rate": rate,
        "inspection_cap": inspection_cap,
        "candidates": candidate or None,
    }
    day = as_of.date() if as_of else None
    if every:
        if any(value is not None for value in keys.values()):
            raise InvalidInput("--all takes no well, and none of a well's keys")
        from corrocast.api.plan import COLUMNS, ask_plan

        opened = OpenSite(site)
        plan = ask_plan(opened.with_wells(), opened.layout, day).model_dump(mode="json")
        if as_json:
            return print_json(plan)
        return print_table(COLUMNS, (row.values() for row in plan["rows"]), as_json=False)
    answer = ask_life(keys, OpenSite(site) if well else None, day)
    if as_json:
        print_json(answer.model_dump(mode="json"))
    else:
        show(_page(answer))


def _page(answer: "Life") -> Iterator["RenderableType"]:
    from corrocast.assessment.well_verdict import judge_well
    from corrocast.cli.terminal import notes, table
    from corrocast.integrity.life_words import date_text, years_text

    units = answer.units
    yield f"{answer.well or 'Pipe'} on {answer.as_of}, from {answer.source}"
    yield from notes("Read first", answer.warnings)
    yield from notes("Assumptions", answer.assumptions)

    def reached(years: float | None, day: date | None) -> str:
        return years_text(years) + ("" if years is None else f" ({date_text(day, years)})")

    def depth(value: float | None) -> str:
        return "" if value is None else f"{value:.10g} {units.depth}"

    overdue = f" (due since {answer.overdue_since})" if answer.overdue_since else ""
    new = f" (new: {answer.initial_wall:.4g} {units.wall})"
    verdict = judge_well(answer)
    summary = {
        "Remaining life": reached(answer.remaining_years, answer.expected_date),
        "Conservative": reached(answer.conservative_years, answer.conservative_date),
        "Governing depth": depth(answer.governing_depth),
        "Next inspection": f"{answer.next_inspection}{overdue}",
        "Required wall": f"{answer.required_wall:.4g} {units.wall}{new}",
    }
    yield ""
    yield "\n".join(f"{label:17}{text}" for label, text in summary.items() if text)
    yield from notes(f"Verdict: {verdict.level}", [f"{verdict.reason} {verdict.action}".strip()])
    yield from notes("Findings", answer.findings)
    yield from table(
        f"Logs, {units.wall}",
        ["File", "Date", "Of", "General loss", "At", "Deepest pit", "At", "Noise"],
        [
            [
                log.file,
                str(log.date),
                log.method,
                log.general_loss,
                depth(log.general_depth),
                log.pit_loss,
                depth(log.pit_depth),
                log.noise,
            ]
            for log in answer.logs
        ],
    )
    yield from table(
        "Today, with 90% intervals",
        ["Depth", f"Loss, {units.wall}", f"Wall, {units.wall}", "Burst / design pressure"],
        [
            [depth(row.depth), _span(row.loss), _span(row.wall), _span(row.burst_margin)]
            for row in answer.depths
        ],
    )
    yield from table(
        "Reaching the required wall",
        ["Depth", f"Rate, {units.rate}", "Basis", "Expected", "Conservative"],
        [
            [
                depth(row.depth),
                _span(row.rate),
                row.basis,
                date_text(row.expected_date, row.remaining_years),
                date_text(row.conservative_date, row.conservative_years),
            ]
            for row in answer.depths
        ],
    )
    yield from table(
        f"Surveys, {units.wall}",
        ["Depth", "Date", "Of", "Wall", "Measured loss", "Predicted loss"],
        [
            [
                depth(s.depth),
                str(s.date),
                "pit" if s.pit else s.method,
                s.wall,
                s.loss,
                _span(s.predicted_loss),
            ]
            for row in answer.depths
            for s in row.surveys
        ],
    )
    yield from table(
        f"Rates, {units.rate}",
        ["Depth", "Long-term", "Short-term", "Predicted", "Corrected", "Published model"],
        [
            [
                depth(row.depth),
                *(row.long_term_rate, row.short_term_rate),
                *map(_span, (row.predicted_rate, row.corrected_rate)),
                row.published["rate"] if row.published else None,
            ]
            for row in answer.depths
            if row.surveys or row.corrected_rate or row.published
        ],
    )
    yield from table(
        "Candidate materials, new today",
        ["Material", f"Rate, {units.rate}", "Life", "Conservative", "Lab's range"],
        [
            [
                row.material,
                _span(row.rate),
                years_text(row.remaining_years),
                years_text(row.conservative_years),
                "untested" if not row.tested else "outside" if row.warnings else "inside",
            ]
            for row in answer.candidates
        ],
    )


def _span(value: "Span | None") -> str:
    if value is None:
        return ""
    interval = f" ({value.low:.3g}-{value.high:.3g})" if value.low < value.high else ""
    return f"{value.expected:.3g}{interval}"
