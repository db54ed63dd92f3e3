import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch

from geoload import InputError
from geoload.core import blocks
from geoload.core.readings import Readings
from geoload.forecast import History, auto
from geoload.forecast.interface import Prediction
from geoload.forecast.models import catalogue, chronos, lstm
from geoload.forecast.models.lightgbm import learner
from tests.forecast.towns import forecast, habit, homes, in_zones, slow_swings, wide


def test_autos_score_is_that_of_a_forecast_that_knew_nothing_of_the_week(monkeypatch):
    monkeypatch.setattr("geoload.forecast.auto.FORGIVENESS", 1)
    kw = homes(meters=6, days=28, shape=50.0)
    kw *= slow_swings(kw.index, 6)
    scores = forecast(kw, test_weeks=1, model="auto").scores.set_index("model")
    blind = forecast(kw.iloc[:-168], test_weeks=1, model="auto")
    by_hand = (wide(blind, "kw_p50") - kw.iloc[-168:]).abs().mean(axis=None)
    assert scores.loc["auto", "mae"] == pytest.approx(by_hand, rel=1e-5)
    assert len(blind.blend.shares) > 1
    assert sum(blind.blend.shares.values()) == pytest.approx(1)


def test_with_too_little_history_auto_takes_its_models_alike_and_says_so():
    result = forecast(homes(days=14), test_weeks=3, model="auto")
    assert result.blend.shares == dict.fromkeys(["lstm", "lightgbm", "regression"], 1 / 3)
    assert "auto took the mean of lstm, lightgbm and regression." in " ".join(result.notes)


@pytest.fixture
def chronos_faults(monkeypatch):
    faults = []
    monkeypatch.setattr(catalogue, "has_chronos", lambda: True)
    monkeypatch.setattr(
        auto, "_fault", lambda name, _: next(iter(faults), None) if name == "chronos" else None
    )
    return faults


def city(meters):
    times = pd.date_range("2024", periods=2, freq="h")
    return History(Readings.from_frame(pd.DataFrame(np.zeros((2, meters)), times)))


def test_auto_leaves_out_a_model_that_would_take_hours_unless_allowed(chronos_faults):
    candidates = auto.candidates_for(city(100_000), 4, None, 30)
    assert candidates.models == ("median-days", "lstm", "lightgbm", "regression")
    assert "--model-minutes" in candidates.notes[0]
    assert "chronos" in auto.candidates_for(city(100_000), 4, None, 6000).models


def test_auto_goes_on_when_chronos_cannot_be_downloaded(chronos_faults):
    chronos_faults.append(InputError("No network."))
    candidates = auto.candidates_for(city(10), 4, None, 30)
    assert "chronos" not in candidates.models
    assert candidates.notes == ("auto left out chronos. No network.",)


def test_only_a_sample_is_scored_but_every_meter_is_forecast():
    result = forecast(homes(days=21), test_weeks=1, model="median-days", test_meters=5)
    assert set(result.scores["hours"]) == {5 * 168}
    assert len(result.meters) == 12 * 168


@pytest.mark.parametrize(
    ("factors", "meters_asked", "verdict"),
    [
        ([2, 1, 1], [5], "stopped trying chronos after 1 past week"),
        ([1, 1, 1], [5, 12, 12, 12], None),
        ([1, 9, 1], [5, 12], "stopped trying chronos after 2 past weeks"),
        ([1, 1, 9], [5, 12, 12], "left out chronos after 3 past weeks"),
    ],
)
def test_a_slow_model_gets_a_pilot_and_every_meter_only_while_it_is_the_best(
    factors, meters_asked, verdict, monkeypatch
):
    """In each of three weeks, the stand-in says a factor times the planted habit."""
    asked, factors = [], iter(factors)

    def predictor(weights, history):
        week = next(factors, 1) * habit(history.next_week).reshape(7, 24)

        def predict(block):
            asked.append(block.shape[1])
            return Prediction(*np.broadcast_to(week, (4, block.shape[1], 7, 24)))

        return predict

    monkeypatch.setattr("geoload.forecast.backtest.PILOT_METERS", 5)
    monkeypatch.setattr(auto, "PILOT_METERS", 5)
    monkeypatch.setattr(chronos, "fit", lambda history, seed: {})
    monkeypatch.setattr(chronos, "predictor", predictor)
    entrants = auto.Candidates(("median-days", "chronos"), 200, ())
    monkeypatch.setattr("geoload.forecast.backtest.candidates_for", lambda *_: entrants)
    result = forecast(homes(days=35), test_weeks=3, model="auto")
    told = [note for note in result.notes if note.code == "model_dropped"]
    assert asked == meters_asked
    assert [verdict in note for note in told] == [True] * bool(verdict)
    assert ("chronos" in result.blend.shares) == (verdict is None)
    assert set(result.scores["hours"]) == {3 * 12 * 168}


@pytest.mark.parametrize(("meters", "has_share"), [(40, True), (41, False)])
def test_a_slow_model_that_comes_a_close_second_joins_only_for_a_few_meters(meters, has_share):
    standings, errors = auto.Standings.among(meters, 0), pd.DataFrame(np.ones((40, 7)))
    standings.weeks.append({"lightgbm": errors, "chronos": 1.01 * errors})
    assert ("chronos" in standings.shares()) == has_share == (not standings.hopeless())


def test_the_number_of_cores_changes_no_forecast_and_no_score(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_METERS", 5)
    monkeypatch.setattr(lstm, "STEPS", 5)
    monkeypatch.setattr(learner, "ROWS", 2000)
    kw, cores, results = homes(days=28), pa.cpu_count(), []
    threads = torch.get_num_threads()
    try:
        for count in (1, 3):
            pa.set_cpu_count(count)
            results.append(forecast(kw, in_zones(kw.columns, np.arange(12) % 2), 1, "auto"))
    finally:
        pa.set_cpu_count(cores)
    for table in ("meters", "zones", "peaks", "scores_in_detail", "company"):
        pd.testing.assert_frame_equal(*(getattr(one, table) for one in results), check_exact=True)
    assert torch.get_num_threads() == threads
