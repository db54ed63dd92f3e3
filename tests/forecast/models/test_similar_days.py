"""The median of similar days, on homes whose state is planted."""

import numpy as np
import pytest

from geoload.core.readings import Readings
from geoload.forecast import History
from geoload.forecast.corrected import corrected
from geoload.forecast.recent_weeks import Windows
from geoload.forecast.regression.fits import regress
from geoload.forecast.similar_days import similar_days
from tests.forecast.towns import homes


def coming(kw):
    history = History(Readings.from_frame(kw))
    meters = Windows.at_origin(history, history.by_day(kw, 28))
    return meters.median_days + similar_days(meters)


def test_a_home_that_is_away_again_gets_the_load_of_its_last_absence():
    kw = homes(4)
    kw.iloc[8 * 24 : 13 * 24] = kw.iloc[-2 * 24 :] = 0.2
    assert coming(kw)[:, 0].mean() == pytest.approx(0.2, abs=0.15)


def test_a_home_that_is_back_forgets_its_absence():
    kw = homes(4)
    at_home = kw.iloc[:120].median(axis=None)
    kw.iloc[7 * 24 : -3 * 24] = 0.2
    assert np.median(coming(kw)[:, :5]) == pytest.approx(at_home, rel=0.15)


def test_constant_new_and_stale_meters_get_finite_values():
    kw = homes(3).assign(m000=2.0)
    kw.iloc[:-24, 1] = kw.iloc[-10 * 24 :, 2] = np.nan
    week = coming(kw)
    assert np.isfinite(week).all()
    assert (week[0] == 2).all()


def test_a_forecaster_saved_without_similar_days_gets_the_21_signals_that_it_learnt():
    kw, seen = homes(3), []

    def correct(features):
        seen.append(features.signals.shape[2])
        return np.zeros((4, *features.usual_kw.shape))

    history = History(Readings.from_frame(kw))
    week = corrected(history, {"lean": np.array(1.0)}, correct)(kw)
    assert seen == [21]
    np.testing.assert_allclose(week[2], regress(history, kw).coming_kw, atol=1e-4)
