"""Prometheus metrics. No label comes from a request, so their number stays bounded."""

import os

from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Histogram,
    generate_latest,
    multiprocess,
)

from corrocast.services.replies import Reply

# Workers then count in shared files. Read on import, as the client does: Feast sets it later.
SHARED = "PROMETHEUS_MULTIPROC_DIR" in os.environ
BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class Metrics:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        labels = ["route", "problem", "version"]
        self._requests = Counter(
            "corrocast_requests", "Requests answered", [*labels, "status"], registry=self._registry
        )
        self._seconds = Histogram(
            "corrocast_request_duration_seconds",
            "From a request's arrival to its answer",
            labels,
            buckets=BUCKETS,
            registry=self._registry,
        )
        if SHARED:
            self._registry = CollectorRegistry()
            multiprocess.MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]

    def count(self, route: str, reply: Reply, seconds: float) -> None:
        self._requests.labels(route, reply.problem, reply.version, reply.status).inc()
        self._seconds.labels(route, reply.problem, reply.version).observe(seconds)

    def page(self) -> Reply:
        return Reply(generate_latest(self._registry), content_type=CONTENT_TYPE_LATEST)
