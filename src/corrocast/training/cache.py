"""One night's training leaves the next its closed folds' models and its searches' results."""

import io
import json
import zipfile
import zlib
from dataclasses import dataclass, field
from typing import Self

from pydantic import JsonValue

from corrocast.inference.pipeline import Pipeline

NOTES = "notes"


@dataclass(frozen=True)
class TrainingCache:
    files: dict[str, bytes] = field(default_factory=dict)  # Names start with their data's digest.
    notes: dict[str, dict[str, JsonValue]] = field(default_factory=dict)  # Each model has its own.

    @classmethod
    def read(cls, packed: bytes | None) -> Self:
        """It only saves time, so a damaged one counts as empty."""
        try:
            with zipfile.ZipFile(io.BytesIO(packed or b"")) as archive:
                files = {name: archive.read(name) for name in archive.namelist()}
            return cls(files, json.loads(files[NOTES]))
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError):
            return cls()

    def recall(self, key: str) -> Pipeline | None:
        return Pipeline.unpack(key, self.files) if f"{key}.onnx" in self.files else None

    def write(self) -> bytes:
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for name, content in sorted((self.files | {NOTES: json.dumps(self.notes)}).items()):
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)
        return packed.getvalue()
