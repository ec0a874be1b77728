"""Says which models come from the two papers. It goes by name, so old cards are marked too."""

from corrocast.config.spec import ProblemKind, ProblemSpec

_PAPERS: dict[ProblemKind, tuple[str, tuple[str, ...]]] = {
    "sensor": ("cooling water", ("linear", "xgboost", "dense")),
    "forecast": ("cooling water", ("cnn", "lstm")),
    "rate": ("casing", ("cnn_lstm", "de_waard", "svr", "random_forest", "xgboost")),
}


def paper_of(spec: ProblemSpec, model: str) -> str | None:
    """Names the paper that uses the model for this kind of problem."""
    paper, models = _PAPERS[spec.kind]
    return paper if model in models else None
