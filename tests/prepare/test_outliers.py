import numpy as np
import pandas as pd
import pytest

import geoload as gl
from tests.builders import home


def cleaned(**meters):
    return gl.clean(gl.Readings.from_frame(pd.DataFrame(meters)))


def hourly(kw):
    return cleaned(a=kw).readings.to_frame()["a"]


@pytest.mark.parametrize("spike", [400.0, 4.3e9, -5000.0, np.inf])
def test_a_spike_is_treated_as_a_gap(spike):
    kw = home()
    kw["2024-01-05 03:15"] = spike
    result = cleaned(a=kw)
    assert result.readings.to_frame().loc["2024-01-05 03:00", "a"] == pytest.approx(0.3)
    assert result.repairs.loc["a", "outliers"] == 1


def test_spikes_on_every_day_and_for_hours_are_still_spikes():
    kw = home()
    kw[kw.index.hour.isin([3, 4])] = 4.3e6
    assert hourly(kw).max() == 2.0


@pytest.mark.parametrize(
    ("load_kw", "until"),
    [(22.0, "02:15"), (11.0, "06:00"), (-9.0, "06:00"), (120.0, "05:00")],
    ids=["brief car charge", "long car charge", "export", "machine"],
)
def test_rare_real_loads_are_kept(load_kw, until):
    kw = home() / 10
    kw["2024-01-05 02:00" : f"2024-01-05 {until}"] = load_kw
    assert cleaned(a=kw).repairs.loc["a", "outliers"] == 0


def test_a_plant_that_mostly_stands_still_keeps_its_load():
    kw = home(days=28) * 0
    kw["2024-01-10":"2024-01-11"] = 5000.0
    assert hourly(kw).max() == 5000.0
