"""A run's summary, for a person at a terminal."""

import os
import shlex
import sys
import tomllib
from contextlib import suppress
from pathlib import Path
from shutil import which
from typing import Any

from rich.table import Table

from corrocast.cli.common import console
from corrocast.domain.verdict import WORST_FIRST

_STYLES = {"ok": "bold green", "warning": "bold yellow", "failed": "bold red"}


def _verdicts(assets: dict[str, Any], as_of: str) -> Table:
    table = Table("Asset", "Verdict", "Reason", box=None, pad_edge=False)
    for name, asset in sorted(assets.items(), key=lambda a: WORST_FIRST.index(a[1]["verdict"])):
        judged = "" if asset["as_of"] == as_of else f" (night of {asset['as_of']})"
        table.add_row(name, asset["verdict"] + judged, asset["reason"])
    return table


def _champions(problems: dict[str, Any]) -> Table:
    table = Table("Problem", "Champion", "Version", "Error", "Baseline", "Skill", box=None)
    table.pad_edge, table.collapse_padding = False, True
    for name, problem in problems.items():
        if problem["error"] is not None:
            table.add_row(
                name + (" (simulated)" if problem["simulated"] else ""),
                problem["champion"],
                problem["version"] + (" new" if problem["promoted"] else ""),
                f"{problem['error']:.3f}",
                f"{problem['baseline_error']:.3f}",
                "yes" if problem["skill"] else "NO",
            )
    return table


def _standing(alert: dict[str, Any]) -> str:
    if ack := alert.get("acknowledged"):
        return f" (Alert {alert['id']}, acknowledged by {ack['who']}: {ack['why']})"
    return f" (Alert {alert['id']})" if alert.get("id") else ""


def _is_simulated(problems: dict[str, Any], folder: Path) -> bool:
    """Wells and coupons have no problem to say so. Checking the site would slow `status`."""
    marked = list(problems.values())
    with suppress(OSError, ValueError, KeyError, AttributeError):
        marked += tomllib.loads((folder / "site.toml").read_text("utf-8-sig"))["sources"].values()
    return any(isinstance(each, dict) and each.get("simulated") for each in marked)


def show_summary(summary: dict[str, Any], folder: Path) -> None:
    out = console()
    if summary.get("running"):
        out.print("A run is under way.")
    if summary["as_of"] is None:
        out.print("This site has no finished run yet. `corrocast run` makes one.")
        return
    only = summary["only"] or {"ingest": "ingest", "backfill": "report"}.get(summary["scope"])
    part = f" ({only} only)" if only else ""
    out.print(
        f"Night of {summary['as_of']}{part}: {summary['status']}", style=_STYLES[summary["status"]]
    )
    notes = [f"Failed to {failure}" for failure in summary["failures"]]
    if notes:
        notes.append(f"The details are in {folder / 'state' / 'logs'}")
    for name, problem in summary["problems"].items():
        if problem["error"] is None or " holds version " in problem["reason"]:
            notes.append(f"{name}: {problem['reason']}")
        for entry in problem["leaderboard"]:
            if entry["failure"]:
                notes.append(f"{name}: the model {entry['model']} failed: {entry['failure']}")
    notes += [
        f"{alert['kind'].capitalize()} alert, {alert['subject']}, since {alert['since']}: "
        + f"{alert['message']} {alert.get('action', '')}".strip()
        + _standing(alert)
        for alert in summary["alerts"]
    ]
    notes += [f"Not delivered: {notice}" for notice in summary["undelivered"]]
    if summary["assets"]:
        out.print("", _verdicts(summary["assets"], summary["as_of"]))
        if _is_simulated(summary["problems"], folder):
            out.print("Some of these verdicts rest on simulated data.")
    if (table := _champions(summary["problems"])).row_count:
        out.print("", table, "Error is the mean |ln(predicted / measured)|; 0.1 is about 10%.\n")
    for note in notes:
        out.print(note)
    if summary["report"]:
        out.print(f"Report: {folder / summary['report']}", soft_wrap=True)


def show_next_steps(folder: Path) -> None:
    installed = Path(sys.executable).with_name("corrocast")
    nearest = min(str(installed), os.path.relpath(installed), key=len)
    command = "corrocast" if which("corrocast") else shlex.quote(nearest)
    site = f"--site {shlex.quote(str(folder))}"
    print(
        "\nThe circuits are simulated; the casing study's 15 rows are measured. Try next:\n"
        f"  {command} explain casing/rate {site}\n"
        f"  {command} life injector {site}\n"
        f"  {command} serve {site}\n"
        f"  {command} init my-site --from YOUR_FILES"
    )
