"""The pooled models, trees and network alike, on planted truths. None of this is real data."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from geoload.core.readings import Readings
from geoload.forecast.history import History
from geoload.forecast.interface import Prediction, predict_week
from geoload.forecast.models import baselines, lstm
from geoload.forecast.models.lightgbm import learner
from tests.forecast.towns import habit, homes, hours, in_zones, slow_swings


@pytest.fixture(params=[learner, lstm], ids=["lightgbm", "lstm"], scope="module")
def model(request):
    return request.param


def past(kw, meters=None, **known):
    return History(Readings.from_frame(kw), meters, device="cpu", **known)


def predict(model, history, weights=None):
    weights = model.fit(history, 0) if weights is None else weights
    week = predict_week(history, model.predictor(weights, history), history.readings.to_frame())
    ids = history.readings.meter_ids
    return Prediction(*(pd.DataFrame(part.T, history.next_week, ids) for part in week))


def error(week, actual):
    return (week.kw_p50 - actual).abs().mean(axis=None)


@pytest.fixture(scope="module")
def heated(model):
    """Homes that each answer the cold in their own measure, before a cold week."""
    kw = homes(meters=30, days=49, shape=200.0)
    daily = np.r_[np.random.default_rng(2).normal(8, 4, 42), np.full(7, 1.0)]
    weather = pd.DataFrame({"temperature": daily.repeat(24)}, kw.index)
    kw += np.outer(20 - weather["temperature"], np.linspace(0, 0.3, 30))
    history = past(kw.iloc[:-168], weather=weather)
    return history, model.fit(history, 0), kw.iloc[-168:]


def test_a_cold_week_is_foreseen_from_the_weather(model, heated):
    history, weights, actual = heated
    blind = predict(model, replace(history, weather=None), weights)
    week = predict(model, history, weights)
    assert error(week, actual) < 0.4 * error(blind, actual)
    assert week.kw.sum(axis=None) == pytest.approx(actual.sum(axis=None), rel=0.05)


def test_days_without_weather_get_no_correction_and_a_wider_range(model, heated):
    history, weights, _ = heated
    whole = predict(model, history, weights)
    part = predict(model, replace(history, weather=history.weather.iloc[:-96]), weights)
    pd.testing.assert_frame_equal(part.kw_p50[:72], whole.kw_p50[:72])
    # The cold adds 7 degrees times 0.15 kW to the average home.
    assert (whole.kw - part.kw)[72:].mean(axis=None) == pytest.approx(1.05, abs=0.3)
    wide, narrow = ((week.kw_p90 - week.kw_p10)[72:].mean(axis=None) for week in (part, whole))
    assert wide > 1.5 * narrow


def test_weights_serve_weather_in_other_units_and_variables(model, heated):
    history, weights, _ = heated
    other = (history.weather * 1.8 + 32).assign(pressure=1013.2, wind=np.nan)
    week = predict(model, replace(history, weather=other), weights)
    np.testing.assert_allclose(week.kw, predict(model, history, weights).kw, atol=0.02)


def test_a_public_holiday_is_forecast_as_a_day_off(model, heated):
    kw = homes(meters=20, days=28, shape=200.0, start="2024-04-08")
    week = predict(model, past(kw, country="GB"), heated[1])
    daily = week.kw_p50.mean(axis=1).resample("D").mean()
    assert daily["2024-05-06"] - daily["2024-05-07"] == pytest.approx(0.5, abs=0.1)


def test_neighbours_help_new_and_silent_meters_more_than_strangers_do(model):
    kw = homes(meters=480, days=42, shape=50.0)
    zones = np.arange(480) // 6
    # Each zone peaks at its own hour, and drifts in its own way.
    kw[:] = np.transpose([np.roll(kw[meter], zone) for meter, zone in zip(kw, zones, strict=True)])
    kw *= slow_swings(kw.index, 80)[:, zones]
    before, actual = kw.iloc[:-168].copy(), kw.iloc[-168:]
    before.iloc[-96:, ::6] = before.iloc[:-48, 1::6] = np.nan
    history = past(before, in_zones(kw.columns, zones))
    weights = model.fit(history, 0)
    zone, own, strangers = (
        predict(model, known, weights)
        for known in (history, history.alone, history.among_strangers(0))
    )
    for some in (actual.iloc[:, ::6], actual.iloc[:, 1::6]):
        assert error(zone, some) < 0.98 * min(error(own, some), error(strangers, some))
    renumbered = replace(history, meters=in_zones(kw.columns, 100 - zones))
    pd.testing.assert_frame_equal(predict(model, renumbered, weights).kw, zone.kw)


def test_skewed_homes_get_their_planted_mean_median_and_range(model):
    kw = homes(meters=40, days=42, shape=1.0)
    week, actual = predict(model, past(kw.iloc[:-168])), kw.iloc[-168:]
    planted = habit(actual.index).mean()
    assert week.kw.mean(axis=None) == pytest.approx(planted, rel=0.03)
    assert week.kw_p50.mean(axis=None) == pytest.approx(np.log(2) * planted, rel=0.1)
    assert 0.72 < ((week.kw_p10 <= actual) & (actual <= week.kw_p90)).mean(axis=None) < 0.88


def test_a_rise_in_a_short_history_is_not_learnt_as_a_law(model):
    kw = homes(meters=60, days=21, shape=50.0)
    kw.iloc[7 * 24 :] *= 1.2
    history, actual = past(kw.iloc[:-168]), kw.iloc[-168:]
    naive = predict(baselines.MEDIAN_DAYS, history)
    assert error(predict(model, history), actual) < error(naive, actual)


def test_constant_meters_stay_constant(model, heated):
    history, weights, _ = heated
    kw = pd.DataFrame({"off": 0.0, "pump": 2.0}, hours(42))
    flat = past(kw, in_zones(kw.columns, [1, 1]), weather=history.weather)
    for part in predict(model, flat, weights):
        np.testing.assert_allclose(part, np.tile([0, 2], (168, 1)), atol=1e-6)


def test_the_same_seed_gives_the_same_plain_arrays(model):
    history = past(homes(meters=4, days=10))
    first, second = model.fit(history, 3), model.fit(history, 3)
    for name, array in first.items():
        assert array.dtype.kind in "uf"
        np.testing.assert_array_equal(array, second[name])


def test_trees_load_no_scikit_learn_and_leave_lightgbm_whole_for_others():
    script = """
import sys
import geoload.forecast.models.lightgbm.learner
assert not {"sklearn", "torch"} & sys.modules.keys()
import lightgbm
lightgbm.LGBMRegressor(verbosity=-1).fit([[0], [1]], [0, 1])
"""
    subprocess.run([sys.executable, "-c", script], check=True)
