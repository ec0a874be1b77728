"""What one night's training leaves for the next: closed folds' models, and searches' results."""

import io
import json
import zipfile
import zlib
from dataclasses import dataclass, field
from typing import Self

from pydantic import JsonValue

from corrocast.inference.pipeline import Member

NOTES = "notes"


@dataclass(frozen=True)
class Memory:
    files: dict[str, bytes] = field(default_factory=dict)  # under the digest of their training side
    notes: dict[str, dict[str, JsonValue]] = field(default_factory=dict)  # by model

    @classmethod
    def read(cls, packed: bytes | None) -> Self:
        """It only saves time, so a damaged one counts as empty."""
        try:
            with zipfile.ZipFile(io.BytesIO(packed or b"")) as archive:
                files = {name: archive.read(name) for name in archive.namelist()}
            return cls(files, json.loads(files[NOTES]))
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError):
            return cls()

    def recall(self, key: str) -> Member | None:
        return Member.unpack(key, self.files) if f"{key}.onnx" in self.files else None

    def write(self) -> bytes:
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for name, content in sorted((self.files | {NOTES: json.dumps(self.notes)}).items()):
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)
        return packed.getvalue()
