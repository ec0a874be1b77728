"""A site whose nights run monitoring around real, quick champions, and a webhook to hear it."""

import json
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

from corrocast.domain.history import History
from corrocast.inference.champion import load_champion
from corrocast.monitoring import nightly_checks
from corrocast.services.registry import promote
from corrocast.storage.alert_log import open_alerts, reconcile
from corrocast.storage.feature_files import save_history, save_specimens
from corrocast.storage.layout import Layout
from tests.support.training import SITE, quick_train


def changed(history, key, since, change, until=None):
    """The history with one column passed through `change` from a day on."""
    days = slice((since - history.first_day).days, until and (until - history.first_day).days)
    daily, hourly, place = history.daily.copy(), history.hourly.copy(), history.keys.index(key)
    daily[days, place] = change(daily[days, place])
    hourly[days, :, place] = change(hourly[days, :, place])
    return replace(history, daily=daily, hourly=hourly)


class Plant:
    def __init__(self, folder, site=SITE):
        self.site, self.layout, self.champions = site, Layout(folder), {}

    def night(self, data, as_of, retrain=True):
        """Gives the open alerts by (kind, subject)."""
        if isinstance(data, History):
            subject, data = "loop", data.between(data.first_day, min(as_of, data.last_day))
            save_history(self.layout, subject, data)
        else:
            subject = "coupons"
            save_specimens(self.layout, subject, data)
        given = (self.site, self.layout, subject, as_of)
        self.watched = nightly_checks.watch(*given, self.champions)
        for name, spec in self.site.problems.items():
            if retrain and spec.subject == subject:
                outcome = quick_train(spec, data, as_of)
                promote(self.layout, outcome.card, outcome.files, outcome.reason)
                self.champions[name] = load_champion(self.layout, name).predictor
        holding = self.watched.alerts + nightly_checks.issue(*given, self.champions).alerts
        self.opened, self.closed = reconcile(self.layout, as_of, holding, set())
        return {(alert.kind, alert.subject): alert for alert in open_alerts(self.layout)}

    @property
    def verdicts(self):
        return {(seen.of, seen.column): seen.verdict for seen in self.watched.drift.columns}


def ago(history, days):
    return history.last_day - timedelta(days)


@dataclass
class Hook:
    url: str = ""
    status: int | None = 200  # None answers a byte at a time, for ever
    taken: list = field(default_factory=list)


@contextmanager
def webhook(secret="s3cr3t-token"):
    hook, ended = Hook(), Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            while hook.status is None and not ended.wait(0.1):
                self.wfile.write(b"H")
            if hook.status == 200:
                hook.taken.append(json.loads(body))
            self.send_response(hook.status or 500)
            self.send_header("Content-Length", "0")
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        hook.url = f"json://127.0.0.1:{server.server_port}/{secret}"
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield hook
        finally:
            ended.set()
            server.shutdown()
