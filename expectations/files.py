"""Where suites are kept. A night with nothing new reads this much without loading GX.

Corrocast rewrites its own files in the context under state/gx whenever it screens. A team's suites
live beside site.toml, since state/ may be rebuilt.
"""

from pathlib import Path

from corrocast.config.site import Site
from corrocast.storage.digests import digest
from corrocast.storage.layout import Layout, slug

_OURS = "corrocast-"


def context_name(subject: str, team_file: Path | None = None) -> str:
    """Names a suite, and the validation definition and the checkpoint that run it."""
    return f"{_OURS}{slug(subject)}" + (f"-{slug(team_file.stem)}" if team_file else "")


def settings_files(layout: Layout) -> list[Path]:
    """GX cannot open the context when one of these is damaged."""
    names = (
        "great_expectations.yml",
        "uncommitted/config_variables.yml",
        "expectations/.ge_store_backend_id",
    )
    return [layout.home("gx") / name for name in names]


def saved_paths(layout: Layout, subject: str, *stores: str) -> list[Path]:
    name = context_name(subject)
    found = (path for store in stores for path in layout.home("gx").glob(f"{store}/{name}*"))
    return sorted(path for path in found if path.stem == name or path.stem.startswith(f"{name}-"))


def definitions(layout: Layout, subject: str) -> list[Path]:
    return saved_paths(layout, subject, "expectations", "validation_definitions", "checkpoints")


def team_files(layout: Layout, subject: str) -> list[Path]:
    return sorted((layout.root / "expectations" / subject).glob("[!.]*.json"))


def stray_suites(site: Site, layout: Layout) -> list[Path]:
    """Gives the suites that nothing runs, which must not pass for suites that found nothing."""
    run = {path for name in (*site.circuits, *site.studies) for path in team_files(layout, name)}
    beside = set((layout.root / "expectations").rglob("[!.]*.json")) - run
    saved = (layout.home("gx") / "expectations").rglob("*.json")
    return sorted([*beside, *(path for path in saved if not path.name.startswith(_OURS))])


def content_digest(paths: list[Path]) -> str:
    def content(path: Path) -> bytes | None:
        try:
            return path.read_bytes()
        except OSError:
            return None

    return digest([(path.name, content(path)) for path in paths])
