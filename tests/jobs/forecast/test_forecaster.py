import json
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import geoload as gl
from geoload.forecast import issued
from tests.builders import town

TABLE = town(days=28)[0]
EARLIER = TABLE[TABLE["timestamp"] < "2024-01-22"]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "forecaster.npz"
    forecaster = clone(gl.Forecaster(test_weeks=1, country="GB")).fit(EARLIER)
    forecaster.save(path)
    return path, forecaster.forecast_


def test_a_saved_forecaster_repeats_its_forecast(saved):
    path, first = saved
    assert len(first.blend.shares) > 1
    again = gl.Forecaster.load(path).predict(EARLIER)
    pd.testing.assert_frame_equal(again.meters, first.meters, check_exact=True)
    assert again.scores.empty


def test_it_is_scored_only_on_weeks_after_its_training(saved, tmp_path):
    study = gl.run_forecast(TABLE, forecaster=saved[0])
    assert study.forecast.origins == (pd.Timestamp("2024-01-22"),)
    assert study.forecast.scores.set_index("model").loc["saved", "relative_mae"] < 0.9
    assert study.forecast.area["timestamp"][0] == pd.Timestamp("2024-01-29")
    study.save(tmp_path / "out")
    again = gl.Forecaster.load(tmp_path / "out").predict(EARLIER)
    pd.testing.assert_frame_equal(again.meters, saved[1].meters, check_exact=True)


@pytest.mark.parametrize("where", [0.0, 0.3, 0.6, 0.9])
@pytest.mark.parametrize("cut", [True, False])
def test_a_damaged_file_is_refused(saved, tmp_path, where, cut):
    whole = saved[0].read_bytes()
    at = int(where * len(whole))
    rest = b"" if cut else np.random.default_rng(0).bytes(400) + whole[at + 400 :]
    (tmp_path / "broken.npz").write_bytes(whole[:at] + rest)
    with pytest.raises(gl.InputError, match="damaged"):
        gl.Forecaster.load(tmp_path / "broken.npz")


def test_a_newer_file_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "new.npz", "w") as archive:
        archive.writestr("geoload.json", json.dumps({"format_version": 2}))
    with pytest.raises(gl.InputError, match="newer geoload"):
        gl.Forecaster.load(tmp_path / "new.npz")


def test_a_forecaster_trained_without_weather_ignores_it(saved):
    times = pd.date_range("2024-01-01", "2024-01-30", freq="h")
    weather = pd.DataFrame({"temperature": np.arange(len(times)) % 37}, times)
    again = gl.Forecaster.load(saved[0]).predict(EARLIER, weather=weather)
    pd.testing.assert_frame_equal(again.meters, saved[1].meters)


def test_every_parameter_survives_saving(saved, tmp_path):
    given = {"model": "last-week", "test_weeks": 1, "country": "AU-NSW", "seed": 7}
    gl.Forecaster(**given).fit(EARLIER).save(tmp_path / "forecaster.npz")
    assert gl.Forecaster.load(tmp_path).get_params() == given
    assert gl.Forecaster.load(saved[0]).model == "auto"


def test_a_file_without_parameters_names_the_model_that_it_holds(tmp_path):
    facts = {"shares": {"last-week": 1.0}, "seed": 3, "until": "2024-01-22T00:00:00"}
    facts |= {"country": "GB", "had_weather": False}
    with zipfile.ZipFile(tmp_path / "forecaster.npz", "w") as archive:
        header = {"format_version": 1, "kind": "forecaster", "facts": facts}
        archive.writestr("geoload.json", json.dumps(header))
    found = gl.Forecaster.load(tmp_path).get_params()
    assert found == {"model": "last-week", "test_weeks": 3, "country": "GB", "seed": 3}


def up_to(day):
    return TABLE[TABLE["timestamp"] < day]


def test_each_day_scores_what_was_said_the_day_before_and_runs_no_backtest(tmp_path, monkeypatch):
    gl.run_forecast(EARLIER, model="median-days", horizon="2d", test_weeks=0).save(tmp_path / "22")
    monkeypatch.setattr("geoload.jobs.forecast.past.repair", None)
    gl.run_forecast(up_to("2024-01-23"), forecaster=tmp_path / "22").save(tmp_path / "23")
    today = gl.run_forecast(up_to("2024-01-24"), forecaster=tmp_path / "23").forecast
    assert today.origins == (pd.Timestamp("2024-01-23"),)
    assert len(today.area) == 48
    said = pd.read_parquet(tmp_path / "23/forecast.parquet").merge(up_to("2024-01-24"))
    scores = today.scores.set_index("model").loc["saved"]
    assert scores["mae"] == pytest.approx((said["kw_p50"] - said["kW"]).abs().mean(), rel=1e-4)
    assert scores["hours"] == len(said) == 80 * 24
    assert "untested" not in [note.code for note in today.notes]


def test_a_file_keeps_a_bounded_sample_of_its_forecast(monkeypatch):
    monkeypatch.setattr(issued, "MOST_VALUES", 10 * 168)
    forecaster = gl.Forecaster("median-days", 0).fit(EARLIER)
    assert set(forecaster.predict(up_to("2024-01-23")).scores["hours"]) == {10 * 24}


def test_a_file_without_its_forecast_is_scored_after_one_day_too():
    forecaster = gl.Forecaster("median-days", 0).fit(EARLIER)
    kept = forecaster.predict(up_to("2024-01-23")).scores
    forecaster.trained_ = replace(forecaster.trained_, issued=None)
    pd.testing.assert_frame_equal(forecaster.predict(up_to("2024-01-23")).scores, kept)


def test_readings_that_begin_too_late_to_score_the_last_forecast_say_so():
    forecaster = gl.Forecaster("median-days", 0).fit(EARLIER)
    notes = forecaster.predict(TABLE[TABLE["timestamp"] >= "2024-01-20"]).notes
    assert "from 2024-01-22 00:00, was not scored. Give the readings from a week" in notes[1]
