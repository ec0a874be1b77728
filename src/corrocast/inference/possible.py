"""Words the refusal of an impossible value, with the values that are allowed."""

from math import isfinite


def impossible(value: float, limits: tuple[float, float], unit: str | None) -> str:
    low, high = (f"{limit:.10g}" for limit in (float(f"{end:.6g}") for end in limits))
    after = f" {unit}" if unit else ""
    allowed = {
        (True, True): f"from {low} to {high}{after}",
        (True, False): f"{low}{after} or more",
        (False, True): f"{high}{after} or less",
    }.get((isfinite(limits[0]), isfinite(limits[1])))
    if allowed is None or limits[0] <= value <= limits[1]:
        allowed = "nearer to zero"
    return f"{value:g}{after} is impossible; it must be {allowed}"
