"""Rebuilds what is damaged under `state/` from what is sound."""

import shutil

from corrocast.config.site import Site
from corrocast.flows.checkup import check_state
from corrocast.plurals import count
from corrocast.services.registry import enter_stored_versions
from corrocast.sources.batches import UNKNOWN_FILE, all_batches, marked
from corrocast.sources.inbox import ingest
from corrocast.sources.salvage import LOST_TEXT, Repairs, salvage_readings
from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger
from corrocast.storage.ledger_repair import restore_ledger
from corrocast.storage.spare_models import check_models
from corrocast.storage.versions import champions, damage


def repair(site: Site, layout: Layout) -> Repairs:
    """Deletes nothing that was delivered, and may be run again. The caller holds the lock."""
    said, name = Repairs(), layout.named(layout.ledger)
    if (state := restore_ledger(layout)) == "restored":
        said.done.append(f"Restored {name} from its spare copy.")
    elif state == "rebuilt":
        said.done.append(f"Rebuilt {name}, which had no sound spare, from the files under state/.")
        said.lost.append(
            "The record of past runs, alerts, issued predictions, pins and rulings may be "
            "incomplete. Pin, rule and withdraw again where you had; `corrocast rulings` lists "
            "what is left."
        )
        said.lost += _lost_lab_rows(site, layout)
    salvage_readings(site, layout, said)
    said.done += check_models(layout)
    if entered := enter_stored_versions(layout):
        said.done.append(f"Entered {count(entered, 'model version')} in the ledger again.")
    said.done += check_state(site, layout)
    if said.lost or _awaits_its_files(layout):
        read = [file for file in ingest(site, layout) if file.outcome == "stored"]
        said.done += [f"Read {count(len(read), 'file')} of the inbox again."] if read else []
        said.lost += _lost_origins(layout)
    for problem, champion in champions(layout).items():
        if fault := damage(champion.folder):
            step = f"`corrocast unpin {problem}`, then run" if champion.held else "The next run"
            said.lost.append(
                f"Version {champion.version} of {problem} has no sound copy: {fault}. {step} "
                "replaces it."
            )
    return said


def _lost_lab_rows(site: Site, layout: Layout) -> list[str]:
    """Keeps each study's last screened rows, which the next night would otherwise replace."""
    with ledger(layout, write=True) as db:
        sheetless = "role = 'lab' AND id NOT IN (SELECT batch FROM lab_sheets)"
        db.execute(f"DELETE FROM batches WHERE {sheetless}")
    lost = []
    for study in site.labs:
        lost.append(f"Rows of {study} may be missing if their files have left the inbox.")
        if (features := layout.features(study)).exists():
            kept = shutil.copytree(features, layout.place_aside(features))
            lost[-1] += f" Send them again; {layout.named(kept)} has the rows as last screened."
    return lost


def _awaits_its_files(layout: Layout) -> bool:
    with ledger(layout) as db:
        waiting = marked(db, "rereads")
        return any(batch.is_nameless and batch.id in waiting for batch in all_batches(db))


def _lost_origins(layout: Layout) -> list[str]:
    with ledger(layout) as db:
        unknown = [batch for batch in all_batches(db) if batch.file.startswith(UNKNOWN_FILE)]
        texts = db.execute("SELECT 1 FROM cell_notes WHERE text = ?", (LOST_TEXT,)).fetchone()
    lost = []
    if unknown:
        lost.append(
            f"The readings of {count(len(unknown), 'file')} that left the inbox are kept, but "
            f"cite an {UNKNOWN_FILE}."
        )
    if texts:
        lost.append(
            "Cells that held text, such as `<0.05` or `off`, count as a bad status if their files "
            "have left the inbox. Send those files again."
        )
    return lost
