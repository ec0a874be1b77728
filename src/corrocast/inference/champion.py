"""A problem's champion answers for it or, if that is damaged, the one before."""

from copy import copy
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from corrocast.domain.errors import NoModel
from corrocast.inference.adaptation import load_adaptation
from corrocast.inference.predictor import Predictor
from corrocast.records.card import ModelCard
from corrocast.storage.layout import Layout
from corrocast.storage.versions import (
    CHECKSUMS,
    DamagedModel,
    champion_of,
    damage,
    predecessors,
    untrained,
    versions,
)

# A night opens each of an asset's champions in several steps. This many cover a circuit with two
# probes, and are few enough to stay in memory.
_KEPT_OPEN = 4


@dataclass(frozen=True)
class LoadedModel:
    predictor: Predictor
    warnings: tuple[str, ...] = ()  # They say that it stands in for a damaged champion.

    @property
    def card(self) -> ModelCard:
        return self.predictor.card


@lru_cache(_KEPT_OPEN)
def _loaded(folder: Path, _checksums: bytes) -> Predictor:
    return Predictor.load(folder)


def _open(folder: Path) -> Predictor:
    """The files are checked every time. The caller gets a copy, to which it may add its own."""
    if changed := damage(folder):
        raise DamagedModel(changed)
    try:
        return copy(_loaded(folder, (folder / CHECKSUMS).read_bytes()))
    except Exception as error:  # ONNX Runtime's errors have no base of their own.
        raise DamagedModel("this version of Corrocast cannot load it") from error


def unusable(folder: Path) -> str | None:
    """Says why a version cannot answer, if so. Unlike `damage`, it loads the model."""
    try:
        _open(folder)
    except DamagedModel as error:
        return str(error)
    return None


def load_champion(layout: Layout, problem: str, serving: LoadedModel | None = None) -> LoadedModel:
    """`serving` is a model already in memory, which carries on if the champion is damaged."""
    if (champion := champion_of(layout, problem)) is None:
        raise untrained(problem)

    def adapted(folder: Path) -> Predictor:
        predictor = _open(folder)
        predictor.adaptation = load_adaptation(layout.adaptation(problem))
        return predictor

    try:
        return LoadedModel(adapted(champion.folder))
    except DamagedModel as error:
        fault = f"version {champion.version} of {problem} is damaged ({error})"

    def standing_in(predictor: Predictor) -> LoadedModel:
        return LoadedModel(
            predictor, (f"{fault}; version {predictor.card.version} answers instead",)
        )

    if serving:
        serving.predictor.adaptation = load_adaptation(layout.adaptation(problem))
        return standing_in(serving.predictor)
    for earlier in predecessors(versions(layout, problem), champion.version):
        try:
            return standing_in(adapted(earlier.folder))
        except DamagedModel:
            continue
    raise NoModel(f"{fault}, and no earlier champion is sound; `corrocast run` trains a new one")
