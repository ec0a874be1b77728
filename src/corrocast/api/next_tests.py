"""What `suggest` says of a study."""

from corrocast.config.site import Site
from corrocast.config.strict import suggest
from corrocast.domain.errors import CorrocastError, UnknownProblem
from corrocast.integrity.next_tests import next_tests
from corrocast.records.next_tests import NextTests
from corrocast.storage.feature_files import load_specimens
from corrocast.storage.layout import Layout
from corrocast.training.feasible import Ranges


def suggest_tests(site: Site, layout: Layout, study: str, count: int, within: Ranges) -> NextTests:
    """It needs the study's stored rows, and no champion."""
    if (study := study.removesuffix("/rate")) not in site.studies:
        raise UnknownProblem(f"unknown study {study!r}; {suggest(study, site.studies)}")
    specimens = load_specimens(layout, study)
    if specimens is None or not site.studies[study].factors.keys() <= specimens.factors.keys():
        raise CorrocastError(f"The rows of {study} are not stored yet. Run `corrocast run` first.")
    return next_tests(site, study, specimens, count, within, site.today())
