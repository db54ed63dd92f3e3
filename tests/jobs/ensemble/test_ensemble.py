import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

from geoload.cluster.validity import dunn
from geoload.core.errors import InputError
from geoload.core.readings import Readings
from geoload.jobs.ensemble import tree_models
from geoload.jobs.ensemble.clusters import size_spread, sweep
from geoload.jobs.ensemble.homes import community_of
from geoload.jobs.ensemble.significance import diebold_mariano, group_tests
from geoload.jobs.ensemble.workflow import run_ensemble
from tests.builders import home


def street(days=22, homes=8):
    kw = pd.DataFrame({str(n): home(days, "1h", peak_hour=(19, 2)[n % 2]) for n in range(homes)})
    return kw * np.random.default_rng(0).uniform(0.8, 1.2, kw.shape)


def weather(kw):
    temperature = np.random.default_rng(1).normal(10, 3, len(kw))
    return pd.DataFrame({"time": kw.index, "temp": temperature, "twin": 2 * temperature})


def run(kw, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tree_models, "find_spec", lambda _: None)
        return run_ensemble(Readings.from_frame(kw), trials=1, splits=2, max_k=2, **options)


def cleaned(kw, paper=False):
    return community_of(Readings.from_frame(kw), paper, [])


def inputs():
    kw = street()
    kw.iloc[399] = np.nan
    kw.iloc[450:460, :4] = np.nan
    floors = pd.DataFrame({"meter_id": list("0123456"), "Floor": [1, 1, 1, 2, 2, 2, 2]})
    return kw, {"weather": weather(kw), "homes": floors}


@pytest.fixture(scope="module")
def study():
    kw, options = inputs()
    return run(kw, runs=2, **options)


def test_planted_habits_are_found_and_shortlisted():
    swept = sweep(street(), 2, True, 0)
    assert swept.table.loc[0, ["resolution", "stable", "shortlisted"]].tolist() == ["hour", 1, 1]
    assert swept.labels[0].tolist() in ([0, 1] * 4, [1, 0] * 4)


def test_the_day_after_the_readings_is_forecast(study):
    assert study.forecast["timestamp"].iloc[0] == pd.Timestamp("2024-01-23")
    truth = 4 * (home(1, "1h") + home(1, "1h", peak_hour=2)).to_numpy()
    assert np.abs(study.forecast["kw"] - truth).mean() < 0.5
    assert study.weather["kept"].tolist() == [True, False]
    assert study.pairings["model"].nunique() == 4 + 2
    assert "tukey" in set(study.pairing_tests["test"])


def test_kw_adds_up_to_the_energy_of_a_load_with_rare_peaks():
    kw = street()
    # Three random hours of each day hold a fifth of the energy, which a median would miss.
    peaks = np.random.default_rng(0).permuted(np.tile(np.arange(24) < 3, (22, 1)), axis=1)
    kw = kw.add(peaks.ravel(), axis=0)
    day = run(kw).backtest.query("horizon == 24")
    assert day["ensemble_kw"].sum() == pytest.approx(day["actual_kw"].sum(), rel=0.08)


def test_filled_hours_are_not_scored(study):
    assert set(study.scores.query("horizon == 1")["points"]) == {528 - 369 - 11}


def test_the_result_names_hindsight_and_what_is_missing(study, tmp_path):
    findings = " ".join([*study.save(tmp_path / "out"), *study.more_findings])
    for words in ("hindsight", "24 hours of the forecast", "without catboost and xgboost"):
        assert words in findings
    assert len(pd.read_csv(tmp_path / "out" / "forecast.csv")) == 24


def test_the_future_changes_no_choice_and_no_earlier_forecast(study):
    kw, options = inputs()
    kw.iloc[400:, :3] *= 3
    changed = run(kw, **options)
    for name in ("clusterings", "tuning", "importance", "weather"):
        pd.testing.assert_frame_equal(getattr(changed, name), getattr(study, name))
    for horizon, unchanged in ((1, 32), (24, 48)):  # The second day starts at hour 393.
        a, b = (
            s.backtest[s.backtest["horizon"] == horizon]["ensemble_kw"].to_numpy()
            for s in (study, changed)
        )
        np.testing.assert_array_equal(a[:unchanged], b[:unchanged])
        assert (a[unchanged:] != b[unchanged:]).any()


@pytest.mark.parametrize("model", tree_models.BOOSTERS)
def test_boosters_learn_stop_early_and_write_nothing(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 2))
    quick = tree_models.QUICK[model][:1]
    tuned = tree_models.tune(model, quick, (x, 5 * np.sign(x[:, 0]) + rng.normal(size=200)), 2, 0)
    assert tuned.mae < 1.5
    assert tuned.parameters["n_estimators"] < 400
    assert tree_models.tune(model, quick, (x, np.zeros(200)), 2, 0).mae == 0
    assert not list(tmp_path.iterdir())


