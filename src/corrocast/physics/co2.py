"""CO2 corrosion of carbon steel after de Waard. The units are °C, bar and mm/y."""

import numpy as np

from corrocast.domain.arrays import Floats

ZERO_CELSIUS = 273.15
FUGACITY_CAP_BAR = 250.0  # The correlation is held constant above this pressure.
LEAST_GLYCOL_FACTOR = 0.008  # Glycol gives no more protection beyond about 95%.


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


def pure_water_ph(celsius: Floats, fugacity_bar: Floats) -> Floats:
    """Gives the pH of water that holds nothing but CO2, as de Waard (1995) takes it."""
    return np.asarray(3.82 + 0.00384 * celsius - 0.5 * np.log10(fugacity_bar))


def de_waard_1995(
    celsius: Floats, fugacity_bar: Floats, ph: Floats, velocity_m_s: Floats, diameter_m: Floats
) -> Floats:
    """Gives the rate on bare steel, which the reaction and the mass transfer limit in series."""
    log_reaction = 4.93 - 1119 / (celsius + ZERO_CELSIUS) + 0.58 * np.log10(fugacity_bar)
    reaction = 10 ** (log_reaction - 0.34 * (ph - pure_water_ph(celsius, fugacity_bar)))
    transfer = 2.45 * velocity_m_s**0.8 * diameter_m**-0.2 * fugacity_bar
    return np.asarray(reaction * transfer / (reaction + transfer))


def glycol_factor(glycol_percent: Floats) -> Floats:
    """Gives the share of the rate that is left. The percentage is by weight, of the liquid."""
    return np.asarray(np.maximum((1 - glycol_percent / 100) ** 1.6, LEAST_GLYCOL_FACTOR))


def inhibitor_factor(efficiency_percent: Floats, availability_percent: Floats) -> Floats:
    """Gives the share of the rate that is left. Steel corrodes bare while the dosing is off."""
    return np.asarray(1 - efficiency_percent * availability_percent / 1e4)
