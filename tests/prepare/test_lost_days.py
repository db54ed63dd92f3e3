import pickle
from unittest import mock

import numpy as np
import pandas as pd
import pytest

import geoload as gl
from geoload.core import blocks
from geoload.prepare import cleaning, lost_days, panel, repair

TIMES = pd.date_range("2024-10-01", periods=42 * 48, freq="30min", tz="Europe/London")
DAY = "2024-10-27"
"""It has 25 hours."""
NOISE_KW = 0.02


@pytest.fixture(scope="module")
def kw():
    """Two towns of eight meters, each with a weather of its own that no week repeats."""
    rng = np.random.default_rng(0)
    weather = pd.DataFrame(rng.normal(size=(len(TIMES), 2)), TIMES).ewm(halflife=12).mean() * 3
    day = 5 + np.sin(TIMES.hour.to_numpy() / 24 * 2 * np.pi)
    meters = {
        f"{town}{n}": (1 + n / 8) * (day + weather[at]) + rng.normal(0, NOISE_KW, len(TIMES))
        for at, town in enumerate("ab")
        for n in range(8)
    }
    return pd.DataFrame(meters)


def repaired(kw):
    return repair(gl.Readings.from_frame(kw))


def without(kw, meters, day=DAY):
    cut = kw.copy()
    cut.loc[day, meters] = np.nan
    return cut


def error_kw(kw, result, meter, day=DAY):
    found, real = result.readings.to_frame().loc[day, meter], kw.loc[day, meter].resample("h")
    return np.abs(found - real.mean()).mean(skipna=False)


@pytest.mark.parametrize("lost", [["a0"], ["a0", "a1", "a2", "a3", "a4", "a5", "b0"]])
def test_a_lost_day_follows_the_meters_of_its_own_town_that_were_read(kw, lost):
    result = repaired(without(kw, lost))
    assert error_kw(kw, result, "a0") < 2 * NOISE_KW
    assert result.repairs.loc["a0", ["from_other_meters", "missing"]].tolist() == [50, 0]
    assert result.measured.to_frame().loc[DAY, "a0"].isna().all()


def test_every_meter_may_lose_a_day_however_blocks_are_cut(kw, monkeypatch):
    monkeypatch.setattr(panel, "PANEL_METERS", 10)
    days = {meter: f"2024-10-{2 + at:02}" for at, meter in enumerate(kw)}
    cut = pd.concat([without(kw, meter, day)[meter] for meter, day in days.items()], axis=1)
    whole = repaired(cut)
    copied_kw = kw.diff(7 * 48).abs().mean()
    assert all(error_kw(kw, whole, meter, days[meter]) < copied_kw[meter] / 4 for meter in kw)
    monkeypatch.setattr(blocks, "BLOCK_VALUES", 3 * len(TIMES))
    assert repaired(cut).readings.to_frame().equals(whole.readings.to_frame())


def test_a_day_that_all_meters_lose_is_copied_from_the_week_before(kw):
    result = repaired(without(kw, kw.columns, "2024-10-15"))
    hourly = result.readings.to_frame()
    np.testing.assert_array_equal(hourly.loc["2024-10-15"], hourly.loc["2024-10-08"])
    assert (result.repairs["from_last_week"] == 48).all()


def test_a_shop_that_follows_no_one_stays_shut_on_its_closing_day(kw):
    is_open = (TIMES.day_of_week != 0) & (TIMES.hour >= 9) & (TIMES.hour < 18)
    kw = kw.assign(shop=1 + 10.0 * is_open)
    result = repaired(without(kw, "shop", "2024-10-21"))
    assert error_kw(kw, result, "shop", "2024-10-21") < 0.3


def test_a_home_that_stands_empty_gets_no_load_from_the_others(kw):
    kw = kw.assign(a0=kw["a0"].where(TIMES < "2024-10-18", 0.1))
    assert error_kw(kw, repaired(without(kw, "a0")), "a0") < 1e-6


def test_a_backtest_s_fill_knows_nothing_after_its_origin(kw):
    cut, origin = without(kw, "a0"), pd.Timestamp("2024-10-29", tz=TIMES.tz)
    one, other = (
        repair(gl.Readings.from_frame(table).between(end=origin)).readings.to_frame()
        for table in (cut, cut.mask(pd.Series(origin <= TIMES, TIMES), 9.0, axis=0))
    )
    assert one.equals(other)
    assert one.notna().all(axis=None)


def test_three_lost_days_stay_empty(kw):
    result = repaired(without(kw, "a0", slice("2024-10-10", "2024-10-12")))
    assert result.repairs.loc["a0", "missing"] == 3 * 48


def test_a_worker_fills_a_day_without_reading_other_blocks(kw):
    readings = gl.Readings.from_frame(cut := without(kw, "a0"))
    onsets = np.zeros((2, len(TIMES)), bool)
    sent = pickle.loads(pickle.dumps(cleaning._panel(readings, onsets)))
    hourly, *_ = cleaning._repair_block(cut[["a0"]], onsets, sent, {})
    np.testing.assert_array_equal(hourly["a0"], repair(readings).readings.to_frame()["a0"])


@pytest.mark.parametrize(("change", "fitted"), [("none", 1), ("new meter", 1), ("old load", 2)])
def test_with_a_new_week_only_gaps_that_it_may_move_are_estimated_again(
    kw, monkeypatch, change, fitted
):
    times = pd.date_range("2024-01-01", periods=18 * 7 * 48, freq="30min")
    kw = pd.DataFrame(np.tile(kw, (3, 1)), times, kw.columns)
    kw = without(without(kw, "a0", "2024-01-10"), "a0", "2024-04-10")
    earlier = repaired(kw[: -7 * 48]).estimates
    if change == "new meter":
        kw["c"] = kw["a1"][-7 * 48 :]
    elif change == "old load":
        kw.loc["2024-01-10", "a1"] *= 2
    wanted, estimate = repaired(kw), mock.Mock(wraps=lost_days._estimate)
    monkeypatch.setattr(lost_days, "_estimate", estimate)
    got = repair(wanted.raw, earlier=earlier)
    assert estimate.call_count == fitted
    assert got.readings.to_frame().equals(wanted.readings.to_frame())
