"""Declares one reading of a well's wall or bore."""

from typing import Annotated, Self

from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from corrocast.config.measures import Day, Depth, Diameter, Thickness, measure
from corrocast.config.strict import Strict


class Survey(Strict):
    date: Day
    """The day of the measurement."""
    depth: Depth | None = None
    """The depth, or the distance along a line. Readings within 5 m of each other are of one
    place."""
    wall: Thickness | None = None
    """The thinnest wall that was measured. Give this or `bore`."""
    bore: Diameter | None = None
    """The largest inside diameter that was measured."""
    mean_wall: Thickness | None = None
    """The mean wall around the reading of `wall`, which shows the general loss."""
    mean_bore: Diameter | None = None
    """The mean inside diameter around the reading of `bore`, which shows the general loss."""
    pit: Annotated[bool, Field(strict=True)] = False
    """Set it to `true` if the reading is of a pit."""
    # A log's worst reading lay this many mm beyond, which is within the tool's noise.
    scatter: SkipJsonSchema[Annotated[float, Field(ge=0)]] = 0
    origin: SkipJsonSchema[str] = ""  # This is the file that it came from, if any.

    @model_validator(mode="after")
    def _one_measurement(self) -> Self:
        if (self.wall is None) == (self.bore is None):
            raise ValueError("give either wall or bore")
        if self.mean_bore if self.wall else self.mean_wall:
            raise ValueError("mean_wall goes with wall, and mean_bore with bore")
        for least, most in ((self.wall, self.mean_wall), (self.mean_bore, self.bore)):
            if least and most and measure(least, "mm") > measure(most, "mm") + 1e-6:
                raise ValueError("the mean shows more loss than the worst reading")
        return self

    @property
    def metres(self) -> float:
        return measure(self.depth, "m") if self.depth else 0
