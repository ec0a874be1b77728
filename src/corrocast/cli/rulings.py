"""The commands by which a person rules on readings and alerts, and lists and undoes rulings."""

from typing import Annotated, Any

import typer

from corrocast import open_site
from corrocast.cli.common import HERE, JsonOption, SiteOption, print_json

NoteOption = Annotated[
    str, typer.Option("--note", "--reason", metavar="TEXT", help="Why. It is kept on record.")
]
ByOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="Who rules. The default is your account's name.")
]
_Circuit = Annotated[str, typer.Argument(metavar="CIRCUIT")]
_From = Annotated[
    str, typer.Option("--from", metavar="WHEN", help="Such as 2026-05-30 or 2026-05-30T14:00.")
]
_To = Annotated[str | None, typer.Option("--to", metavar="WHEN", help="A date counts whole.")]
_Sensor = Annotated[
    str | None, typer.Option(metavar="KEY", help="The probe is `rate`. The default is all of them.")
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
    alert: Annotated[int, typer.Argument(metavar="ID", help="`corrocast status` gives it.")],
    note: NoteOption,
    by: ByOption = None,
    site: SiteOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Acknowledge an alert, which quiets its reminders until it gets worse."""
    _show(open_site(site).ack(alert, note, by), as_json)


def exclude(
    circuit: _Circuit,
    start: _From,
    note: NoteOption,
    end: _To = None,
    sensor: _Sensor = None,
    by: ByOption = None,
    site: SiteOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Set a period's readings aside. Without --to, the period has no end."""
    _show(open_site(site).exclude(circuit, start, end, sensor, note=note, by=by), as_json)


def trust(
    circuit: _Circuit,
    start: _From,
    note: NoteOption,
    end: _To = None,
    sensor: _Sensor = None,
    by: ByOption = None,
    site: SiteOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Vouch for readings that look faulty. Without --to, the period ends today."""
    _show(open_site(site).trust(circuit, start, end, sensor, note=note, by=by), as_json)


def cleaning(
    circuit: _Circuit,
    at: Annotated[str, typer.Option(metavar="WHEN", help="A date, or a date and time.")],
    note: NoteOption,
    by: ByOption = None,
    site: SiteOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Record that a circuit's probes were cleaned."""
    _show(open_site(site).cleaning(circuit, at, note=note, by=by), as_json)


def unit_change(
    circuit: _Circuit,
    sensor: Annotated[str, typer.Option(metavar="KEY", help="The probe is `rate`.")],
    start: _From,
    unit: Annotated[str, typer.Option(help="The files' unit from then on.")],
    note: NoteOption,
    first_unit: Annotated[
        str | None, typer.Option(help="The unit that the files began in, if not the declared one.")
    ] = None,
    by: ByOption = None,
    site: SiteOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Settle a change of unit. The declared unit says that the step is real."""
    made = open_site(site).unit_change(circuit, sensor, start, unit, first_unit, note=note, by=by)
    _show(made, as_json)


def rulings(site: SiteOption = HERE, as_json: JsonOption = False) -> None:
    """List the rulings, with who, when and why."""
    found = open_site(site).rulings()
    if as_json:
        print_json({"rulings": found})
    else:
        print("\n".join(map(_lines, found)) or "Nobody has made a ruling yet.")


def undo(
    ruling: Annotated[int, typer.Argument(metavar="ID", help="`corrocast rulings` gives it.")],
    note: NoteOption,
    by: ByOption = None,
    site: SiteOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Undo a ruling. It stays on record, with the undoing."""
    _show(open_site(site).undo(ruling, note, by), as_json)
