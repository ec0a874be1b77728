"""The commands by which a person rules on readings and alerts, and lists and undoes rulings."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

import typer

from corrocast import open_site
from corrocast.cli.common import HERE, CircuitArgument, JsonOption, SiteOption, print_json

NoteOption = Annotated[
    str, typer.Option("--note", "--reason", metavar="TEXT", help="Say why, for the record.")
]
ByOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Say who rules. The default is your account's name."),
]
_From = Annotated[
    str,
    typer.Option(
        "--from",
        metavar="WHEN",
        help="Begin at this date or time, such as 2026-05-30 or 2026-05-30T14:00.",
    ),
]
_To = Annotated[
    str | None,
    typer.Option("--to", metavar="WHEN", help="End at this date or time. A date counts whole."),
]
_Sensor = Annotated[
    str | None,
    typer.Option(
        metavar="KEY", help="Rule on this sensor or probe alone. An unnamed probe is `rate`."
    ),
]


def _signed(signed: dict[str, str]) -> str:
    return f"{signed['who']} on {signed['when'][:16].replace('T', ' ')}: {signed['why']}"


def _lines(ruling: dict[str, Any]) -> str:
    if ruling["id"] is None:
        return f"site.toml: {ruling['what']}. {ruling['why']}".strip()
    lines = [
        f"Ruling {ruling['id']}, {ruling['state']}: {ruling['what']}.",
        f"By {_signed(ruling)}",
    ]
    lines += [ruling["undone"] and f"Undone by {_signed(ruling['undone'])}", ruling["remark"]]
    return "\n  ".join(filter(None, lines))


def _show(ruling: dict[str, Any], as_json: bool) -> None:
    if as_json:
        return print_json(ruling)
    print(_lines(ruling))
    if ruling["kind"] != "ack":
        print("The next `corrocast run` brings the verdicts, models and reports up to date.")
    if not ruling["undone"]:
        print(f"`corrocast undo {ruling['id']} --note TEXT` reverses this.")


def ack(
    alert: Annotated[
        int, typer.Argument(metavar="ID", help="Give the alert's number, from `corrocast status`.")
    ],
    note: NoteOption,
    by: ByOption = None,
    site: SiteOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Acknowledge an alert, which quiets its reminders until it gets worse."""
    _show(open_site(site).ack(alert, note, by), as_json)


def _period_command(kind: Literal["exclude", "trust"], sentences: str) -> Callable[..., None]:
    def command(
        circuit: CircuitArgument,
        start: _From,
        note: NoteOption,
        end: _To = None,
        sensor: _Sensor = None,
        by: ByOption = None,
        site: SiteOption = HERE,
        as_json: JsonOption = False,
    ) -> None:
        rule = getattr(open_site(site), kind)
        _show(rule(circuit, start, end, sensor, note=note, by=by), as_json)

    command.__name__, command.__doc__ = kind, sentences
    return command


exclude = _period_command(
    "exclude", "Set a period's readings aside. Without --to, the period has no end."
)
trust = _period_command(
    "trust", "Vouch for readings that look faulty. Without --to, the period ends today."
)


def cleaning(
    circuit: CircuitArgument,
    at: Annotated[
        str,
        typer.Option(metavar="WHEN", help="Give the date, or the date and time, of the cleaning."),
    ],
    note: NoteOption,
    by: ByOption = None,
    site: SiteOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Record that a circuit's probes were cleaned."""
    _show(open_site(site).cleaning(circuit, at, note=note, by=by), as_json)


def unit_change(
    circuit: CircuitArgument,
    sensor: Annotated[
        str,
        typer.Option(metavar="KEY", help="Name the sensor or probe. An unnamed probe is `rate`."),
    ],
    start: _From,
    unit: Annotated[str, typer.Option(help="Give the unit that the files hold from then on.")],
    note: NoteOption,
    first_unit: Annotated[
        str | None,
        typer.Option(help="Give the unit that the files began in, if it is not the declared one."),
    ] = None,
    by: ByOption = None,
    site: SiteOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Record that a sensor's files changed their unit.

    To say that a step in the values is real, give the declared unit as --unit.
    """
    made = open_site(site).unit_change(circuit, sensor, start, unit, first_unit, note=note, by=by)
    _show(made, as_json)


def rulings(site: SiteOption = HERE, as_json: JsonOption = False) -> None:
    """List the rulings, with who made each, when and why."""
    found = open_site(site).rulings()
    if as_json:
        print_json({"rulings": found})
    else:
        print("\n".join(map(_lines, found)) or "Nobody has made a ruling yet.")


def undo(
    ruling: Annotated[
        int,
        typer.Argument(metavar="ID", help="Give the ruling's number, from `corrocast rulings`."),
    ],
    note: NoteOption,
    by: ByOption = None,
    site: SiteOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Undo a ruling. It stays on record, with the undoing."""
    _show(open_site(site).undo(ruling, note, by), as_json)
