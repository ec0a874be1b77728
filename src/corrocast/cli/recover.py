"""`corrocast repair` and `withdraw`: getting back from damage, and from a wrong file."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import corrocast
from corrocast.cli.common import HERE, JsonOption, SiteOption, print_json
from corrocast.cli.rulings import ByOption, NoteOption
from corrocast.domain.rulings import NO_REASON
from corrocast.plurals import count
from corrocast.storage.layout import Layout

NEXT_RUN = "`corrocast run` brings the daily values, models and reports up to date."


def repair(site: SiteOption = HERE, as_json: JsonOption = False) -> None:
    """Rebuild what is damaged under state/ from what is sound."""
    from corrocast.config.site import load_site
    from corrocast.flows import repair as repairing
    from corrocast.storage.runs import holding

    declared, layout = load_site(site), Layout(site.resolve())
    with holding(layout):
        said = repairing.repair(declared, layout)
    if as_json:
        print_json(asdict(said))
    elif said.done or said.lost:
        lost = [f"Not recovered: {line}" for line in said.lost] or ["No reading was lost."]
        print(*said.done, *lost, NEXT_RUN, sep="\n")
    else:
        print("Nothing under state/ is damaged.")


def _name_in_site(file: Path, layout: Layout) -> str:
    """The file may be named from the site's folder, or from the one that the user is in."""
    from_here = file.parent.resolve() / file.name
    from_site = (layout.root / file).parent.is_dir() and not from_here.exists()
    if file.is_absolute() or (from_here.is_relative_to(layout.root) and not from_site):
        return os.path.relpath(from_here, layout.root)
    return os.path.normpath(file)


def _versions(numbers: list[int]) -> str:
    if len(numbers) > 2 and numbers[-1] - numbers[0] == len(numbers) - 1:
        return f"versions {numbers[0]} to {numbers[-1]}"
    return f"version{'s' if numbers[1:] else ''} {', '.join(map(str, numbers))}"


def withdraw(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="Name the file, such as inbox/march.csv.")
    ],
    site: SiteOption = HERE,
    from_version: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="Withdraw only this version of the file and later ones."
        ),
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Let a withdrawn file count again.")] = False,
    note: NoteOption = NO_REASON,
    by: ByOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take back what a file delivered, and restore the values that it replaced."""
    from corrocast.sources import withdrawal
    from corrocast.storage.runs import holding

    opened = corrocast.open_site(site)
    layout, signed = opened.layout, opened.signature(note, by)
    with holding(layout):
        done = withdrawal.withdraw(layout, _name_in_site(file, layout), from_version, undo, signed)
        withdrawal.apply_withdrawals(layout)
    if as_json:
        print_json(asdict(done) | {"withdrawn": not undo})
        return
    if done.versions:
        what = f"{_versions(done.versions)} of {done.file}"
        what += f", with {count(done.rows, 'row')}" if done.rows else ""
        print(f"Reinstated {what}." if undo else f"Withdrew {what}. --undo reverses this.")
    else:
        print(f"{done.file} was {'not' if undo else 'already'} withdrawn.")
    if done.standing and not undo:
        print(f"Still counted: {_versions(done.standing)}. --from-version 1 withdraws them all.")
    print(NEXT_RUN)
