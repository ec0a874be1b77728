"""A measured figure beside its target, and the table that shows them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    at_least: float | None = None
    at_most: float | None = None
    detail: str = ""  # what the value was worked out from

    @property
    def target(self) -> str:
        bounds = (("≥", self.at_least), ("≤", self.at_most))
        return ", ".join(f"{sign} {bound:g}" for sign, bound in bounds if bound is not None)

    @property
    def verdict(self) -> str:
        if not self.target:
            return ""
        low = self.at_least is None or self.value >= self.at_least
        high = self.at_most is None or self.value <= self.at_most
        return "met" if low and high else "**missed**"


def show(figures: list[Figure], header: bool = True) -> None:
    if header:
        print("| Figure | Measured | Target | Result | From |\n|---|---|---|---|---|")
    for figure in figures:
        cells = (figure.name, f"{figure.value:.3g}", figure.target, figure.verdict, figure.detail)
        print(f"| {' | '.join(cells)} |", flush=True)
