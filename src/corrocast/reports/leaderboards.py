"""A problem's part of the models page: who won, by how much, and what drives the rate."""

from dataclasses import dataclass
from functools import cached_property

from corrocast.records.card import Curve, Entry
from corrocast.reports import charts, words
from corrocast.reports.charts import Chart
from corrocast.reports.contents import Contest
from corrocast.reports.tables import ReportTable

_KINDS = {"sensor": "virtual sensor", "forecast": "7-day forecast", "rate": "rate of a specimen"}
_MOST_BARS = 30  # A chart shows no more levels than this. The table of the curves has them all.
_FLAT = 1.01  # A curve whose rates stay within this ratio would be drawn as a level line.


def _fastest(curve: Curve) -> Curve:
    bars = sorted(zip(curve.rate, map(str, curve.x), strict=True), reverse=True)[:_MOST_BARS]
    return Curve(x=[level for _, level in bars], rate=[rate for rate, _ in bars])


@dataclass(frozen=True)
class LeaderboardSection:
    contest: Contest

    @property
    def kind(self) -> str:
        return _KINDS[self.contest.spec.kind]

    @property
    def unit(self) -> str:
        return (self.contest.card or self.contest).spec.unit

    @cached_property
    def entries(self) -> list[Entry]:
        card = self.contest.card
        return self.contest.standing.leaderboard or (card.leaderboard if card else [])

    @property
    def failures(self) -> list[str]:
        return [f"{e.model} was not scored: {e.failure}" for e in self.entries if not e.score]

    @property
    def blend(self) -> str | None:
        weights = self.contest.card.settings.get("weights") if self.contest.card else None
        if not isinstance(weights, dict) or len(weights) < 2:
            return None
        return ", ".join(f"{model} {weight:.0%}" for model, weight in weights.items())

    def _role(self, model: str) -> str:
        roles = {"champion": self.contest.standing.champion, "baseline": self.contest.spec.baseline}
        return ", ".join(role for role, holder in roles.items() if holder == model)

    def _by_model(self, title: str, columns: list[str], rows: list[list[object]]) -> ReportTable:
        spec, champion = self.contest.spec, self.contest.standing.champion
        marked = frozenset(place for place, row in enumerate(rows) if row[0] == champion)
        columns = ["Model", "Role", *columns]
        rows = [[model, self._role(str(model)), *cells] for model, *cells in rows]
        bars = columns.index("Error") if "Error" in columns else None
        return ReportTable(f"{spec.name} {title}", columns, rows, spec.simulated, "", marked, bars)

    @property
    def ranking(self) -> ReportTable:
        sizes = [f"MAE ({self.unit})", f"RMSE ({self.unit})", "MSE"]
        rows: list[list[object]] = [
            [e.model, s.error, s.mape, s.mae, s.rmse, s.mse, s.r2, e.loss_ratio, s.rows]
            for e in self.entries
            if (s := e.score)
        ]
        columns = ["Error", "MAPE (%)", *sizes, "R²", "Loss ratio", "Rows"]
        return self._by_model("leaderboard", columns, rows)

    @property
    def part(self) -> str:
        return "horizon" if self.contest.spec.kind == "forecast" else "material"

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
            [entry.model, part, s.error, s.mape, s.mae, s.rmse, s.mse, s.r2, s.rows]
            for entry in self.entries
            for part, s in entry.by.items()
        ]
        return self._by_model(f"scores by {self.part}", columns, rows)

    @property
    def history(self) -> ReportTable:
        return ReportTable(
            f"{self.contest.spec.name} promotions",
            ["Night", "Action", "Version", "Model", "Error", "Reason"],
            [
                [p.day, p.action, p.version, p.model, p.error, p.reason]
                for p in self.contest.history
            ],
            self.contest.spec.simulated,
            shown=10,
        )

    @property
    def drivers(self) -> ReportTable | None:
        if not (card := self.contest.card):
            return None
        keys = dict.fromkeys([*card.drivers, *card.importances])
        ranked = sorted(keys, key=lambda key: -card.drivers.get(key, 0))
        return ReportTable(
            f"{card.spec.name} drivers",
            ["Input", "Rise in error when shuffled", "XGBoost's share of gain"],
            [[key, card.drivers.get(key), card.importances.get(key)] for key in ranked],
            self.contest.spec.simulated,
            "The rise is the champion's, measured out of fold. Inputs that move together share it.",
            bars=1,
        )

    @property
    def _curves(self) -> dict[str, Curve]:
        return self.contest.card.curves if self.contest.card else {}

    @property
    def no_curves(self) -> list[str]:
        return list(self.contest.card.no_curves.values()) if self.contest.card else []

    @cached_property
    def flat(self) -> list[str]:
        return [key for key, c in self._curves.items() if max(c.rate) <= _FLAT * min(c.rate)]

    @property
    def curves(self) -> list[Chart]:
        """The curves of numeric inputs share a scale, so that a weak response looks weak."""
        if not (card := self.contest.card):
            return []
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
            f"{self.contest.spec.name} response curves",
            ["Input", "Value", f"Predicted rate ({self.unit})"],
            [
                [key, x, rate]
                for key, curve in self._curves.items()
                for x, rate in zip(curve.x, curve.rate, strict=True)
            ],
            self.contest.spec.simulated,
        )
