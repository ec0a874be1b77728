"""Predictions for the user's own files, which are read as the site's sources are."""

from pathlib import Path
from typing import Any

from corrocast.config.site import Site
from corrocast.domain.history import RATE
from corrocast.domain.specimens import LabRows
from corrocast.inference import answers
from corrocast.inference.champion import LoadedModel, load_champion
from corrocast.inference.screened import Screened
from corrocast.records.answer import Answer, Prediction
from corrocast.sources.direct import read_factors, read_readings
from corrocast.storage.layout import Layout

Columns = dict[str, list[Any]]


def _rates(model: LoadedModel, site: Site, rows: LabRows) -> tuple[list[Prediction], Columns]:
    trained, declared = model.card.spec.inputs, site.studies[model.card.spec.subject].factors
    # As with a sensor, a factor whose unit or kind was edited since training counts as missing.
    usable = {
        key: values
        for key, values in rows.factors.items()
        if key in trained
        and declared[key].unit == trained[key].unit
        and declared[key].nature.text == trained[key].nature.text
    }
    predictions = answers.rate_rows(model, {RATE: rows.rate, **usable})  # RATE gives the count
    columns: Columns = {}
    for key, values in rows.factors.items():
        columns[key] = [None if value != value else value for value in values.tolist()]
        for place, note in enumerate(rows.notes[key]):
            if not note or key not in usable:
                continue
            value, prediction = columns[key][place], predictions[place]
            if value is None:
                earlier = prediction["warnings"] if prediction["rate"] is None else []
                causes = [*earlier, f"{key}: {note!r} is not a number"]
                predictions[place], columns[key][place] = answers.unanswered(causes), note
            else:
                prediction["warnings"].append(f"{key}: {note!r} is read as {value}")
    return predictions, columns


def predict_files(
    site: Site, layout: Layout, problem: str, files: list[Path]
) -> tuple[Answer, Columns]:
    """The answer, and the columns that stand before its figures in a table."""
    spec = site.problem(problem)
    model = load_champion(layout, problem)
    if spec.kind == "rate":
        rows, columns = _rates(model, site, read_factors(site, spec.subject, files))
        return answers.answer(model, rows, model.card.cutoff), columns
    readings = read_readings(site, spec.subject, files)
    readings = {key: readings[spec.probe if key == RATE else key] for key in spec.circuit.variables}
    screened = Screened(spec.kind, spec.circuit, site.zone, readings)
    data_until = screened.usable_days()[-1]
    if spec.kind == "sensor":
        rows, columns = answers.estimate_rows(model, screened), {}
    else:
        rows = answers.forecast_rows(model, screened, screened.days)
        columns = {"issued": [row["issued"] for row in rows]}
    columns["date"] = [row["date"] for row in rows]
    return answers.answer(model, rows, data_until, screened), columns
