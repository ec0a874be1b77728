"""CO2 corrosion of carbon steel after de Waard. The units are °C, bar and mm/y."""

import numpy as np

from corrocast.domain.arrays import Floats

ZERO_CELSIUS = 273.15
FUGACITY_CAP_BAR = 250.0  # The correlation is held constant above this pressure.


def fugacity(celsius: Floats, co2_bar: Floats, total_bar: Floats) -> Floats:
    exponent = np.minimum(total_bar, FUGACITY_CAP_BAR) * (0.0031 - 1.4 / (celsius + ZERO_CELSIUS))
    return np.asarray(co2_bar * 10**exponent)


def nomogram(celsius: Floats, fugacity_bar: Floats) -> Floats:
    """Gives the rate on bare steel, by de Waard, Lotz and Milliams (1991)."""
    return np.asarray(10 ** (5.8 - 1710 / (celsius + ZERO_CELSIUS)) * fugacity_bar**0.67)


def scale_factor(celsius: Floats, fugacity_bar: Floats) -> Floats:
    """Gives the share of the bare rate that is left under an iron carbonate scale."""
    onset = 10 ** (2400 / (celsius + ZERO_CELSIUS) - 6.7)
    return np.asarray(onset / np.maximum(fugacity_bar**0.6, onset))


def de_waard(celsius: Floats, fugacity_bar: Floats) -> Floats:
    return nomogram(celsius, fugacity_bar) * scale_factor(celsius, fugacity_bar)
