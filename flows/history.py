"""What Prefect's own pages show of a run."""

import socket
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID

from prefect import get_client
from prefect.artifacts import create_markdown_artifact
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import ArtifactFilter, FlowRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker
from prefect.runtime import flow_run
from prefect.states import Crashed

from corrocast.config.site import Site
from corrocast.runtime.prefect_server import is_own_server
from corrocast.storage.layout import Layout, slug

_CENTURY_DAYS = 36_500  # A policy that keeps logs for ever must still give a date.


def _text(value: object) -> str:
    """Character references keep users' names from being read as Markdown or HTML."""
    return "".join(c if c.isalnum() or c in " ,/" else f"&#{ord(c)};" for c in str(value))


def _row(*cells: str | None) -> str:
    return f"| {' | '.join(_text(cell or '') for cell in cells)} |"


def summary_markdown(site: Site, summary: dict[str, Any]) -> str:
    lines = [f"# {_text(site.name)}, {summary['as_of']}: {summary['status']}", ""]
    lines += [f"- **Failed** {_text(failure)}" for failure in summary["failures"]]
    lines += [f"- **{alert['kind']}** {_text(alert['message'])}" for alert in summary["alerts"]]
    lines += ["", "| Asset | Verdict | Night | Reason |", "|---|---|---|---|"]
    for name, asset in summary["assets"].items():
        lines.append(_row(name, asset["verdict"], asset["as_of"], asset["reason"]))
    lines += ["", "| Problem | Champion | Version | Error | Reason |", "|---|---|---|---|---|"]
    for name, problem in summary["problems"].items():
        error = "" if problem["error"] is None else f"{problem['error']:.3f}"
        label = name + (" (simulated)" if problem["simulated"] else "")
        lines.append(_row(label, problem["champion"], problem["version"], error, problem["reason"]))
    return "\n".join(lines)


def publish_summary(site: Site, summary: dict[str, Any]) -> None:
    key = f"night-{slug(site.name)}".replace("_", "-")
    create_markdown_artifact(summary_markdown(site, summary), key=key)


def flush() -> None:
    """Prefect sends logs and task states in the background, and our server is about to stop."""
    APILogWorker.drain_all(timeout=10)
    EventsWorker.drain_all(timeout=10)


def site_key(site: Site, layout: Layout) -> str:
    """Names the site to Prefect. It leaves out the host, whose name a new container changes."""
    return slug(f"{site.name} {layout.root}")


def _runs(client: SyncPrefectClient, **where: object) -> list[FlowRun]:
    """The server gives 200 at most."""
    return client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(where))


def prune_runs(site: Site, layout: Layout) -> None:
    """Deletes the site's runs that are older than its logs, and no other run on a team's server."""
    oldest = datetime.now(UTC) - timedelta(min(site.policy.keep_log_days, _CENTURY_DAYS))
    aged: dict[str, object] = {
        "expected_start_time": {"before_": oldest},
        "parent_task_run_id": {"is_null_": True},
    }
    if not is_own_server(layout):
        first_release = slug(f"site {socket.gethostname()} {layout.root}")
        aged["tags"] = {"any_": [site_key(site, layout), first_release]}
    with get_client(sync_client=True) as client:
        for run in _runs(client, **aged):  # A long backlog goes over several nights.
            while subflows := _runs(client, parent_flow_run_id={"any_": [run.id]}):
                for subflow in subflows:
                    client.delete_flow_run(subflow.id)
            of_run = ArtifactFilter.model_validate({"flow_run_id": {"any_": [run.id]}})
            for artifact in client.read_artifacts(artifact_filter=of_run):
                client.delete_artifact(artifact.id)
            client.delete_flow_run(run.id)


def mark_killed_runs(site: Site, layout: Layout) -> None:
    """Called with the site held, so any other run of it that Prefect shows as running is dead."""
    tag, running = site_key(site, layout), {"type": {"any_": ["RUNNING"]}}
    with get_client(sync_client=True) as client:
        for run in _runs(client, state=running, tags={"all_": [tag]}):
            if str(run.id) != flow_run.id:  # A deployment's runs bear the tag from their start.
                subflows = _runs(client, state=running, parent_flow_run_id={"any_": [run.id]})
                for dead in (*subflows, run):
                    client.set_flow_run_state(dead.id, Crashed(message="Killed."), force=True)
        client.update_flow_run(UUID(flow_run.id), tags=list({*flow_run.tags, tag}))
