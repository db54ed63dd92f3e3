import numpy as np
import pandas as pd
import pytest
import torch

from geoload.core.errors import InputError
from geoload.core.readings import Readings
from geoload.forecast.history import History
from geoload.forecast.models import paper_lstm
from geoload.forecast.models.baselines import MEDIAN_DAYS
from geoload.forecast.repeatable import repeatable, torch_device

DAY = 2 + np.sin(np.arange(24) / 24 * 2 * np.pi)


def homes(days, **sizes):
    times = pd.date_range("2024-01-01", periods=days * 24, freq="h")
    return pd.DataFrame({name: size * np.tile(DAY, days) for name, size in sizes.items()}, times)


def predict(learner, weights, table):
    history = History(Readings.from_frame(table), device="cpu")
    return learner.predictor(weights, history)(history.readings.to_frame())


@pytest.fixture(scope="module")
def weights():
    return paper_lstm.fit(History(Readings.from_frame(homes(35, a=1, b=10, idle=0))), 0)


def test_saved_networks_find_their_meters_in_newer_readings(weights, tmp_path):
    np.savez(tmp_path / "weights.npz", **weights)
    loaded = dict(np.load(tmp_path / "weights.npz", allow_pickle=False))
    table = homes(42, b=10, new=3)
    week = predict(paper_lstm, loaded, table)
    np.testing.assert_allclose(week.kw[0], np.tile(10 * DAY, (7, 1)), rtol=0.15)
    assert (week.kw_p10 <= week.kw_p90).all()
    table.iloc[-48:, 0] = 30
    assert not np.allclose(predict(paper_lstm, loaded, table).kw[0], week.kw[0])


@pytest.mark.parametrize("meter", ["new", "idle"])
def test_a_meter_without_a_network_gets_the_median_of_like_days(weights, meter):
    table = homes(42, **{meter: 3})
    week = predict(paper_lstm, weights, table)
    np.testing.assert_array_equal(week, predict(MEDIAN_DAYS, weights, table))
    np.testing.assert_allclose(week.kw[0, 0], 3 * DAY, rtol=1e-5)


def test_three_days_train_no_network_and_still_give_a_forecast():
    table = homes(3, a=1)
    weights = paper_lstm.fit(History(Readings.from_frame(table)), 0)
    np.testing.assert_allclose(predict(paper_lstm, weights, table).kw[0, 0], DAY, rtol=1e-5)


def test_auto_takes_a_gpu_and_an_absent_one_is_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert torch_device("auto").type == "cuda"
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match="--device"):
        torch_device("cuda")


def test_seeded_work_repeats_and_leaves_the_callers_state_alone():
    before, draws = torch.get_rng_state(), []
    for _ in range(2):
        with repeatable(3, torch_device("cpu")):
            draws.append(torch.rand(3))
    assert torch.equal(*draws)
    assert torch.equal(torch.get_rng_state(), before)
