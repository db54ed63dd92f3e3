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
    assert "chronos" in auto.candidates_for(city(100_000), 4, None, 6000).fallback


def test_auto_goes_on_when_chronos_cannot_be_downloaded(chronos_faults):
    chronos_faults.append(InputError("No network."))
    candidates = auto.candidates_for(city(10), 4, None, 30)
    assert "chronos" not in candidates.fallback
    assert candidates.notes == ("auto left out chronos. No network.",)


def test_only_a_sample_is_scored_but_every_meter_is_forecast():
    result = forecast(homes(days=21), test_weeks=1, model="median-days", test_meters=5)
    assert set(result.scores["hours"]) == {5 * 168}
    assert len(result.meters) == 12 * 168


@pytest.mark.parametrize(("factor", "calls"), [(2.0, 1), (1.0, 4)])
def test_a_slow_model_is_tried_only_while_it_may_earn_a_share(factor, calls, monkeypatch):
    """The stand-in says `factor` times the planted habit. Three weeks are tested."""
    asked = []

    def predictor(weights, history):
        asked.append(history.readings.end)
        week = factor * habit(history.next_week).reshape(7, 24)
        return lambda block: Prediction(*np.broadcast_to(week, (4, block.shape[1], 7, 24)))

    monkeypatch.setattr(chronos, "fit", lambda history, seed: {})
    monkeypatch.setattr(chronos, "predictor", predictor)
    entrants = auto.Candidates(("median-days", "chronos"), 200, ())
    monkeypatch.setattr("geoload.forecast.backtest.candidates_for", lambda *_: entrants)
    result = forecast(homes(days=35), test_weeks=2, model="auto")
    dropped = [note for note in result.notes if note.code == "model_dropped"]
    assert len(asked) == calls
    assert ("chronos" in result.blend.shares) == (not dropped) == (factor == 1)
    assert all("stopped trying chronos after 1 past week" in note for note in dropped)


def test_a_hopeless_slow_model_costs_only_a_pilot_and_the_scores_keep_every_meter(monkeypatch):
    asked = []

    def predict(block):
        asked.extend(block.columns)
        return Prediction(*np.full((4, block.shape[1], 7, 24), 99.0))

    monkeypatch.setattr(auto, "PILOT_METERS", 5)
    monkeypatch.setattr(chronos, "fit", lambda history, seed: {})
    monkeypatch.setattr(chronos, "predictor", lambda weights, history: predict)
    entrants = auto.Candidates(("median-days", "chronos"), 200, ())
    monkeypatch.setattr("geoload.forecast.backtest.candidates_for", lambda *_: entrants)
    result = forecast(homes(days=28), test_weeks=1, model="auto")
    assert len(asked) == 5
    assert set(result.scores["hours"]) == {12 * 168}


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
