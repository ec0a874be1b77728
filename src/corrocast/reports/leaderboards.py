"""A problem's part of the models page: who won, by how much, and what drives the rate."""

from dataclasses import dataclass
from functools import cached_property, partial

from corrocast.domain.alerts import Alert
from corrocast.records.card import Curve, Entry, ModelCard
from corrocast.records.papers import paper_of
from corrocast.reports import charts, fit_diagnostics, words
from corrocast.reports.charts import Chart
from corrocast.reports.contents import Fact, ProblemReport
from corrocast.reports.model_standing import ModelStanding, model_standing
from corrocast.reports.tables import ReportTable

_KINDS = {
    "sensor": "the rate, estimated from the sensors",
    "forecast": "the rate in the next 7 days",
    "rate": "the rate of a specimen",
}
_HOW_TO_READ = (
    "Error is the mean of |ln(predicted / measured)| out of fold, so 0.10 is a typical miss of "
    "about 10%. Loss ratio is predicted over measured total metal loss. The champion is the model "
    "in use, and the baseline is the simple guess. Paper names the published study that a model "
    "comes from; the scores are this site's own."
)
_MOST_BARS = 30  # A chart shows no more levels than this. The table of the curves has them all.
_FLAT = 1.01  # A curve whose rates stay within this ratio would be drawn as a level line.


def _fastest(curve: Curve) -> Curve:
    bars = sorted(zip(curve.rate, map(str, curve.x), strict=True), reverse=True)[:_MOST_BARS]
    return Curve(x=[level for _, level in bars], rate=[rate for rate, _ in bars])


