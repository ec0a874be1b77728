"""Plants the faults that the cooling-water paper met in simulated readings."""

import numpy as np

from corrocast.demo.water import SimulationClock
from corrocast.domain.arrays import Floats, Mask, Texts

PROBE_LIFE_DAYS, PROBE_PAUSE_DAYS = 120, 20  # A failed probe is silent, and then reads wild.


class Faults:
    """Changes `values` in place, and names each changed reading's fault in `planted`."""

    def __init__(self, clock: SimulationClock, values: dict[str, Floats]) -> None:
        self.clock, self.values = clock, values
        self.planted: dict[str, Texts] = {
            key: np.full(len(clock.day), "", object) for key in values
        }

    def _plant(self, key: str, where: Mask | list[int], value: Floats | float, fault: str) -> None:
        self.values[key][where] = value
        self.planted[key][where] = fault

    def _random_rows(self, every_days: float) -> list[int]:
        days, count = self.clock.day[-1] - self.clock.day[0], len(self.clock.day)
        return list(self.clock.random.integers(1, count - 1, max(round(days / every_days), 1)))

    def saturate(self, key: str, at: float) -> None:
        self._plant(key, self.values[key] >= at, at, "saturated")

    def go_negative(self, key: str) -> None:
        self._plant(key, self._random_rows(150), -1.0, "negative")

    def go_impossible(self, key: str, value: float) -> None:
        self._plant(key, self._random_rows(200), value, "impossible")

    def spike(self, key: str, factor: float) -> None:
        places = self._random_rows(60)
        self._plant(key, places, np.round(self.values[key][places] * factor, 2), "spike")

    def stick(self, key: str) -> None:
        frozen = self.clock.episodes(250, (30, 90))
        last_live = np.maximum.accumulate(np.where(frozen, 0, np.arange(len(frozen))))
        self._plant(key, frozen, self.values[key][last_live][frozen], "stuck")

    def clean_probe(self, day: float) -> None:
        """Bare metal corrodes fast until its film grows back."""
        since = self.clock.day - day
        after = (since >= 0) & (since < 4)
        high = self.values["rate"][after] * (1 + 3 * np.exp(-since[after] / 1.0))
        self._plant("rate", after, np.round(high, 3), "cleaning")
        if "maintenance" in self.values:
            self.values["maintenance"][(since >= -0.125) & (since < 0)] = 1

    def fail_probe(self, day: float) -> None:
        dead = self.clock.day >= day
        wild = np.exp(4 + 1.5 * self.clock.wander(0.3)[dead])
        self._plant("rate", dead, wild.round(1), "failed probe")
        self._plant("rate", dead & (self.clock.day < day + PROBE_PAUSE_DAYS), np.nan, "")

    def lose_readings(self) -> None:
        outage = self.clock.episodes(110, (10, 70))
        for key in self.values:
            self._plant(key, outage | self.clock.episodes(400, (12, 100)), np.nan, "")
