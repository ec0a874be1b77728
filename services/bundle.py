"""Builds a Bento that holds the service, a copy of this package and the site's champions."""

import logging
import shutil
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import corrocast
from corrocast.config.site import load_site
from corrocast.domain.errors import NoModel
from corrocast.inference.adaptation import save_adaptation
from corrocast.inference.champion import load_champion
from corrocast.services.registry import bentoml_at, copy_champion
from corrocast.sources.wells.fleet import read_fleet
from corrocast.storage.bundled_wells import save_wells
from corrocast.storage.digests import checksum, digest
from corrocast.storage.layout import Layout, replacing, slug, write_file
from corrocast.storage.rulings import copy_rulings
from corrocast.storage.versions import champions

log = logging.getLogger("corrocast")

NAME = "corrocast"
# A worker imports these. They are pinned as installed, since the champions were checked with them.
REQUIREMENTS = (
    *("bentoml", "fastapi", "httptools", "numpy", "onnxruntime", "orjson"),
    *("pint", "prometheus-client", "pydantic", "tzdata"),
)
UNUSED = ("cli", "demo", "expectations", "flows", "live", "monitoring", "reports")
ENTRY = """\
from pathlib import Path

from corrocast.services.service import service_for
from corrocast.storage.layout import Layout

service = service_for(Layout(Path(__file__).resolve().with_name("site")), bundled=True)
"""
README = """\
# Corrocast

The prediction service with these champions: {champions}.

It answers requests that bring their own readings or rows; its page at `/` has examples. Without
`CORROCAST_API_KEY` set, it answers only at localhost.

    pip install -r env/python/requirements.txt
    export BENTOML_DO_NOT_TRACK=true BENTOML_HOME="$PWD/src/site/state/bentoml"
    bentoml serve . --host 127.0.0.1
"""


@dataclass(frozen=True)
class Bundle:
    tag: str
    path: Path
    versions: dict[str, str]  # These are keyed by problem.


def _gather(layout: Layout, context: Path) -> dict[str, str]:
    inner, versions = Layout(context / "site"), {}
    write_file(inner.root / "site.toml", (layout.root / "site.toml").read_bytes())
    for problem in champions(layout):
        model = load_champion(layout, problem)
        for warning in model.warnings:
            log.warning("%s", warning)
        copy_champion(model.card, layout, inner)
        save_adaptation(inner, problem, model.predictor.adaptation)
        versions[problem] = model.card.version
    site = load_site(layout.root)
    if not (versions or (site.well_sources and not site.problems)):
        raise NoModel("there is no champion to bundle yet; `corrocast run` trains them")
    copy_rulings(layout, inner)
    if site.well_sources:
        save_wells(read_fleet(site, layout)[0], inner)
    # The links of an editable install are followed, so that it gives the same copy as a wheel.
    skipped = shutil.ignore_patterns("__pycache__", *UNUSED)
    shutil.copytree(Path(corrocast.__file__).parent, context / NAME, ignore=skipped)
    write_file(context / "entry.py", ENTRY)
    return versions


def _tag(context: Path, requirements: list[str]) -> str:
    files = sorted(filter(Path.is_file, context.rglob("*")))
    sums = {file.relative_to(context).as_posix(): checksum(file.read_bytes()) for file in files}
    return digest(requirements, sums)[:12]


def build_bundle(layout: Layout, archive: Path | None = None) -> Bundle:
    """Builds into the site's Bento store. The same champions, site and code give the same tag."""
    requirements = [f"{name}=={version(name)}" for name in REQUIREMENTS]
    with TemporaryDirectory(prefix="corrocast-bundle-") as scratch:
        context = Path(scratch)
        versions = _gather(layout, context)
        bentoml, tag = bentoml_at(layout), _tag(context, requirements)
        shutil.rmtree(layout.home("bentoml") / "bentos" / NAME / tag, ignore_errors=True)
        listed = ", ".join(f"{problem} {number}" for problem, number in versions.items())
        bento = bentoml.bentos.build(
            "entry:service",
            name=NAME,
            version=tag,
            build_ctx=scratch,
            description=README.format(champions=listed),
            models=[f"{slug(problem)}:{number}" for problem, number in versions.items()],
            python={"packages": requirements, "lock_packages": False},
        )
    if archive:
        with replacing(archive) as partial, TemporaryDirectory() as scratch:
            shutil.move(bento.export(f"{scratch}/{NAME}.bento"), partial)
    return Bundle(str(bento.tag), Path(bento.path), versions)
