"""Finds a version that a person asks for by number, and gives the data that it was trained on."""

from typing import TYPE_CHECKING

from corrocast.config.site import Site
from corrocast.domain.errors import ConfigurationError, CorrocastError
from corrocast.domain.history import RATE
from corrocast.storage.layout import Layout
from corrocast.storage.versions import (
    DamagedModel,
    Version,
    champions,
    damage,
    load_card,
    untrained,
    versions,
)

if TYPE_CHECKING:
    import pandas as pd

Number = int | str | None


def stored_version(site: Site, layout: Layout, problem: str, number: Number) -> Version:
    """Without a number it gives the version that serves."""
    if (champion := champions(layout).get(problem)) is None:
        site.problem(problem)
        raise untrained(problem)
    stored = {each.version: each for each in versions(layout, problem)}
    asked = champion.version if number is None else str(number).strip()
    if asked not in stored:
        removed = asked in map(str, range(1, max(map(int, stored))))
        why = ", as `policy.keep_versions` has removed it" if removed else ""
        raise ConfigurationError(
            f"{problem} has no version {asked[:20]!r}{why}; choose from {', '.join(stored)}"
        )
    if fault := damage(stored[asked].folder):
        raise DamagedModel(
            f"version {asked} of {problem} is damaged: {fault}. `corrocast repair` restores it "
            "from its spare copy"
        )
    return stored[asked]


def training_frame(layout: Layout, version: Version, hourly: bool = False) -> "pd.DataFrame":
    """Gives a row for each specimen, day or hour, in the units that the version was trained in."""
    import pandas as pd

    from corrocast.training.job import DATE, SPECIMEN_GROUP, SPECIMEN_ID, hourly_label
    from corrocast.training.kept_data import FITTED, kept_table

    spec = load_card(version.folder).spec
    if hourly and spec.kind == "rate":
        raise ConfigurationError(f"{spec.subject} is a study, whose rows have no hours")
    if (table := kept_table(layout, version.folder)) is None:
        raise CorrocastError(
            f"version {version.version} of {spec.name} was stored by an earlier release, which "
            "kept no copy of its data, and today's data may differ from it. Versions that are "
            "trained from now on keep theirs"
        )
    units, frame = spec.input_units | {RATE: spec.unit}, table.to_pandas(date_as_object=False)
    if spec.kind == "rate":
        frame = frame.filter([SPECIMEN_ID, SPECIMEN_GROUP, *units])
    elif hourly:
        hours = pd.MultiIndex.from_product([frame[DATE], range(24)], names=[DATE, "hour"])
        means = {key: frame[hourly_label(key)].explode().to_numpy(float) for key in units}
        frame = pd.DataFrame(means | {FITTED: frame[FITTED].to_numpy().repeat(24)}, hours)
    else:
        frame = frame.set_index(DATE)[[*units, FITTED]]
    frame.attrs = {
        "problem": spec.name,
        "version": version.version,
        "units": units,
        "simulated": spec.simulated,
    }
    result: pd.DataFrame = frame
    return result
