"""`corrocast explain`: why a problem's champion won, and what drives the rate."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from corrocast.cli.common import (
    HERE,
    JsonOption,
    ProblemArgument,
    SiteOption,
    open_site,
    print_json,
)

if TYPE_CHECKING:
    from rich.console import RenderableType

    from corrocast.integrity.range_analysis import RangeAnalysis
    from corrocast.records.card import ModelCard, Score

METRICS = ("Error", "MAPE %", "MAE", "RMSE", "MSE", "R²")
BARS = "▁▂▃▄▅▆▇█"


def explain(problem: ProblemArgument, site: SiteOption = HERE, as_json: JsonOption = False) -> None:
    """Show the leaderboard, why the champion won, and what drives the rate."""
    from corrocast.api.explanation import Explanation
    from corrocast.cli.terminal import show

    found = Explanation.of(*open_site(site), problem)
    if as_json:
        print_json(found.as_json())
    else:
        show(_page(found.card, found.warnings, found.range_analysis))


def _page(
    card: "ModelCard", warnings: list[str], analysis: "RangeAnalysis | None"
) -> Iterator["RenderableType"]:
    from corrocast.cli.terminal import notes, table
    from corrocast.records.papers import paper_of

    yield (
        f"{card.spec.name}: {card.model}, version {card.version}, trained on {card.rows:,} rows "
        f"for {card.cutoff}"
    )
    yield from notes("Read first", warnings)
    yield from notes("Why it won", [card.reason])
    scored = [entry for entry in card.leaderboard if entry.score]
    yield from table(
        f"Leaderboard, out of fold, in {card.spec.unit}",
        ["Model", *METRICS, "Loss ratio", "Paper"],
        [
            [e.model, *_metrics(e.score), _rounded(e.loss_ratio), paper_of(card.spec, e.model)]
            for e in scored
            if e.score
        ],
    )
    yield "Error: mean |ln(predicted / measured)|. Loss ratio: predicted / measured total."
    yield from notes(
        "Not scored", [f"{e.model}: {e.failure}" for e in card.leaderboard if e.failure]
    )
    yield from _diagnostics(card)
    parts = dict.fromkeys(part for entry in scored for part in entry.by)
    for part in parts:
        heading = f"Forecast for {part}" if card.spec.kind == "forecast" else f"Material {part}"
        yield from table(
            heading,
            ["Model", *METRICS, "Rows"],
            [[e.model, *_metrics(e.by[part]), e.by[part].rows] for e in scored if part in e.by],
        )
    drivers = "The champion's drivers (association, not cause)"
    for title, column, values in (
        (drivers, "Rise in error, shuffled", card.drivers),
        ("XGBoost's importances", "Share of gain", card.importances),
    ):
        ranked = sorted(values.items(), key=lambda row: -row[1])
        yield from table(title, ["Input", column], [[key, _rounded(v)] for key, v in ranked])
    yield from table(
        f"Response curves, in {card.spec.unit}",
        ["Input", "From", "To", "Rate from", "Rate to", "Moves with"],
        [
            [
                key,
                c.x[0],
                c.x[-1],
                *map(_rounded, (c.rate[0], c.rate[-1])),
                ", ".join(c.together_with),
            ]
            for key, c in card.curves.items()
            if not isinstance(c.x[0], str)
        ],
    )
    yield from notes("No curve", list(card.no_curves.values()))
    if analysis:
        yield from _analysis(analysis)


def _diagnostics(card: "ModelCard") -> Iterator["RenderableType"]:
    from corrocast.cli.terminal import table
    from corrocast.reports.fit_diagnostics import folds_table, loss_name
    from corrocast.reports.words import cell

    if (folds := folds_table(card)).rows:
        rows = [[*map(cell, row)] for row in folds.rows]
        yield from table("Error in training, in test and by fold", folds.columns, rows)
        yield folds.note
    yield from table(
        "The networks' loss curves, from the first step to the last",
        ["Network", "Loss", "Rows", "Steps", "First", "Last", "Curve"],
        [
            [name, loss_name(c), rows, c.steps[-1], y[0], y[-1], _sparkline(c.steps, y)]
            for name, c in card.loss_curves.items()
            for rows, y in (("training", c.training), ("held out", c.held_out))
            if y
        ],
    )


def _sparkline(steps: list[int], losses: list[float]) -> str:
    import numpy as np

    even = np.interp(np.linspace(0, steps[-1], 2 * len(BARS)), steps, losses)
    return "".join(BARS[round((len(BARS) - 1) * loss / (max(even) or 1))] for loss in even)


def _analysis(analysis: "RangeAnalysis") -> Iterator["RenderableType"]:
    from corrocast.cli.terminal import notes, table

    def times(spread: float | None) -> str:
        return "" if spread is None else f"{spread:.3g}x"

    yield from table(
        f"Range analysis of {analysis.rows:,} rows, in {analysis.unit}",
        ["Factor", "Range R", "Level means K"],
        [
            [
                effect.factor + (f", {effect.unit}" if effect.unit else ""),
                effect.range,
                "; ".join(f"{level.label}: {level.mean:.4g}" for level in effect.levels),
            ]
            for effect in analysis.factors
        ],
    )
    yield from table(
        "Spread: the worst level's rate over the best's",
        ["Factor", "Within a material", "Others held fixed", "Confounded with"],
        [
            [
                effect.factor,
                times(effect.spread_within_material),
                times(effect.spread_held_fixed) or "cannot be told apart",
                ", ".join(effect.confounded_with),
            ]
            for effect in analysis.factors
        ],
    )
    yield from notes("How to read it", analysis.notes)


def _metrics(score: "Score") -> list[float | None]:
    return [_rounded(value) for value in score.figures]


def _rounded(value: float | None) -> float | None:
    return None if value is None else float(f"{value:.3g}")
