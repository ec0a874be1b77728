"""Serves the nightly deployment: a process of its own, started by `up`."""

import json
import sys
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from uuid import UUID

from prefect import get_client, serve
from prefect.client.schemas.filters import FlowFilter, FlowRunFilter
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType

from corrocast.config.site import Site
from corrocast.flows.breakdown import known_site
from corrocast.flows.calendar import missed_a_night
from corrocast.flows.history import site_key
from corrocast.flows.nightly import nightly
from corrocast.runtime.prefect_server import is_own_server
from corrocast.storage.layout import Layout, slug, write_file


def _catch_up(deployment: UUID, missed: bool) -> None:
    """One run covers any number of missed nights, so the overdue ones are dropped."""
    overdue = {
        "deployment_id": {"any_": [deployment]},
        "state": {"type": {"any_": ["SCHEDULED"]}},
        "expected_start_time": {"before_": datetime.now(UTC)},
    }
    with get_client(sync_client=True) as client:
        for run in client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(overdue)):
            client.delete_flow_run(run.id)
        if missed:
            client.create_flow_run_from_deployment(deployment, name="catch-up")


def _named_after_a_host(deployment: Any, site: Site, layout: Layout) -> bool:
    """Version 0.1.0 set no tag, and began the name with the site's, of which a slug keeps some."""
    stem = slug(f"{site.name} ").rpartition("_")[0]
    same_folder = deployment.parameters.get("folder") == str(layout.root)
    return same_folder and not deployment.tags and deployment.name.startswith(f"{stem}_")


def _drop_earlier(current: UUID, site: Site, layout: Layout) -> None:
    """Leaves the site one schedule. On a team's server, other sites' deployments must stay."""
    note, earlier = layout.home("prefect") / "deployment.json", None
    with suppress(OSError, ValueError, KeyError):  # A copy of a site has another folder.
        earlier = json.loads(note.read_text())[str(layout.root)]
    ours = FlowFilter.model_validate({"name": {"any_": [nightly.name]}})
    with get_client(sync_client=True) as client:
        for each in client.read_deployments(flow_filter=ours):
            renamed = str(each.id) == earlier or _named_after_a_host(each, site, layout)
            if each.id != current and (renamed or is_own_server(layout)):
                client.delete_deployment(each.id)
    write_file(note, json.dumps({str(layout.root): str(current)}))


def serve_nightly(layout: Layout) -> None:
    site = known_site(layout)[0]  # A mistake in site.toml is for the night to report.
    at, key = site.policy.run_at, site_key(site, layout)
    deployment: Any = nightly.to_deployment(
        key,
        tags=[key],
        schedule=Cron(f"{at.minute} {at.hour} * * *", timezone=site.zone.key),
        parameters={"folder": str(layout.root)},
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
    current = deployment.apply()
    _drop_earlier(current, site, layout)
    _catch_up(current, missed_a_night(site, layout, datetime.now(site.zone)))
    # Limited here, not on the server, where a killed run would keep its slot for minutes.
    serve(deployment, limit=1, pause_on_shutdown=False, print_starting_message=False)


if __name__ == "__main__":
    serve_nightly(Layout(Path(sys.argv[1])))
