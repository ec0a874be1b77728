"""A first fetch of simulated readings from PostgreSQL, beside `pandas.read_sql`."""

import io
import os
import resource
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

import psycopg
import pyarrow.csv

from benchmarks.figures import Figure, show
from benchmarks.ingest import LAST_DAY, TAGS, _apart, _site, _table
from corrocast.config.site import Site
from corrocast.storage.layout import Layout
from tests.support.sites import postgres

QUERY = "select tag, timestamp, value, quality from history where timestamp >= :since"
_LOADED_DAYS = 30  # The table is filled this many days at a time.


def _fill(url: str, rows: int) -> None:
    """The table has no index, so the server must sort it."""
    minutes, step = rows // len(TAGS), _LOADED_DAYS * 1440
    with psycopg.connect(url) as server:
        server.execute(
            "create table history (tag text, timestamp timestamp, value float, quality int)"
        )
        with server.cursor().copy("copy history from stdin (format csv)") as copy:
            for done in reversed(range(0, minutes, step)):
                last_day = LAST_DAY - timedelta(minutes=done)
                table = _table(last_day, min(step, minutes - done), 1, long=True)
                pyarrow.csv.write_csv(
                    table, text := io.BytesIO(), pyarrow.csv.WriteOptions(include_header=False)
                )
                copy.write(text.getvalue())
        server.commit()
        server.autocommit = True
        server.execute("vacuum analyze history")


def _cost(start: float, cpu: float) -> tuple[float, float, float]:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    gigabytes = peak * (1 if sys.platform == "darwin" else 1024) / 1e9
    return time.perf_counter() - start, time.process_time() - cpu, gigabytes


def _ours(url: str, rows: int) -> tuple[tuple[float, float, float], float]:
    from corrocast.sources import plant_fetch  # noqa: F401  Start-up is set aside.
    from corrocast.sources.inbox import ingest

    os.environ["HISTORIAN_URL"] = url
    declared = _site(long=True).model_dump(exclude_defaults=True)
    declared["sources"]["historian"] |= {"files": "", "database": "HISTORIAN_URL", "query": QUERY}
    with tempfile.TemporaryDirectory() as folder:
        site, layout = Site.model_validate(declared), Layout(Path(folder))
        began = time.perf_counter(), time.process_time()
        stored = sum(delivery.rows for delivery in ingest(site, layout))
        first, start = _cost(*began), time.perf_counter()
        assert stored > 0.999 * rows  # The hours that spring skips are lost.
        assert {delivery.outcome for delivery in ingest(site, layout)} == {"known"}
        return first, time.perf_counter() - start


def _pandas(url: str) -> tuple[float, float, float]:
    import pandas as pd
    import sqlalchemy as sa

    engine = sa.create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
    began = time.perf_counter(), time.process_time()
    pd.read_sql(sa.text(QUERY), engine, params={"since": datetime(1900, 1, 1)})
    return _cost(*began)


def measure(rows: int = 10_000_000) -> list[Figure]:
    with postgres() as url:
        _apart(_fill, url, rows)
        peer, peer_cpu, peer_peak = _apart(_pandas, url)
        (seconds, cpu, peak), quiet = _apart(_ours, url, rows)
    name = f"Fetch and store {rows / 1e6:g} million simulated rows from PostgreSQL"
    detail = (
        f"{seconds:.1f} s ({cpu:.1f} s of CPU); pandas {peer:.1f} s ({peer_cpu:.1f} s). "
        f"The next night takes {quiet:.1f} s"
    )
    return [
        Figure(f"{name}: times pandas.read_sql", seconds / peer, at_most=1, detail=detail),
        Figure(f"{name}: peak GB", peak, at_most=1, detail=f"pandas {peer_peak:.1f} GB"),
    ]


if __name__ == "__main__":
    show(measure(*map(int, sys.argv[1:])))
