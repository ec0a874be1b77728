"""Simulates cooling-water chemistry and the corrosion that it causes. Nothing here is measured."""

import numpy as np
from scipy.signal import lfilter

from corrocast.domain.arrays import Floats, Mask


class SimulationClock:
    """Draws random processes over evenly spaced moments, which are counted in days."""

    def __init__(self, random: np.random.Generator, day: Floats) -> None:
        self.random, self.day, self.step = random, day, float(day[1] - day[0])

    def lag(self, signal: Floats | Mask, days: float) -> Floats:
        """Smooths a signal with a first-order lag of that many days."""
        signal = signal.astype(np.float64)
        keep = np.exp(-self.step / days)
        lagged = lfilter([1 - keep], [1, -keep], signal - signal[0])
        return np.asarray(lagged + signal[0])

    def wander(self, days: float) -> Floats:
        """Draws red noise of unit variance, with a memory of about that many days."""
        keep = np.exp(-self.step / days)
        shocks = self.random.normal(size=len(self.day)) * np.sqrt(1 - keep**2)
        shocks[0] = self.random.normal()
        return np.asarray(lfilter([1], [1, -keep], shocks))

    def episodes(self, every_days: float, hours: tuple[float, float]) -> Mask:
        during = np.zeros(len(self.day), bool)
        span = self.day[-1] - self.day[0]
        for start in self.random.integers(len(self.day), size=max(round(span / every_days), 1)):
            during[start : start + max(int(self.random.uniform(*hours) / 24 / self.step), 2)] = True
        return during


def simulate_water(clock: SimulationClock, intermittent: bool) -> dict[str, Floats]:
    """Gives the true value of each sensor, and of `rate` in mpy."""
    wander, lag = clock.wander, clock.lag
    summer = -np.cos(2 * np.pi * (clock.day - 20) / 365.25)
    afternoon = -np.cos(2 * np.pi * (clock.day - 0.15))

    acid_overfeed = lag(clock.episodes(45, (4, 20)), 0.12)
    shock_dose = lag(clock.episodes(18, (3, 8)), 0.08)
    blowdown_shut = lag(clock.episodes(120, (60, 110)), 1.2)
    ph = 8.1 + 0.17 * wander(5) + 0.03 * wander(0.1) - 1.5 * acid_overfeed
    chlorine = 0.5 * np.exp(0.35 * wander(2.5) + 0.1 * summer) + 5.5 * shock_dose
    orp = 620 + 170 * np.log(chlorine / 0.5) - 45 * (ph - 8.1) + 18 * wander(0.5)
    conductivity = 2700 * np.exp(0.13 * wander(9) + 0.08 * summer) + 3000 * blowdown_shut
    load = wander(3)
    flow: Floats = 42 + 2.2 * wander(6) + 0.4 * wander(0.05)
    flow -= 25 * lag(clock.episodes(300, (20, 60)), 0.05)  # A pump trips now and then.
    inlet = 23 + 5.5 * summer + 1.1 * afternoon + 1.3 * wander(4)
    outlet = inlet + (9 + 1.1 * load) * np.sqrt(42 / flow)
    inhibitor = wander(12)  # It is dosed, but never measured.

    log_rate = (
        np.log(2.1)
        + 0.75 * lag(np.logaddexp(0, 3 * (8.1 - ph)) / 3 - 0.23, 0.6)
        + 0.22 * lag(np.log(chlorine / 0.5), 1.5)
        + 0.55 * lag(np.log(conductivity / 2700), 3)
        + 0.021 * lag(outlet - 32, 0.3)
        + 0.3 * lag(np.maximum(1 - flow / 38, 0), 2)  # Deposits settle in slow water.
        + 0.25 * np.tanh(np.maximum(orp - 700, 0) / 200) * np.maximum(8.3 - ph, 0)
        - 0.08 * inhibitor
    )
    water = {"orp": orp, "chlorine": chlorine, "ph": ph, "conductivity": conductivity}
    if not intermittent:
        return water | {"flow": flow, "inlet": inlet, "outlet": outlet, "rate": np.exp(log_rate)}
    running = ~clock.episodes(11, (6, 30))
    return water | {
        "tower_flow": flow * running,
        "tank_flow": (0.4 * flow + 1.2 * wander(2)) * running,
        "inlet": inlet,
        "outlet": np.where(running, outlet, inlet),
        "running": running.astype(np.float64),
        "maintenance": np.zeros(len(running)),
        "rate": np.exp(log_rate + 0.25 * lag(~running, 1) + 0.15),
    }
