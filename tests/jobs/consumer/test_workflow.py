from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from geoload import InputError, Readings
from geoload.jobs.consumer import regressors
from geoload.jobs.consumer.cases import make_cases, with_future
from geoload.jobs.consumer.half_hours import half_hours
from geoload.jobs.consumer.workflow import run_consumer
from tests.builders import home


def noisy(days=28, step="30min"):
    """A home whose readings end at 17:00, two hours before its peak."""
    kw = home(days, step, start="2024-01-01 17:00")
    return kw * np.random.default_rng(0).uniform(0.8, 1.2, len(kw))


def readings(kw):
    return Readings.from_frame(kw.to_frame("a"))


def gappy():
    kw = noisy()
    kw.iloc[[300, 1198, 1199]], kw.iloc[1100], kw.iloc[1150] = np.nan, 9e6, 0
    return kw


def changed_from_1200():
    kw = gappy()
    kw.iloc[1200:] *= 100
    return kw


@pytest.fixture(scope="module")
def study():
    return run_consumer(readings(gappy()), trials=1, peak_hours="19-22")


def test_the_forecast_finds_the_coming_peak(study):
    assert study.forecast["timestamp"].tolist() == list(
        pd.date_range("2024-01-29 17:00", "2024-01-29 22:30", freq="30min")
    )
    assert study.forecast["kw"].tolist() == pytest.approx([0.3] * 4 + [2] * 6 + [0.3] * 2, rel=0.3)


def test_kw_adds_up_to_the_energy_and_kw_p50_is_the_usual_load():
    # 3 kW more in a random fifth of the half-hours: the median is 0.3 kW, and the mean 0.9.
    times = noisy(42).index
    kw = pd.Series(0.3 + 3 * (np.random.default_rng(0).random(len(times)) < 0.2), times)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(regressors, "QUICK", {"svr": replace(regressors.QUICK["svr"], most_rows=200)})
        study = run_consumer(readings(kw), trials=1, min_correlation=0, country="GB")
    assert study.forecast["kw"].mean() == pytest.approx(0.9, abs=0.21)  # Three deviations.
    assert study.forecast["kw_p50"].mean() == pytest.approx(0.3, abs=0.05)
    score, true = (
        study.scores.query("chosen and horizon == 0.5").iloc[0],
        kw.reindex(study.tested.index),
    )
    assert score["mae"] == pytest.approx((study.tested_p50[0.5] - true).abs().mean())
    assert score["mse"] == pytest.approx(((study.tested[0.5] - true) ** 2).mean())
    assert abs(score["bias"]) < 0.1
    assert "GB-SCT" in study.load.notes[-1]


def test_only_measured_load_is_scored(study, tmp_path):
    study.save(tmp_path / "out")
    scores = pd.read_csv(tmp_path / "out/scores.csv").set_index(["model", "selection", "horizon"])
    kw = gappy().mask(gappy() > 100)
    misses = kw.diff().loc[study.tested.index[0] :].dropna()
    naive = scores.loc["persistence", False, 0.5]
    assert naive["mae"] == pytest.approx(misses.abs().mean())
    assert (naive["points"], naive["mape_left_out"]) == (len(misses), 1)
    assert len(scores) == 9 * 12
    assert (scores.xs(6.0, level="horizon").query("model != 'persistence'")["mae_gain"] > 50).all()


def test_the_future_changes_no_feature():
    def features(kw):
        load = half_hours(readings(kw), None)
        marks = pd.DataFrame(index=with_future(load.measured.index))
        return make_cases(load.measured, load.filled, marks).features.loc[: kw.index[1200]]

    pd.testing.assert_frame_equal(features(gappy()), features(changed_from_1200()))


def test_the_future_changes_no_choice_and_no_forecast(study):
    kw = gappy()
    kw.iloc[1200:] *= 5  # New gaps or spikes would move the split, which counts usable half-hours.
    other = run_consumer(readings(kw), trials=1, peak_hours="19-22")
    choices = ["chosen", "validation_mae", "hyperparameters"]
    pd.testing.assert_frame_equal(study.features, other.features)
    pd.testing.assert_frame_equal(study.scores[choices], other.scores[choices])
    pd.testing.assert_frame_equal(study.tested[: kw.index[1200]], other.tested[: kw.index[1200]])
    assert not study.tested.equals(other.tested)


def test_a_last_day_padded_with_zeros_is_not_forecast_from():
    kw = noisy()
    kw.iloc[-48:] = 0
    assert half_hours(readings(kw), "a").measured.index[-1] == kw.index[-49]


def test_quarter_hours_are_averaged():
    kw = noisy(step="15min")
    expected = kw.to_numpy().reshape(-1, 2).mean(axis=1)
    assert half_hours(readings(kw), "a").filled == pytest.approx(expected)


@pytest.mark.parametrize(
    ("kw", "options", "message"),
    [
        (pd.DataFrame({"a": noisy(), "b": noisy()}), {}, "Name one with --meter"),
        (noisy(), {"meter": "b"}, "not in the readings"),
        (noisy(step="1h"), {}, "every 60 minutes"),
        (noisy(step="1h").resample("30min").ffill(), {}, "read hourly"),
        (noisy(10), {}, "too short: 10 days"),
        (noisy() * np.nan, {}, "too short: 0 days"),
        (noisy() * 0, {}, "nothing to learn"),
        (noisy().mask(np.isin(np.arange(1344), range(1200, 1340))), {}, "too long to fill"),
        (noisy(), {"peak_hours": "evening"}, '--peak-hours is "evening"'),
    ],
)
def test_bad_input_gets_a_clear_error(kw, options, message):
    with pytest.raises(InputError, match=message):
        run_consumer(Readings.from_frame(pd.DataFrame(kw)), **options)
