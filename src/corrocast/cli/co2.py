"""`corrocast co2`: a published model's rate of CO2 corrosion, which needs no site."""

from typing import Annotated

import typer

from corrocast.cli.common import JsonOption, print_json


def co2(
    context: typer.Context,
    temperature: Annotated[str, typer.Option(help='Such as "60 degC".')],
    pressure: Annotated[str, typer.Option(help='Total, such as "40 bar".')],
    co2: Annotated[str, typer.Option(help='Such as "1 %", or a partial pressure.')],
    model: Annotated[str, typer.Option(help="norsok_m506 or de_waard_1995.")] = "norsok_m506",
    ph: Annotated[float | None, typer.Option(help="In situ. Calculated unless given.")] = None,
    bicarbonate: Annotated[str | None, typer.Option(help='For the pH: "300 mg/L".')] = None,
    chloride: Annotated[str | None, typer.Option(help='For the pH: "30 g/L".')] = None,
    shear: Annotated[str | None, typer.Option(help='At the wall, such as "19 Pa".')] = None,
    velocity: Annotated[str | None, typer.Option(help="With --diameter, for the shear.")] = None,
    diameter: Annotated[str | None, typer.Option(help='The bore, such as "4 in".')] = None,
    density: Annotated[str | None, typer.Option(help='"1024 kg/m3" unless given.')] = None,
    viscosity: Annotated[str | None, typer.Option(help='"1 cP" unless given.')] = None,
    roughness: Annotated[str | None, typer.Option(help='"50 um" unless given.')] = None,
    glycol: Annotated[str | None, typer.Option(help='By weight, such as "50 %".')] = None,
    inhibitor_efficiency: Annotated[str | None, typer.Option(help='Such as "90 %".')] = None,
    inhibitor_availability: Annotated[str | None, typer.Option(help='Such as "95 %".')] = None,
    material: Annotated[str | None, typer.Option(help="Carbon steel unless given.")] = None,
    as_json: JsonOption = False,
) -> None:
    """The CO2 corrosion rate of carbon steel by a published model, with no site."""
    from corrocast.api.co2 import ask_co2
    from corrocast.cli.terminal import notes, show
    from corrocast.physics.published import TITLES

    answer = ask_co2({key: value for key, value in context.params.items() if key != "as_json"})
    if as_json:
        print_json(answer.model_dump(mode="json"))
        return
    unit, protected = answer.unit, answer.rate < answer.bare_rate
    summary = {
        "Model": TITLES[answer.model],
        "Rate": f"{answer.rate:.3g} {unit} ({answer.low:.3g}-{answer.high:.3g})",
        "Unprotected": f"{answer.bare_rate:.3g} {unit}" if protected else "",
        "CO2 fugacity": f"{answer.fugacity_bar:.3g} bar",
        "pH": f"{answer.ph:.2f}",
        "Shear": f"{answer.shear_pa:.3g} Pa" if answer.shear_pa else "",
    }
    lines = "\n".join(f"{label:14}{text}" for label, text in summary.items() if text)
    show([lines, *notes("Read first", answer.warnings), *notes("Assumptions", answer.assumptions)])
