"""A coupon's corrosion rate from the mass that it lost, after ASTM G1."""

from math import pi

from corrocast.domain.units import Number

MM_Y_PER_CM_H = 8.76e4  # This is the standard's constant, which takes a year as 365 days.


def weight_loss_rate(grams: Number, cm2: Number, hours: Number, g_cm3: Number) -> Number:
    """Gives mm/y from the loss net of the cleaning blank. A gain in mass is negative."""
    return MM_Y_PER_CM_H * grams / (cm2 * hours * g_cm3)


def coupon_area(length: Number, width: Number, thickness: Number, hole: Number) -> Number:
    """Counts all six faces of a strip, less a round hole's two openings and plus its bore."""
    faces = 2 * (length * width + length * thickness + width * thickness)
    return faces - pi * hole * hole / 2 + pi * hole * thickness
