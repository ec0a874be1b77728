"""Predictions for a user's own files or frame. Files are read as the site's sources are."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from corrocast.api.rows import in_listed_units
from corrocast.api.week_plan import GivenPlan, planned_answer
from corrocast.assessment.last_verdict import last_verdicts, rates_led_by
from corrocast.assessment.stored_days import borrowed_sensor
from corrocast.config.site import Site
from corrocast.config.spec import ProblemSpec
from corrocast.domain.errors import ConfigurationError, InvalidInput
from corrocast.domain.history import RATE
from corrocast.domain.readings import Readings
from corrocast.domain.specimens import Factors
from corrocast.inference import answers
from corrocast.inference.champion import LoadedModel, load_champion
from corrocast.inference.screened import Screened
from corrocast.records.answer import Answer, Prediction
from corrocast.sources.direct import read_factors, read_readings
from corrocast.storage.layout import Layout

if TYPE_CHECKING:
    import pandas as pd


def _rates(model: LoadedModel, spec: ProblemSpec, factors: Factors, notes: Factors) -> Answer:
    """Each row begins with its factors. `notes` has the text of cells that are no plain number."""
    trained, declared = model.card.spec.inputs, spec.inputs
    # As with a sensor, a factor whose unit or kind was edited since training counts as missing.
    usable = {
        key: values
        for key, values in factors.items()
        if key in trained
        and declared[key].unit == trained[key].unit
        and declared[key].nature.text == trained[key].nature.text
    }
    any_column = next(iter(factors.values()))  # It gives the count of rows if none is usable.
    predictions = answers.rate_rows(model, {RATE: any_column, **usable})
    rows: list[dict[str, Any]] = [{} for _ in predictions]
    for key, values in factors.items():
        for place, value in enumerate(values.tolist()):
            rows[place][key] = None if value != value else value
            if key not in usable or not (note := notes[key][place] if key in notes else ""):
                continue
            prediction = predictions[place]
            if rows[place][key] is None:
                earlier = prediction["warnings"] if prediction["rate"] is None else []
                causes = [*earlier, f"{key}: {note!r} is not a number"]
                predictions[place], rows[place][key] = answers.unanswered(causes), note
            else:
                prediction["warnings"].append(f"{key}: {note!r} is read as {value}")
    led = [cast(Prediction, {**row, **made}) for row, made in zip(rows, predictions, strict=True)]
    return answers.answer(model, led, model.card.cutoff)


def _days(
    model: LoadedModel,
    spec: ProblemSpec,
    site: Site,
    layout: Layout,
    readings: dict[str, Readings],
    plan: "GivenPlan | None",
) -> Answer:
    own = {key: readings[spec.probe if key == RATE else key] for key in spec.inputs}
    screened = Screened(spec.kind, spec.circuit, site.zone, own)
    if plan is not None:
        found = planned_answer(model, screened, plan)
    else:
        data_until = screened.usable_days()[-1]
        if spec.kind == "sensor":
            rows = answers.estimate_rows(model, screened)
        else:
            rows = answers.forecast_rows(model, screened, screened.days)
        found = answers.answer(model, rows, data_until, screened)
    return rates_led_by(last_verdicts(site, layout).get(spec.subject), found, site, model)


def _answering(
    site: Site, layout: Layout, problem: str, plan: "GivenPlan | None"
) -> tuple[ProblemSpec, LoadedModel]:
    if plan is not None and not problem.endswith("/forecast"):
        raise InvalidInput(f"plan: only a forecast takes one, and {problem[:80]} is none")
    circuit = site.circuits.get(name := problem.removesuffix("/sensor"))
    if circuit and circuit.like and name != problem:
        model = borrowed_sensor(site, layout, name, site.today())
        return model.card.spec, model
    site.refuse_inputless(problem)
    return site.problem(problem), load_champion(layout, problem)


def predict_files(
    site: Site, layout: Layout, problem: str, files: list[Path], plan: "GivenPlan | None" = None
) -> Answer:
    for path in files:
        if not path.is_file():
            raise ConfigurationError(f"{path} is not a file.")
    spec, model = _answering(site, layout, problem, plan)
    if spec.kind == "rate":
        rows = read_factors(site, spec.subject, files)
        if not len(rows):
            raise InvalidInput(f"{', '.join(map(str, files))}: there is no row to predict for")
        return _rates(model, spec, rows.factors, rows.notes)
    return _days(model, spec, site, layout, read_readings(site, spec.subject, files), plan)


def predict_frame(
    site: Site, layout: Layout, problem: str, frame: "pd.DataFrame", plan: "GivenPlan | None" = None
) -> Answer:
    from corrocast.api.frames import factors_of, readings_of

    spec, model = _answering(site, layout, problem, plan)
    if spec.kind == "rate":
        return _rates(model, spec, *factors_of(frame, site, spec.subject))
    listed = spec.model_copy(update={"declared": in_listed_units(spec.circuit)})
    return _days(model, listed, site, layout, readings_of(frame, site, spec.subject), plan)
