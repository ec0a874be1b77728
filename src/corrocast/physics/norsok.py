"""CO2 corrosion of carbon steel after NORSOK M-506, Rev. 2. The units are °C, bar and mm/y."""

from math import inf

import numpy as np
from numpy.polynomial.polynomial import polyval

from corrocast.domain.arrays import Floats
from corrocast.physics.co2 import ZERO_CELSIUS

REFERENCE_SHEAR_PA = 19.0
ROUGHNESS_M = 50e-6  # This is usual for steel pipe.
PSI_PER_BAR = 14.5038
BICARBONATE_MG_PER_MOL = 61_020
PH_STEPS = 12  # Each step at least halves the error, and below pH 7 two would do.

# A piece of the pH factor holds below its first number. It is a polynomial, lowest power first, or
# the factor and exponent of an exponential.
_Piece = tuple[float, str, tuple[float, ...]]
_COOL: _Piece = (4.6, "poly", (2.0676, -0.2309))
_MILD = [_COOL, (inf, "poly", (5.1885, -1.2353, 0.0708))]
_TABLE: dict[int, tuple[float, list[_Piece]]] = {
    5: (0.42, [_COOL, (inf, "poly", (4.342, -1.051, 0.0708))]),
    15: (1.59, [_COOL, (inf, "poly", (4.986, -1.191, 0.0708))]),
    20: (4.762, _MILD),
    40: (8.927, _MILD),
    60: (
        10.695,
        [(4.6, "poly", (1.836, -0.1818)), (inf, "poly", (15.444, -6.1291, 0.8204, -0.0371))],
    ),
    80: (9.949, [(4.6, "poly", (2.6727, -0.3636)), (inf, "exp", (331.68, -1.2618))]),
    90: (
        6.250,
        [
            (4.57, "poly", (3.1355, -0.4673)),
            (5.62, "exp", (21254, -2.1811)),
            (inf, "poly", (0.4014, -0.0538)),
        ],
    ),
    120: (
        7.770,
        [
            (4.3, "poly", (1.5375, -0.125)),
            (5, "poly", (5.9757, -1.157)),
            (inf, "poly", (0.546125, -0.071225)),
        ],
    ),
    150: (
        5.203,
        [(3.8, "poly", (1,)), (5, "poly", (17.634, -7.0945, 0.715)), (inf, "poly", (0.037,))],
    ),
}


def _tabulated(celsius: int, fugacity_bar: Floats, ph: Floats, shear_pa: Floats) -> Floats:
    constant, pieces = _TABLE[celsius]
    factor = np.array(np.nan)
    for end, form, terms in reversed(pieces):
        piece = polyval(ph, terms) if form == "poly" else terms[0] * np.exp(terms[1] * ph)
        factor = np.where(ph < end, piece, factor)
    flow = (shear_pa / REFERENCE_SHEAR_PA) ** (0.146 + 0.0324 * np.log10(fugacity_bar))
    bare = constant * fugacity_bar ** (0.62 if celsius >= 20 else 0.36) * factor
    return np.asarray(bare * flow if celsius > 5 else bare)


def norsok_m506(celsius: Floats, fugacity_bar: Floats, ph: Floats, shear_pa: Floats) -> Floats:
    """The rate is interpolated between the tabulated temperatures, and is NaN beyond them."""
    rate = np.zeros(np.broadcast(celsius, fugacity_bar, ph, shear_pa).shape)
    for tabulated, peak in zip(_TABLE, np.eye(len(_TABLE)), strict=True):
        if (weight := np.interp(celsius, list(_TABLE), peak, np.nan, np.nan)).any():
            rate = rate + weight * _tabulated(tabulated, fugacity_bar, ph, shear_pa)
    return rate


def wall_shear(
    velocity_m_s: Floats,
    diameter_m: Floats,
    density_kg_m3: Floats,
    viscosity_pa_s: Floats,
    roughness_m: Floats | float = ROUGHNESS_M,
) -> Floats:
    """Gives the shear stress in a straight pipe, in Pa."""
    with np.errstate(divide="ignore", invalid="ignore"):
        viscous = np.divide(1e6 * viscosity_pa_s, density_kg_m3 * velocity_m_s * diameter_m)
        friction = 0.001375 * (1 + (20_000 * roughness_m / diameter_m + viscous) ** 0.33)
        return np.where(velocity_m_s == 0, 0, density_kg_m3 * friction * velocity_m_s**2 / 2)


def in_situ_ph(
    celsius: Floats,
    fugacity_bar: Floats,
    total_bar: Floats,
    bicarbonate_mg_l: Floats | float = 0,
    ionic_mol_l: Floats | float = 0,
) -> Floats:
    """Gives the pH of water under CO2 that is not saturated with iron carbonate."""
    kelvin, psi, ionic = celsius + ZERO_CELSIUS, total_bar * PSI_PER_BAR, ionic_mol_l
    cool = 4.8 + 3934.4 / kelvin - 941290.2 / kelvin**2
    hot = 1713.53 * np.cbrt(1 - kelvin / 647) / kelvin + 3.875 + 3680.09 / kelvin
    henry = 55.5084 * np.exp(-np.where(celsius <= 80, cool, hot - 1198506.1 / kelvin**2))
    dissolved = henry * 10 ** -(1.234e-5 * psi + 0.107 * ionic) * fugacity_bar
    of_heat = (1, kelvin, 1 / kelvin, np.log10(kelvin), 1 / kelvin**2, psi)
    of_salt = (ionic**0.5, ionic, ionic**1.5, ionic * (celsius * 1.8 + 32))

    def constant(*terms: float) -> Floats:
        pairs = zip(terms, (*of_heat, *of_salt), strict=True)
        return np.asarray(10.0 ** -sum(np.multiply(term, of) for term, of in pairs))

    first = dissolved * constant(
        *(356.3094, 0.06091964, -21834.37, -126.8339, 1684915, -2.564e-5),
        *(-0.491, 0.379, -0.06506, -1.458e-3),
    )
    second = constant(
        *(107.8871, 0.03252849, -5151.79, -38.92561, 563713.9, -2.118e-5),
        *(-1.255, 0.867, -0.174, -1.588e-3),
    )
    water = 10 ** -(29.3868 - 0.0737549 * kelvin + 7.47881e-5 * kelvin**2)
    added, acid = bicarbonate_mg_l / BICARBONATE_MG_PER_MOL, np.array(np.inf)
    for _ in range(PH_STEPS):  # The charge balance is a quadratic, but for its carbonate.
        anions = first + water + 2 * first * second / acid
        acid = 2 * anions / (added + np.sqrt(added**2 + 4 * anions))
    return np.asarray(-np.log10(acid))
