"""How steady and how well trained the models of a leaderboard are, for `explain` and the page."""

from corrocast.records.card import LossCurve, ModelCard
from corrocast.reports import charts
from corrocast.reports.charts import Chart
from corrocast.reports.tables import ReportTable

_LOSSES = {"mape": "MAPE", "mse": "MSE", "log_cosh": "log-cosh"}


def folds_table(card: ModelCard) -> ReportTable:
    """It has no rows for a card of an earlier release."""
    scored = [(e, e.score) for e in card.leaderboard if e.score and e.folds]
    folds = [f"Fold {place + 1}" for place in range(len(scored[0][0].folds) if scored else 0)]
    order = "" if card.spec.kind == "rate" else " The oldest fold comes first."
    return ReportTable(
        f"{card.spec.name} error in training and by fold",
        ["Model", "Training", "Test", "Spread", *folds],
        [[e.model, e.training_error, s.error, e.fold_spread, *e.folds] for e, s in scored],
        card.spec.simulated,
        "Training is the error on rows that the model has seen. Far under the test error, it is a "
        f"sign of overfitting. Spread is the standard deviation of the folds.{order}",
        frozenset(place for place, (e, _) in enumerate(scored) if e.model == card.model),
    )


def loss_name(curve: LossCurve) -> str:
    return _LOSSES.get(curve.loss, curve.loss)


def loss_points(card: ModelCard) -> ReportTable:
    return ReportTable(
        f"{card.spec.name} loss curves",
        ["Network", "Loss", "Step", "Training", "Held out"],
        [
            [name, loss_name(c), step, c.training[at], c.held_out[at] if c.held_out else None]
            for name, c in card.loss_curves.items()
            for at, step in enumerate(c.steps)
        ],
        card.spec.simulated,
    )


def loss_chart(network: str, curve: LossCurve) -> Chart:
    lines = (("Training", curve.training, "solid"), ("Held out", curve.held_out, "dash"))
    data = [
        {"x": curve.steps, "y": y, "name": name, "mode": "lines", "line": {"color": c, "dash": d}}
        for (name, y, d), c in zip(lines, (charts.BLUE, charts.ORANGE), strict=True)
        if y
    ]
    layout = {
        "xaxis": charts.axis(f"Steps of {network}", nticks=5, showgrid=False),
        "yaxis": charts.axis(f"Loss ({loss_name(curve)})", rangemode="tozero", nticks=5),
    }
    return Chart(f"Loss of {network} as it trained", data, layout, height=190)
