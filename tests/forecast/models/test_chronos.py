import hashlib
import sys

import numpy as np
import pandas as pd
import pytest

from geoload.core.errors import InputError
from geoload.core.readings import Readings
from geoload.core.stations import Stations
from geoload.forecast.history import History
from geoload.forecast.models import chronos
from geoload.forecast.models.catalogue import has_chronos
from tests.conftest import skip_or_fail

TIMES = pd.date_range("2024-01-01", periods=35 * 24, freq="h")
PAST = 28 * 24
WAVE = 2 + np.sin(np.arange(len(TIMES)) / 24 * 2 * np.pi)


def history(meters, **known):
    return History(Readings.from_frame(pd.DataFrame(meters, TIMES)[:PAST]), device="cpu", **known)


def forecast(meters, **known):
    past = history(meters, **known)
    week = chronos.predictor(chronos.fit(past, 0), past)(past.readings.to_frame())
    return np.stack(week).reshape(4, -1, 168)


@pytest.fixture
def installed():
    if not has_chronos():
        skip_or_fail("the pretrained extra is not installed")


@pytest.fixture
def model():
    try:
        chronos.fit(history({"a": WAVE}), 0)
    except InputError as error:
        skip_or_fail(str(error))


def test_awkward_meters_get_their_planted_week_whatever_stands_beside_them(model):
    gappy = WAVE.copy()
    gappy[PAST - 30 : PAST] = np.nan
    week = forecast({"a": WAVE, "b": gappy, "c": WAVE - 2, "d": 0.0, "e": 1.5}, country="GB")
    for row, planted in enumerate([WAVE, WAVE, WAVE - 2]):
        assert np.abs(week[:, row] - planted[PAST:]).mean() < 0.1
    np.testing.assert_allclose(week[:, 3], 0)
    np.testing.assert_allclose(week[:, 4], 1.5, rtol=1e-6)
    assert (np.diff(week[1:], axis=0) >= 0).all()
    np.testing.assert_allclose(forecast({"b": gappy}, country="GB")[:, 0], week[:, 1], atol=1e-4)


def test_expected_values_of_a_skewed_load_add_up_where_medians_do_not(model):
    kw = np.random.default_rng(0).exponential(size=(len(TIMES), 3))
    expected, low, median, high = forecast(dict(zip("abc", kw.T, strict=True))).mean(axis=(1, 2))
    assert expected == pytest.approx(1, abs=0.07)
    np.testing.assert_allclose([low, median, high], -np.log([0.9, 0.5, 0.1]), atol=0.1)


def test_load_follows_the_coming_temperature_and_does_without_it(model):
    temperature = np.random.default_rng(0).normal(10, 4, 35).repeat(24)
    meters, weather = {"a": WAVE + 0.2 * temperature}, pd.DataFrame({"t": temperature}, TIMES)
    blind, told, partly, untold = (
        np.abs(forecast(meters, weather=known)[2, 0] - meters["a"][PAST:]).mean()
        for known in (None, weather, weather[: PAST + 96], weather[:PAST])
    )
    assert told < blind / 2
    assert partly < blind
    assert untold == blind


def test_the_effect_of_a_meter_s_own_station_is_learnt_from_months_before(model):
    times = pd.date_range("2024-01-01", periods=91 * 24, freq="h")
    degrees = pd.Series(np.random.default_rng(0).normal(10, 4, 91).repeat(24), times)
    # The last four weeks show nothing of what the weather does.
    degrees.iloc[-35 * 24 : -168] = 10
    kw = np.resize(WAVE, len(times)) + 0.2 * degrees
    stations = Stations(pd.DataFrame({"own": degrees, "far": degrees.to_numpy()[::-1]}))
    area = stations.temperature.mean(axis=1).to_frame("t")
    readings = Readings.from_frame(kw[:-168].to_frame("a"))
    past = History(readings, weather=area, stations=stations, device="cpu")
    week = chronos.predictor({}, past)(readings.to_frame()).kw_p50.ravel()
    assert np.abs(week - kw[-168:]).mean() < np.abs(0.2 * (degrees[-168:] - 10)).mean() / 3


def test_a_wrong_or_damaged_folder_is_explained(installed, tmp_path):
    with pytest.raises(InputError, match="no folder"):
        chronos.fit(history({"a": WAVE}, pretrained=str(tmp_path)), 0)
    (tmp_path / "config.json").write_text("{")
    with pytest.raises(InputError, match="damaged"):
        chronos.fit(history({"a": WAVE}, pretrained=str(tmp_path)), 0)


def test_a_failed_download_is_explained(installed, monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    chronos.load_pipeline.cache_clear()
    with pytest.raises(InputError, match="could not be downloaded"):
        chronos.fit(history({"a": WAVE}), 0)


def test_a_missing_extra_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, "chronos", None)
    chronos.load_pipeline.cache_clear()
    with pytest.raises(InputError, match=r"\[pretrained\]"):
        chronos.fit(history({"a": WAVE}), 0)


def test_without_a_connection_the_same_model_serves_and_no_other(installed, monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(chronos, "SHA256", {"config.json": hashlib.sha256(b"same").hexdigest()})
    store = tmp_path / "models--amazon--chronos-2"
    for folder in ("refs", f"snapshots/{'a' * 40}"):
        (store / folder).mkdir(parents=True)
    (store / "refs/main").write_text("a" * 40)
    (config := store / f"snapshots/{'a' * 40}/config.json").write_text("same")
    assert chronos._download(History.pretrained) == str(config.parent)
    config.write_text("another")
    with pytest.raises(InputError, match="could not be downloaded"):
        chronos._download(History.pretrained)
    config.parent.rename(store / "snapshots" / chronos.REVISION)
    assert chronos._download(History.pretrained).endswith(chronos.REVISION)
