"""Indices of cooling water. Concentrations are in mg/L, calcium and alkalinity as CaCO3."""

import numpy as np

from corrocast.domain.arrays import Floats
from corrocast.physics.co2 import ZERO_CELSIUS

TDS_PER_CONDUCTIVITY = 0.67  # This is in mg/L for each µS/cm, a rule of thumb for natural waters.
# These are in mg for each milliequivalent.
CHLORIDE_WEIGHT, SULFATE_WEIGHT, CACO3_WEIGHT = 35.45, 48.03, 50.04


def tds_from_conductivity(microsiemens_per_cm: Floats) -> Floats:
    return TDS_PER_CONDUCTIVITY * microsiemens_per_cm


def saturation_ph(celsius: Floats, tds: Floats, calcium: Floats, alkalinity: Floats) -> Floats:
    """Gives the pH at which the water is just saturated with calcium carbonate."""
    salts = (np.log10(tds) - 1) / 10
    heat = 34.55 - 13.12 * np.log10(celsius + ZERO_CELSIUS)
    return np.asarray(9.3 + salts + heat - (np.log10(calcium) - 0.4) - np.log10(alkalinity))


def langelier(ph: Floats, ph_saturation: Floats) -> Floats:
    """Gives the LSI, which is positive for water that tends to scale."""
    return ph - ph_saturation


def ryznar(ph: Floats, ph_saturation: Floats) -> Floats:
    """Gives the RSI, which is under 6 for water that tends to scale."""
    return 2 * ph_saturation - ph


def puckorius(alkalinity: Floats, ph_saturation: Floats) -> Floats:
    """Gives the PSI, which is the RSI at the pH that the alkalinity would settle on."""
    return ryznar(1.465 * np.log10(alkalinity) + 4.54, ph_saturation)


def larson_skold(chloride: Floats, sulfate: Floats, alkalinity: Floats) -> Floats:
    """Gives the ratio, in equivalents, of the ions that attack steel to those that protect it."""
    return (chloride / CHLORIDE_WEIGHT + sulfate / SULFATE_WEIGHT) / (alkalinity / CACO3_WEIGHT)


def cycles_of_concentration(conductivity: Floats, makeup_conductivity: Floats) -> Floats:
    """The two conductivities share any one unit."""
    return conductivity / makeup_conductivity
