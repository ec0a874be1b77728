"""Burst by Barlow's formula, after API 5C3.

Pressure and strength share any one unit, and so do wall and diameter. The wall is the thinnest
there is: a measured minimum, or the nominal wall through `thinnest_new_wall`.
"""


def thinnest_new_wall(nominal: float, mill_tolerance: float = 0.125) -> float:
    return nominal * (1 - mill_tolerance)


def burst_pressure(strength: float, wall: float, od: float) -> float:
    return 2 * strength * wall / od


def required_wall(strength: float, pressure: float, od: float, design_factor: float) -> float:
    return pressure * design_factor * od / (2 * strength)