@dataclass(frozen=True)
class LeaderboardSection:
    """Every score comes from the card of the version that serves, as those of `explain` do."""

    problem: ProblemReport
    alerts: list[Alert]  # These are the night's alerts of the kind `model`.

    @property
    def name(self) -> str:
        return self.problem.spec.name

    @property
    def _card(self) -> ModelCard:
        assert self.problem.card, "The page shows no score of a problem without a card."
        return self.problem.card

    @cached_property
    def standing(self) -> ModelStanding:
        return model_standing(self.problem, [a for a in self.alerts if a.subject == self.name])

    @property
    def facts(self) -> list[Fact]:
        card, held = self._card, self.problem.held
        hold = {"pin": "pinned", "rollback": "rolled back to", None: None}[held]
        trained = f"version {card.version}, trained on {card.rows:,} rows"
        guess = f"a simple guess: {words.miss(card.baseline_error)}"
        return [
            Fact("Model in use", card.model, detail=trained, tag=hold),
            Fact("Typical miss on unseen data", words.miss(card.error), detail=guess),
            Fact("Metal loss predicted", f"{card.loss_ratio:.0%}", detail="of the measured total"),
        ]

    @property
    def not_in_use(self) -> list[str]:
        """Names the newest version if it is not the one that serves, and shows no score of it."""
        serving, held = self._card.version, self.problem.held
        newest = max((step.version for step in self.problem.history), key=int, default=serving)
        said = []
        if held:
            said.append(f"Version {serving} stays in use until `corrocast unpin {self.name}`.")
        if int(newest) > int(serving):
            said.append(f"Version {newest} is newer and not in use. The scores are of {serving}.")
        return said

    @property
    def kind(self) -> str:
        return _KINDS[self.problem.spec.kind]

    @property
    def unit(self) -> str:
        return self._card.spec.unit

    @property
    def entries(self) -> list[Entry]:
        return self._card.leaderboard

    @property
    def failures(self) -> list[str]:
        return [f"{e.model} was not scored: {e.failure}" for e in self.entries if not e.score]

    @property
    def blend(self) -> str | None:
        weights = self._card.settings.get("weights")
        if not isinstance(weights, dict) or len(weights) < 2:
            return None
        return ", ".join(f"{model} {weight:.0%}" for model, weight in weights.items())

    def _role(self, model: str) -> str:
        roles = {"champion": self._card.model, "baseline": self._card.spec.baseline}
        return ", ".join(role for role, holder in roles.items() if holder == model)

    def _by_model(
        self, title: str, columns: list[str], rows: list[list[object]], note: str = ""
    ) -> ReportTable:
        spec, champion = self.problem.spec, self._card.model
        marked = frozenset(place for place, row in enumerate(rows) if row[0] == champion)
        columns = ["Model", "Role", *columns]
        rows = [[model, self._role(str(model)), *cells] for model, *cells in rows]
        bars = columns.index("Error") if "Error" in columns else None
        return ReportTable(
            f"{spec.name} {title}", columns, rows, spec.simulated, note, marked, bars
        )

    @property
    def ranking(self) -> ReportTable:
        sizes = [f"MAE ({self.unit})", f"RMSE ({self.unit})", "MSE"]
        paper = partial(paper_of, self._card.spec)
        rows: list[list[object]] = [
            [e.model, *s.figures, e.loss_ratio, s.rows, paper(e.model) or ""]
            for e in self.entries
            if (s := e.score)
        ]
        columns = ["Error", "MAPE (%)", *sizes, "R²", "Loss ratio", "Rows", "Paper"]
        return self._by_model("leaderboard", columns, rows, _HOW_TO_READ)

    @cached_property
    def folds(self) -> ReportTable:
        return fit_diagnostics.folds_table(self._card)

    @property
    def loss_points(self) -> ReportTable:
        return fit_diagnostics.loss_points(self._card)

    @property
    def loss_curves(self) -> list[Chart]:
        return [fit_diagnostics.loss_chart(*pair) for pair in self._card.loss_curves.items()]

    @property
    def part(self) -> str:
        return "horizon" if self.problem.spec.kind == "forecast" else "material"

    @property
    def errors_by_part(self) -> ReportTable:
        parts = list(dict.fromkeys(part for entry in self.entries for part in entry.by))
        rows: list[list[object]] = [
            [entry.model, *(entry.by[part].error if part in entry.by else None for part in parts)]
            for entry in self.entries
            if entry.by
        ]
        return self._by_model(f"error by {self.part}", parts, rows)

    @property
    def scores_by_part(self) -> ReportTable:
        columns = [self.part.capitalize(), "Error", "MAPE (%)", "MAE", "RMSE", "MSE", "R²", "Rows"]
        rows: list[list[object]] = [
            [entry.model, part, *s.figures, s.rows]
            for entry in self.entries
            for part, s in entry.by.items()
        ]
        return self._by_model(f"scores by {self.part}", columns, rows)

    @property
    def history(self) -> ReportTable:
        return ReportTable(
            f"{self.problem.spec.name} promotions",
            ["Night", "Action", "Version", "Model", "Error", "Reason"],
            [
                [p.day, p.action, p.version, p.model, p.error, p.reason]
                for p in self.problem.history
            ],
            self.problem.spec.simulated,
            shown=10,
        )

    @property
    def drivers(self) -> ReportTable:
        card = self._card
        keys = dict.fromkeys([*card.drivers, *card.importances])
        ranked = sorted(keys, key=lambda key: -card.drivers.get(key, 0))
        return ReportTable(
            f"{card.spec.name} drivers",
            ["Input", "Rise in error when shuffled", "XGBoost's share of gain"],
            [[key, card.drivers.get(key), card.importances.get(key)] for key in ranked],
            self.problem.spec.simulated,
            "The rise is the champion's, measured out of fold. Inputs that move together share it.",
            bars=1,
        )

    @property
    def no_curves(self) -> list[str]:
        return list(self._card.no_curves.values())

    @cached_property
    def flat(self) -> list[str]:
        return [key for key, c in self._card.curves.items() if max(c.rate) <= _FLAT * min(c.rate)]

    @property
    def curves(self) -> list[Chart]:
        """The curves of numeric inputs share a scale, so that a weak response looks weak."""
        card = self._card
        lines = {key: c for key, c in card.curves.items() if not isinstance(c.x[0], str)}
        top = max((max(curve.rate) for curve in lines.values()), default=0)
        figures = []
        for key in sorted(card.curves, key=lambda key: -card.drivers.get(key, 0)):
            curve, name = card.curves[key], words.with_unit(key, card.spec.inputs[key].unit)
            if curve.together_with:
                name += f", with {words.listed(curve.together_with, 2)}"
            highest = top if key in lines else max(curve.rate)
            if key not in lines and len(curve.x) > _MOST_BARS:
                name += f" (the {_MOST_BARS} fastest of {len(curve.x)})"
                curve = _fastest(curve)
            if key not in self.flat:
                figures.append(charts.response(name, curve.x, curve.rate, self.unit, highest))
        return figures

    @property
    def curve_points(self) -> ReportTable:
        return ReportTable(
            f"{self.problem.spec.name} response curves",
            ["Input", "Value", f"Predicted rate ({self.unit})"],
            [
                [key, x, rate]
                for key, curve in self._card.curves.items()
                for x, rate in zip(curve.x, curve.rate, strict=True)
            ],
            self.problem.spec.simulated,
        )
