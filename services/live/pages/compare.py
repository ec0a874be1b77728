"""Compares two versions of a problem."""

from fastapi import APIRouter, Request, Response

from corrocast.services.live.rendering import render
from corrocast.storage.versions import champions, promotions, untrained, versions

router = APIRouter(prefix="/compare")


@router.get("/")
def compare(request: Request, problem: str = "", first: str = "", second: str = "") -> Response:
    from corrocast.api.comparison import compare_versions
    from corrocast.reports.version_comparison import ComparisonSection

    catalogue = request.app.state.answerer.catalogue
    site, layout = catalogue.snapshot.site, catalogue.layout
    trained = [name for name in champions(layout) if name in site.problems]
    problem = problem or next(iter(trained), "")
    if problem and problem not in trained:
        raise untrained(site.problem(problem).name)
    stored, section = versions(layout, problem), None
    if len(stored) > 1 and not (first and first == second):
        found = compare_versions(site, layout, problem, first or None, second or None)
        first, second = (each.version for each in found.versions)
        section = ComparisonSection(found)
    return render(
        request,
        "compare",
        problem=problem,
        trained=trained,
        stored=stored,
        # The history has the newest first, so a version's first night is what stays.
        nights={step.version: step.day for step in promotions(layout, problem)},
        chosen={"first": first, "second": second},
        section=section,
    )
