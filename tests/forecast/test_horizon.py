import numpy as np
import pandas as pd
import pytest

import geoload as gl
from geoload.forecast import Horizon
from tests.forecast.towns import forecast, habit, homes, hours, in_zones, wide

TOMORROW = Horizon.parse("24h", "30min")


def half_hours(meters=6, days=28, noise=0.1, **clock):
    """The habit, noise, and in every other home a heater that starts at 22:30."""
    times = pd.date_range(hours(days, **clock)[0], periods=days * 48, freq="30min")
    heater = np.outer((times.hour == 22) & (times.minute == 30), np.arange(meters) % 2) * 3
    jitter = np.random.default_rng(0).normal(0, noise, heater.shape)
    kw = np.asarray(habit(times))[:, None] + heater + jitter
    return pd.DataFrame(kw, times, [f"m{at:03}" for at in range(meters)])


@pytest.mark.parametrize("typed", ["24h", "24", 24, "1d", "1 Day", "1440 min", pd.Timedelta("1D")])
def test_a_day_may_be_typed_in_many_ways(typed):
    assert Horizon.parse(typed, "30") == Horizon(pd.Timedelta(hours=24), pd.Timedelta(minutes=30))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"horizon": "soon"}, '--horizon is "soon". Give a number and its unit'),
        ({"horizon": "15 days"}, "--horizon is 15 days. Give from 1 hour to 14 days"),
        ({"horizon": "0"}, "Give from 1 hour"),
        ({"horizon": "90min"}, "no multiple of --step, 1 hour. Give 2h"),
        ({"step": "2h"}, "--step is 2 hours. Give an hour or whole minutes that divide it"),
        ({"step": "0"}, "--step is 0 hours"),
        ({"step": "15min"}, "finer than the readings: their step is 30 minutes"),
    ],
)
def test_an_impossible_horizon_or_step_is_refused_with_a_remedy(options, message):
    with pytest.raises(gl.InputError, match=message):
        gl.forecast_load(gl.Readings.from_frame(half_hours(days=8)), **options)


def test_a_shorter_horizon_is_the_start_of_the_week():
    kw = homes()
    week, day = (
        forecast(kw, model="median-days", horizon=Horizon.parse(h, "1h")) for h in (168, 5)
    )
    pd.testing.assert_frame_equal(wide(day, "kw_p90"), wide(week, "kw_p90")[:5])


def test_half_hours_keep_each_hours_energy_and_find_each_homes_heater():
    kw = half_hours(days=29)
    past, actual = kw[:-48], kw[-48:]
    by_hour = forecast(past, model="median-days")
    result = forecast(past, model="median-days", horizon=TOMORROW)
    np.testing.assert_allclose(wide(result).resample("h").mean(), wide(by_hour)[:24], 1e-5)
    np.testing.assert_allclose(wide(result), half_hours(days=29, noise=0)[-48:], atol=0.15)
    within = (wide(result, "kw_p10") <= actual) & (actual <= wide(result, "kw_p90"))
    assert 0.74 < within.mean(axis=None) < 0.88
    assert result.energy_kwh == pytest.approx(actual.sum(axis=None) / 2, rel=0.02)


def test_the_test_is_at_the_horizon_and_step_beside_the_same_day_last_week():
    kw = half_hours()
    result = forecast(kw, test_weeks=1, model="median-days", horizon=TOMORROW)
    then, before = kw.loc["2024-01-22"].to_numpy(), kw.loc["2024-01-15"].to_numpy()
    scores = result.scores.set_index("model")
    assert scores.loc["last-week", "mae"] == pytest.approx(np.abs(then - before).mean(), rel=1e-4)
    assert scores.loc["median-days", "hours"] == 6 * 24


def test_a_spike_that_cleaning_removed_shapes_no_half_hour():
    kw = half_hours()
    kw.loc["2024-01-22 10:30", "m000"] = 99_999
    options = {"model": "last-week", "test_weeks": 0, "horizon": "1d", "step": "30min"}
    result = gl.forecast_load(gl.Readings.from_frame(kw), **options)
    assert wide(result)["m000"].between_time("10:00", "10:30").between(0.7, 1.3).all()
    assert result.peaks_of("meter").loc["m000", "peak_p90"] < 4


@pytest.mark.parametrize("start", ["2024-02-23", "2024-09-20"])
def test_a_second_week_follows_the_wall_clock_across_daylight_saving(start):
    kw = half_hours(noise=0, start=start, tz="Europe/London")
    result = wide(forecast(kw, model="median-days", horizon=Horizon.parse("14d", "30min")))
    times = result.index
    assert times.equals(pd.date_range(kw.index[-1], periods=14 * 48 + 1, freq="30min")[1:])
    heater = 3 * ((times.hour == 22) & (times.minute == 30))
    np.testing.assert_allclose(result["m001"], habit(times) + heater, atol=0.1)


def test_every_kind_of_meter_gets_fourteen_days_and_a_peak():
    kw = half_hours(days=35)
    kw = kw.assign(
        new=kw["m000"][-20:], late=kw["m001"][-100:], idle=0.0, solar=kw["m002"] - 2, none=np.nan
    )
    meters = in_zones(kw.columns, [1] * len(kw.columns))
    result = forecast(kw, meters, 3, "mean-weeks", horizon=Horizon.parse("14d", "30min"))
    assert result.origins == (pd.Timestamp("2024-01-15"), pd.Timestamp("2024-01-22"))
    assert wide(result).shape == (14 * 48, 10)
    assert result.meters.eval("kw_p10 <= kw_p50 <= kw_p90 and kw == kw").all()
    assert set(result.meters.query("kw_p10 < 0")["meter_id"]) == {"solar"}
    assert result.peaks["kind"].value_counts().to_dict() == {"meter": 10, "zone": 1, "area": 1}
    assert result.peaks.eval("peak_p10 <= peak_p50 <= peak_p90").all()
    assert (result.peaks_of("meter").loc["idle"] == 0).all()


@pytest.mark.parametrize(("horizon", "short"), [("24h", False), ("3d", True)])
def test_weather_that_ends_within_the_horizon_is_named(horizon, short):
    times = hours(16)
    weather = pd.DataFrame({"temperature": np.arange(len(times)) % 37}, times)
    readings = gl.Readings.from_frame(homes(meters=2, days=14))
    notes = gl.forecast_load(readings, model="lightgbm", weather=weather, horizon=horizon).notes
    told = "ends at 2024-01-16 23:00, and covers 48 hours of the coming 72"
    assert [told in note for note in notes if note.code.startswith("weather_")] == [True] * short
