"""Serves the nightly deployment: a process of its own, started by `up`."""

import socket
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from uuid import UUID

from prefect import get_client, serve
from prefect.client.schemas.filters import FlowRunFilter
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType

from corrocast.flows.breakdown import load_unattended
from corrocast.flows.calendar import missed_a_night
from corrocast.flows.nightly import nightly
from corrocast.storage.layout import Layout, slug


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


def serve_nightly(layout: Layout) -> None:
    site = load_unattended(layout)
    at = site.policy.run_at
    deployment: Any = nightly.to_deployment(
        slug(f"{site.name} {socket.gethostname()} {layout.root}"),
        schedule=Cron(f"{at.minute} {at.hour} * * *", timezone=site.zone.key),
        parameters={"folder": str(layout.root)},
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
    _catch_up(deployment.apply(), missed_a_night(site, layout, datetime.now(site.zone)))
    # Limited here, not on the server, where a killed run would keep its slot for minutes.
    serve(deployment, limit=1, pause_on_shutdown=False, print_starting_message=False)


if __name__ == "__main__":
    serve_nightly(Layout(Path(sys.argv[1])))
