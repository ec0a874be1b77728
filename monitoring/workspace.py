"""The site's Evidently workspace: a project for each circuit or study, and a snapshot a night."""

import json
from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import NAMESPACE_URL, UUID, uuid5

from corrocast.storage.layout import Layout

if TYPE_CHECKING:
    from evidently.core.report import Snapshot

_NIGHT_SHIFT = 96  # A snapshot's id begins with its night, so that pruning need not open it.


def _project_id(subject: str) -> UUID:
    return uuid5(NAMESPACE_URL, f"corrocast:{subject}")


def _snapshot_id(subject: str, night: date) -> UUID:
    """A rerun of a night has the same id, and so replaces that night's snapshot."""
    return UUID(int=night.toordinal() << _NIGHT_SHIFT | _project_id(subject).int >> 32)


def _folder(layout: Layout, subject: str) -> Path:
    return layout.home("evidently") / str(_project_id(subject))


def add_snapshot(layout: Layout, subject: str, night: date, snapshot: "Snapshot") -> None:
    from evidently.sdk.models import DashboardModel, DashboardTabModel, PanelMetric, ProjectModel
    from evidently.sdk.panels import bar_plot_panel, line_plot_panel
    from evidently.ui.storage.local.base import LocalState

    # This is the storage behind `Workspace`, which would first read every snapshot that it holds.
    storage, project = LocalState(str(layout.home("evidently"))), _project_id(subject)
    about = "Simulated data." if "simulated" in snapshot.report.tags else None
    storage.write_project(ProjectModel(id=project, name=subject, description=about))
    storage.write_snapshot(project, _snapshot_id(subject, night), snapshot.to_snapshot_model())
    if not (_folder(layout, subject) / "dashboard.json").exists():  # A team may have edited it.
        panels = [
            bar_plot_panel(
                "Columns that have drifted",
                [PanelMetric(metric="CalibratedDriftCount", legend="Drifted")],
            ),
            line_plot_panel(
                "Distance over threshold",
                [PanelMetric(metric="CalibratedDrift", legend="{{column}}")],
                "A column has drifted at 1 or more.",
            ),
        ]
        tab = DashboardTabModel(title="Drift", panels=[panel.id for panel in panels])
        storage.write_dashboard(project, DashboardModel(tabs=[tab], panels=panels))


def holds(layout: Layout, subject: str, night: date) -> bool:
    """Says whether the project is whole, with that night's snapshot."""
    files = ("metadata.json", "dashboard.json", f"snapshots/{_snapshot_id(subject, night)}.json")
    return all((_folder(layout, subject) / file).exists() for file in files)


def discard_damaged(layout: Layout, subject: str, written_since: float) -> None:
    """One file that is cut short would keep Evidently from opening the whole workspace."""
    for path in _folder(layout, subject).rglob("*.json"):
        if path.stat().st_mtime >= written_since:
            try:
                json.loads(path.read_bytes())
            except ValueError:
                path.unlink()


def prune(layout: Layout, subject: str, as_of: date, keep_days: int) -> None:
    """The newest snapshot always stays, however old it is."""
    oldest = as_of - timedelta(min(keep_days, as_of.toordinal()) - 1)
    _, _, ending = str(_snapshot_id(subject, as_of)).partition("-")  # A team's own have another.
    ours = sorted(_folder(layout, subject).glob(f"snapshots/*-{ending}.json"))
    for path in ours[:-1]:
        if UUID(path.stem).int >> _NIGHT_SHIFT < oldest.toordinal():
            path.unlink()
