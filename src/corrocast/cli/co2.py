"""`corrocast co2`: a published model's rate of CO2 corrosion, which needs no site."""

from typing import Annotated

import typer

from corrocast.cli.common import JsonOption, print_json, quantity_option


def co2(
    context: typer.Context,
    temperature: Annotated[str, quantity_option('Give the temperature, such as "60 degC".')],
    pressure: Annotated[
        str,
        quantity_option(
            'Give the total pressure, such as "40 bar". It is absolute, unless its unit is '
            "barg or psig."
        ),
    ],
    co2: Annotated[
        str, quantity_option("Give the mole share of CO2 in % or ppm, or its partial pressure.")
    ],
    model: Annotated[
        str, typer.Option(help="Choose norsok_m506 or de_waard_1995.")
    ] = "norsok_m506",
    ph: Annotated[
        float | None,
        typer.Option(
            help="Give the pH in situ, as that of a depressurised sample is too high. By default"
            " it is calculated."
        ),
    ] = None,
    bicarbonate: Annotated[
        str | None,
        quantity_option(
            'Give the bicarbonate for the pH, such as "300 mg/L". Without it or --ph, the '
            "water is unbuffered, like condensed water."
        ),
    ] = None,
    chloride: Annotated[
        str | None, quantity_option('Give the chloride for the pH, such as "30 g/L".')
    ] = None,
    shear: Annotated[
        str | None, quantity_option('Give NORSOK the shear at the wall, such as "19 Pa".')
    ] = None,
    velocity: Annotated[
        str | None,
        quantity_option(
            "Give the velocity. de Waard needs it and --diameter, and for NORSOK they give "
            "the shear in a straight pipe."
        ),
    ] = None,
    diameter: Annotated[str | None, quantity_option('Give the bore, such as "4 in".')] = None,
    density: Annotated[
        str | None, quantity_option('Give the fluid\'s density. The default is "1024 kg/m3".')
    ] = None,
    viscosity: Annotated[
        str | None, quantity_option('Give the fluid\'s viscosity. The default is "1 cP".')
    ] = None,
    roughness: Annotated[
        str | None, quantity_option('Give the wall\'s roughness. The default is "50 um".')
    ] = None,
    glycol: Annotated[
        str | None,
        quantity_option(
            'Give the glycol\'s share of the liquid by weight, such as "50 %". With an '
            "inhibitor too, only the stronger protection counts."
        ),
    ] = None,
    inhibitor_efficiency: Annotated[
        str | None,
        quantity_option(
            'Give the inhibitor\'s efficiency, such as "90 %". The rate is multiplied by 1 -'
            " efficiency x availability, so give both or neither."
        ),
    ] = None,
    inhibitor_availability: Annotated[
        str | None,
        quantity_option('Give the share of the time with the full dose, such as "95 %".'),
    ] = None,
    material: Annotated[
        str | None, typer.Option(help="Check that the model covers this steel.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Work out carbon steel's rate of CO2 corrosion by a published model. It needs no site."""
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
