import numpy as np
import pandas as pd
import pytest

import geoload as gl
from geoload.prepare.outliers import find_outliers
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


def restless(step="30min", days=56):
    """A synthetic home whose load wavers."""
    kw = home(days, step)
    return kw * np.random.default_rng(0).uniform(0.7, 1.3, len(kw))


def every(kw, days, minutes, hour=2):
    """Mark the intervals of `minutes` from `hour`, on one day in `days`."""
    minute = (kw.index.hour - hour) * 60 + kw.index.minute
    return (kw.index.day_of_year % days == 0) & (minute >= 0) & (minute < minutes)


def removed(kw):
    per_hour = pd.Timedelta("1h") // (kw.index[1] - kw.index[0])
    return find_outliers(kw.to_numpy(np.float32)[np.newaxis], per_hour)[0]


@pytest.mark.parametrize("base", [0, 1], ids=["alone", "at a home"])
@pytest.mark.parametrize(
    ("load_kw", "days", "minutes"),
    [(50, 2, 30), (100, 3, 30), (150, 14, 30), (61.37, 1, 60), (2000, 14, 180), (-90, 5, 30)],
    ids=["charger", "round charger", "seldom charger", "nightly pump", "machine", "export"],
)
def test_a_level_that_recurs_keeps_all_its_energy(load_kw, days, minutes, base):
    kw = base * restless()
    kw[every(kw, days, minutes)] += load_kw
    assert hourly(kw).sum() == pytest.approx(kw.sum() / 2, rel=1e-5)


def test_charges_of_uneven_power_and_length_are_kept():
    kw, rng = restless("5min"), np.random.default_rng(1)
    for start in rng.integers(len(kw), size=20):
        kw.iloc[start : start + rng.integers(3, 9)] += rng.uniform(80, 150)
    for step in ("5min", "15min", "30min", "1h"):
        assert not removed(kw.resample(step).mean()).any()


@pytest.mark.parametrize("code", [99_999, -99_999, 65_535, 9_999, 2**31 - 1, 123_456])
@pytest.mark.parametrize(("step", "per_hour"), [("5min", 12), ("30min", 2), ("1h", 1)])
def test_a_recurring_error_code_goes_in_any_unit_and_step(code, step, per_hour):
    for to_kw in (1e-3, 1e-3 * per_hour, 1e-2, 1, per_hour, 1000):
        for minutes in (60, 240):
            kw = restless(step, days=14)
            faults = every(kw, 2, minutes)
            kw[faults] = np.float32(code) * np.float32(to_kw)
            if abs(code * to_kw) > 50:
                assert (removed(kw) == faults).all(), (to_kw, minutes)


def test_an_error_code_goes_from_a_meter_that_is_otherwise_idle():
    kw = restless() * 0
    faults = every(kw, 1, 120)
    kw[faults] = 2 * 65.535
    assert (removed(kw) == faults).all()


@pytest.mark.parametrize(("spike", "minutes"), [(4000, 30), (17_000, 120), (8.6e6, 480)])
def test_impossible_values_go_although_they_recur(spike, minutes):
    kw = 15 * restless()
    faults = every(kw, 1, minutes)
    kw[faults] += spike
    assert (removed(kw) == faults).all()


def test_a_charger_stays_while_the_faults_of_its_meter_go():
    kw = restless()
    kw[every(kw, 3, 30)] += 150
    kw[codes := every(kw, 4, 30, hour=9)] = 2 * 65.535
    kw["2024-01-20 12:00"], kw["2024-01-30 12:00"] = 900, -150
    assert (removed(kw) == (codes | kw.isin([900, -150]))).all()


def test_one_burst_and_spikes_of_all_sizes_are_no_level():
    burst, scattered = restless(), restless()
    burst["2024-01-05 03:00":"2024-01-05 12:00":3] = 150
    scattered[every(scattered, 2, 30)] = np.geomspace(100, 1e5, 28)
    for kw in (burst, scattered):
        assert (removed(kw) == (kw >= 100)).all()


@pytest.mark.parametrize("code", [-99, 255])
def test_a_short_error_code_goes_although_it_recurs(code):
    kw = restless()
    kw[faults := every(kw, 7, 30)] = 2 * code
    assert (removed(kw) == faults).all()


def test_a_large_machine_that_runs_for_days_is_kept_though_it_runs_once():
    kw = restless()
    kw["2024-01-20":"2024-01-21"] += 400
    assert not removed(kw).any()
