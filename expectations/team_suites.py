"""A team's own suites, which raise alerts and never change a flag."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING

from corrocast.config.site import Site
from corrocast.domain.alerts import Alert
from corrocast.expectations.files import stray_suites, team_files
from corrocast.plurals import count
from corrocast.storage.layout import Layout

if TYPE_CHECKING:
    import pandas as pd

    from corrocast.expectations.checkpoints import Checkpoints
    from corrocast.expectations.rules import Json

_MOST_NAMED, _LONGEST_CAUSE = 3, 300  # An alert is a few lines long, and the report has the rest.


def _failure(result: "Json") -> str:
    config, found = result["expectation_config"], result["result"]
    column = config["kwargs"].get("column")
    named = f"{config['type']} of {column!r}" if column else str(config["type"])
    if error := result["exception_info"]["exception_message"]:
        return f"{named} could not run: {_brief(error)}"
    if first := config["meta"]["first_unexpected"]:
        return f"{named} failed in {count(found['unexpected_count'], 'row')}, first at {first}"
    return f"{named} failed"


def _brief(error: object) -> str:
    return " ".join(str(error).split())[:_LONGEST_CAUSE].rstrip(".")


def run_team_suites(
    checkpoints: "Checkpoints", layout: Layout, table: Callable[[], "pd.DataFrame"], as_of: date
) -> tuple[list["Json"], list[Alert]]:
    """Gives GX's results, and an alert for each suite that failed or could not be run.

    `table` is called for each suite, so a site that has none does not pay for it.
    """
    results, alerts = [], []
    for file in team_files(layout, subject := checkpoints.subject):
        name = layout.named(file)
        alert = Alert("data", subject, f"suite {file.name}", as_of, "", "Mend the suite's file.")
        try:
            outcome = checkpoints.run_team_suite(file, name, table())
        except Exception as error:  # Whatever is wrong with a team's file, the night goes on.
            message = f"The suite {name} could not be run: {_brief(error)}."
            alerts.append(replace(alert, cause=f"broken_suite {file.name}", message=message))
            continue
        results += outcome
        if failures := [_failure(result) for result in outcome if not result["success"]]:
            message = (
                f"The suite {name} failed {len(failures)} of {count(len(outcome), 'expectation')}: "
                f"{'; '.join(failures[:_MOST_NAMED])}."
            )
            action = "Look at the suite's results in the validation report."
            alerts.append(replace(alert, message=message, action=action))
    return results, alerts


def stray_alerts(site: Site, layout: Layout, as_of: date) -> list[Alert]:
    action = "Move it to expectations/NAME/ beside site.toml, where NAME is a circuit or a study."
    return [
        Alert(
            "data",
            "expectations",
            f"stray_suite {name}",
            as_of,
            f"The suite {name} is not run.",
            action,
        )
        for name in map(layout.named, stray_suites(site, layout))
    ]
