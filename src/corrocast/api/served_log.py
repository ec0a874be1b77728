"""Served predictions wait in memory until the service writes them to the site's log."""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from corrocast.records.answer import Prediction
from corrocast.records.card import ModelCard
from corrocast.storage.layout import Layout
from corrocast.storage.served import log_served

PER_REQUEST = 100  # A larger batch is sampled evenly, so that it cannot crowd out the others.
PER_FLUSH = 500  # This bounds memory. Under heavier traffic the newest are kept.


class ServedLog:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._waiting: deque[tuple[str, dict[str, Any]]] = deque(maxlen=PER_FLUSH)

    def note(
        self,
        card: ModelCard,
        inputs: Sequence[Mapping[str, Any]],
        predictions: Sequence[Prediction],
    ) -> None:
        now, step = datetime.now(UTC), -(-len(inputs) // PER_REQUEST)
        for given, prediction in zip(inputs[::step], predictions[::step], strict=False):
            entry = {
                "time": now,
                "version": card.version,
                "inputs": {key: given.get(key) for key in card.spec.inputs},
                "rate": prediction["rate"],
            }
            self._waiting.append((card.spec.name, entry))

    def flush(self) -> None:
        by_problem = defaultdict(list)
        for _ in range(len(self._waiting)):
            problem, entry = self._waiting.popleft()
            by_problem[problem].append(entry)
        for problem, entries in by_problem.items():
            log_served(self._layout, problem, datetime.now(UTC).date(), entries)
