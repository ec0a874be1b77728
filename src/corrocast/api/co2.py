"""A published model's rate, for the command, Python and the service alike."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from corrocast.config.strict import describe
from corrocast.config.study import CASING_STEELS, Material
from corrocast.domain.errors import InvalidInput
from corrocast.records.co2 import Co2Question, Co2Rate


def ask_co2(keys: Mapping[str, Any], materials: Mapping[str, Material] | None = None) -> Co2Rate:
    """Without a site, only the built-in steels are declared."""
    from corrocast.integrity.published_rates import co2_rate

    try:
        question = Co2Question.model_validate({k: v for k, v in keys.items() if v is not None})
    except ValidationError as error:
        unit = 'write a number with its unit, such as "60 degC"'
        raise InvalidInput(
            describe(error).replace("Input should be a valid string", unit)
        ) from None
    built_in = {name: Material.model_validate(steel) for name, steel in CASING_STEELS.items()}
    return co2_rate(question, materials or built_in)