def test_short_gaps_are_interpolated_and_long_ones_follow_the_others():
    kw = pd.DataFrame({"a": 1.0, "b": 3.0, "c": 8.0}, street().index)
    kw.iloc[10, 2] = kw.iloc[20:25, 2] = np.nan
    kw["d"] = 2.0
    for paper, long_gap in ((True, 2), (False, 8)):
        filled = cleaned(kw, paper)[0].kw["c"]
        assert filled.iloc[[10, 22]].tolist() == pytest.approx([8, long_gap])


def test_later_readings_do_not_decide_what_was_a_spike():
    kw = street()
    kw.iloc[400, 0] = 50
    again = kw.copy()
    again.iloc[[430, 460, 490], 0] = [49, 51, 52]
    once, charger = cleaned(kw)[0], cleaned(again)[0]
    pd.testing.assert_frame_equal(once.kw[:430], charger.kw[:430])
    assert once.reviewed.iloc[400, 0] < 3
    assert (charger.reviewed.iloc[400, 0], charger.kw.iloc[490, 0]) == (50, 52)


@pytest.mark.parametrize("paper", [False, True])
@pytest.mark.parametrize("swap", [200, 600])
def test_a_swapped_meter_counts_once_and_a_home_that_left_not_at_all(swap, paper):
    kw = street(40)
    truth = kw.drop(columns="7").sum(axis=1)
    kw["new"] = kw["0"].iloc[swap + 30 :]
    kw.iloc[swap:, 0] = kw.iloc[400:, 7] = np.nan
    community, excluded = cleaned(kw, paper)
    assert community.reviewed.sum(axis=1).mean() == pytest.approx(truth.mean(), rel=0.01)
    assert sorted(excluded["meter_id"]) == ["7", "new"]


def test_a_blackout_and_a_padded_last_day_are_no_load():
    kw = street(24)
    truth = kw.sum(axis=1)
    kw.iloc[480:504] = kw.iloc[-24:] = 0
    community = cleaned(kw)[0]
    assert community.reviewed.index[-1] == kw.index[-25]
    assert not community.measured[480:504].any()
    for load in (community.kw, community.reviewed):
        assert load[480:504].sum(axis=None) == pytest.approx(truth[480:504].sum(), rel=0.05)


def test_row_one_of_table_two():
    sizes = np.array([140, 1, 139, 140, 122, 120, 1, 120, 120, 1])
    assert size_spread(sizes) == pytest.approx((59.065, 0.689), abs=5e-4)


def test_dunn_by_hand():
    points = np.array([0, 2, 5, 6, 20])
    assert dunn(abs(points[:, None] - points), np.array([0, 0, 1, 1, 2])) == 3 / 2


@pytest.mark.parametrize("horizon", [1, 24])
@pytest.mark.parametrize("days", [6, 15, 60])
def test_equal_forecasts_raise_one_false_alarm_in_twenty_and_a_poor_one_is_found(days, horizon):
    noise = np.random.default_rng(0).normal(size=(3, 600, 24 * days + 100))
    shared, *own = signal.lfilter([1], [1, -0.95], noise)[..., 100:]
    hourly = np.abs(shared + own)
    first, second = np.lib.stride_tricks.sliding_window_view(hourly, horizon, axis=2).mean(axis=3)

    def alarms(worse):
        pairs = zip(first, worse * second, strict=True)
        return np.mean([diebold_mariano(a, b, horizon)[1] < 0.05 for a, b in pairs])

    assert 0.025 < alarms(1) < 0.08
    assert alarms(2) > {6: 0.15, 15: 0.7, 60: 0.95}[days]


def test_a_small_steady_lead_shows_among_days_that_differ_widely():
    daily = pd.DataFrame({"a": [10.0, 50, 90, 130], "b": [11.0, 52, 93, 136]})
    tests = group_tests(daily, post_hoc=True).set_index("test")
    # The gaps are 1, 2, 3 and 6, with a variance of 14 / 3. Of two models, all three tests agree.
    t = 3 / (14 / 3 / 4) ** 0.5
    assert tests["statistic"].tolist() == pytest.approx([t**2, -t, -3])
    assert tests["p"].tolist() == pytest.approx([2 * stats.t.sf(t, 3)] * 3)


@pytest.mark.parametrize(
    ("kw", "options", "words"),
    [
        (street(homes=1), {}, "geoload consumer"),
        (street(days=10), {}, "21 days or more"),
        (street() * 0, {}, "zero or blank"),
        (street(), {"weather": weather(street())[-100:]}, "under half"),
        (street(), {"homes": pd.DataFrame({"meter_id": ["x"], "floor": [1]})}, "none of"),
    ],
)
def test_bad_input_is_explained(kw, options, words):
    with pytest.raises(InputError, match=words):
        run(kw, **options)
