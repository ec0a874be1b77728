"""Keeps the record of a large fleet's runs small, since the ledger is copied at each change."""

import json
from collections.abc import Collection

from corrocast.storage.layout import Layout
from corrocast.storage.ledger import ledger

LARGE_BYTES = 100_000  # The verdicts and alerts of about a hundred wells take this much.
WORST_KEPT = 20  # A night's own plan, under reports/, still has the others.
# The status needs the last run of each scope, and a month's report needs the month's last night.
_SUPERSEDED = """
    SELECT id, outcome FROM runs WHERE id NOT IN (
        SELECT max(id) FROM runs WHERE json_extract(outcome, '$.assets') != '{}'
        GROUP BY scope, substr(as_of, 1, 7)
    ) AND length(outcome) > ?
"""


def thin_old_runs(layout: Layout, wells: Collection[str]) -> None:
    """A superseded run keeps only the worst of these wells, which its record has first."""
    with ledger(layout, write=True) as db:
        for run, text in db.execute(_SUPERSEDED, (LARGE_BYTES,)).fetchall():
            outcome = json.loads(text)
            assets, alerts = outcome.get("assets", {}), outcome.get("alerts", [])
            if rest := set([name for name in assets if name in wells][WORST_KEPT:]):
                outcome["assets"] = {
                    name: said for name, said in assets.items() if name not in rest
                }
                outcome["alerts"] = [alert for alert in alerts if alert["subject"] not in rest]
                db.execute("UPDATE runs SET outcome = ? WHERE id = ?", (json.dumps(outcome), run))
