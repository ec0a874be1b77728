"""Knows the grades of casing and line pipe, and the margins to which each is designed."""

import re

from corrocast.config.strict import suggest

# These grades are named for their yield strength in ksi. Not all are: L245 is named in MPa.
_API_5CT = "H40 J55 K55 M65 L80 N80 C90 C95 R95 T95 C110 P110 Q125"
_API_5L = "X42 X46 X52 X56 X60 X65 X70 X80"
CASING = {grade: float(grade[1:]) for grade in _API_5CT.split()}
LINE_PIPE = {"B": 35.5, "A106B": 35.0} | {grade: float(grade[1:]) for grade in _API_5L.split()}
GRADES = CASING | LINE_PIPE
_TYPED = re.compile(r"([LN]80|C90|T95)(?:TYPE)?[12Q]")  # A grade's types have the same strength.
CASING_FACTOR = 1.1  # This is the usual design factor for the burst of casing and tubing.
LINE_PIPE_SHARE = 0.72  # Line pipe is designed to this share of yield, after ASME B31.4 and B31.8.
LARGEST_SHARE = 0.8  # A factor between this and 1 is no usual share of yield, so it is a slip.
STRONG_KSI = 79.5  # A steel of no grade is taken for line pipe unless it is as strong as L80.


def factor_or_share(factor: float) -> float:
    if LARGEST_SHARE < factor < 1:
        raise ValueError(
            f"write a factor of 1 or more, or a share of yield up to {LARGEST_SHARE}, such as 0.72"
        )
    return factor


def known_grade(name: str) -> str:
    grade = name.upper().replace("-", "").replace(" ", "")
    if typed := _TYPED.fullmatch(grade):
        return typed[1]
    if grade not in GRADES:
        raise ValueError(
            f"unknown grade {name!r}; {suggest(grade, GRADES)} "
            "(an alloy goes in material; for any other steel give yield_strength)"
        )
    return grade
