"""How long the household features and grade analysis take, on synthetic load."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.measure import Figure, seconds
from geoload.core.readings import Readings
from geoload.jobs.households.grade import grade_analysis
from geoload.jobs.households.home_features import household_features
from geoload.prepare.cleaning import mend


def figures() -> Iterator[Figure]:
    """Time the features of 5,000 homes, and the ordering of a small and a large table."""
    rng = np.random.default_rng(0)
    times = pd.date_range("2024-01-01", periods=7 * 672, freq="15min")
    kw = rng.standard_exponential((len(times), 5000), dtype=np.float32)
    readings = Readings.from_frame(pd.DataFrame(kw, times))
    took = seconds(lambda: household_features(mend(readings)), repeats=1)
    what = "Features of 5,000 homes, seven weeks of 15 minutes"
    yield Figure(what, f"{took:.1f} s")
    for homes in (150, 100_000):
        table = pd.DataFrame(rng.random((homes, 91)))
        took = seconds(lambda table=table: grade_analysis(table).clusters("columns"), repeats=1)
        yield Figure(f"Grade analysis of {homes:,} homes", f"{took:.3f} s")
