"""Sydney's year: intervals for zones over twelve weeks."""

from collections.abc import Iterator

import geoload as gl
from benchmarks.forecast import without_extras
from benchmarks.measure import DATA, Figure
from benchmarks.real_sets import CASES


def sydney_figures() -> Iterator[Figure]:
    case, folder = CASES[1], DATA / "sydney"
    readings = gl.read_readings(folder / case.file, **case.options)
    zones = gl.run_zones(readings, folder / "locations.csv", folder / case.water).zones
    scores = gl.forecast_load(readings, zones, test_weeks=12).scores_by_level
    scores = scores[scores["model"] == "auto"].set_index("level")
    scores = scores.loc[["meter", "type", "zone", "area"]]
    yield Figure("`auto`, last 12 weeks", *(f"{mae:.3f}" for mae in scores["relative_mae"]))
    yield Figure("Its hours within p10 to p90", *(f"{share:.1%}" for share in scores["coverage"]))


def figures() -> Iterator[Figure]:
    with without_extras:
        yield from sydney_figures()
