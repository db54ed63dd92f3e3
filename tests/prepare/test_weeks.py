import numpy as np
import pandas as pd
import pytest

import geoload as gl
from tests.builders import home


def weeks_of(kw, **options):
    return gl.typical_weeks(gl.Readings.from_frame(kw.to_frame("a")), **options).loc["a"]


def test_weeks_are_the_means_by_month_weekday_and_hour():
    kw = home(days=60, step="1h")
    kw += np.random.default_rng(0).uniform(0, 1, len(kw))
    by_hand = kw.groupby([kw.index.month, kw.index.day_of_week, kw.index.hour]).mean()
    np.testing.assert_allclose(weeks_of(kw, scale=False).to_numpy().ravel(), by_hand, rtol=1e-6)


def test_the_evening_peak_stays_at_its_hour_across_both_clock_changes():
    weeks = weeks_of(home(days=366, timezone="Europe/Zurich"), scale="range")
    evening = np.isin(np.arange(168) % 24, [19, 20, 21])
    np.testing.assert_allclose(weeks, np.tile(evening, (12, 1)), atol=1e-6)


def test_a_week_is_divided_by_its_mean_whatever_the_size():
    kw = home(step="1h")
    np.testing.assert_allclose(weeks_of(1000 * kw).iloc[0], kw[:168] / kw.mean(), rtol=1e-5)


def test_a_solar_home_that_exports_what_it_imports_keeps_its_shape():
    kw = home(step="1h")
    week = weeks_of(kw - kw.mean()).iloc[0]
    # Three hours a day balance the other 21, so each side has half of the day's 24 units.
    assert (week.min(), week.max()) == pytest.approx((-12 / 21, 12 / 3), rel=1e-4)


def test_export_is_scaled_to_the_same_range():
    weeks = weeks_of(home() - 1, scale="range")
    assert (weeks.min(axis=None), weeks.max(axis=None)) == (0, 1)


def test_a_week_that_straddles_two_months_is_one_typical_week():
    assert list(weeks_of(home(days=8, start="2024-01-28")).index) == [pd.Period("2024-02")]


def test_an_empty_month_and_a_vacant_month_have_no_row():
    kw = home(days=91)
    kw["2024-01"], kw["2024-02"] = np.nan, 0.0
    assert list(weeks_of(kw).index) == [pd.Period("2024-03")]
