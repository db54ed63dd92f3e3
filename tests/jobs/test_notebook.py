"""Results as a notebook holds them: printed, plotted, passed on, and opened again."""

import json
from pathlib import Path

import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from pandas.testing import assert_frame_equal

import geoload as gl
from geoload.core.excluded import exclude_each
from geoload.core.findings import Finding
from geoload.jobs.base_result import Contents, Result
from geoload.jobs.options import Settings
from geoload.jobs.readings_report import reasons_table
from geoload.sample import sample_street

RELEASED = Path(__file__).parents[1] / "released" / "result"
ODD_IDS = {"00": "<b>&", "01": "=1+1", "02": "NA"}


@pytest.fixture(scope="module")
def street():
    """Three weeks that end as clocks are about to go forward, with ids that files mistake."""
    readings, meters = sample_street()
    times = pd.date_range("2024-03-04", periods=504, freq="h", tz="Europe/London")
    kw = readings.to_frame().set_axis(times).rename(columns=ODD_IDS)
    return gl.Readings.from_frame(kw), meters.rename(ODD_IDS)


@pytest.fixture(scope="module")
def study(street):
    return gl.run(*street, k=2, method="euclidean", model="last-week", test_weeks=1)


@pytest.fixture(scope="module")
def saved(study, tmp_path_factory):
    study.save(folder := tmp_path_factory.mktemp("result"), format="parquet")
    return gl.open_result(folder)


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def test_a_saved_result_gives_back_what_the_live_one_has(street, study, saved):
    assert set(saved.table("repairs")["meter_id"]) == set(street[1].index)
    assert (saved.settings["k"], saved.summary["counts"]["zoned"]) == (2, 40)
    assert {one: one.code for one in saved.findings} == {one: one.code for one in study.findings}
    assert saved.zones.names == study.zones.names
    assert saved.zones.meters["zone"].to_dict() == study.zones.meters["zone"].to_dict()
    assert saved.zones.structure_p == study.zones.structure_p
    assert "meters" in saved.layers.keys() - saved.tables.keys()
    for name in ("area", "zones", "meters", "scores"):
        tables = (getattr(result.forecast, name) for result in (saved, study))
        assert_frame_equal(*tables, check_dtype=False, check_categorical=False)
    hours = saved.forecast.area["timestamp"]
    assert (str(hours.dt.tz), hours.iloc[-1].hour) == ("Europe/London", 0)
    assert set(saved.forecast.meter_ids) == set(street[1].index)
    with pytest.raises(gl.InputError, match=r'no table "score".*"scores"'):
        saved.table("score")


def test_stamps_across_a_clock_change_come_back_in_their_zone(tmp_path):
    times = pd.date_range("2024-03-30", periods=3, freq="D", tz="Europe/London")

    class Stamps(Result):
        def contents(self):
            return Contents("Stamps", [], files={"days.csv": times.to_frame(name="timestamp")})

    Stamps(Settings()).save(tmp_path)
    assert gl.open_result(tmp_path).table("days")["timestamp"].dt.hour.tolist() == [0, 0, 0]


def test_a_result_of_the_release_opens():
    saved = gl.open_result(RELEASED)
    assert saved.findings == json.loads((RELEASED / "summary.json").read_bytes())["findings"]
    assert saved.findings[0].code == ""
    assert saved.zones.meters.index[0] == "000"
    assert saved.forecast.area["timestamp"][0] == pd.Timestamp("2024-02-05")
    assert saved.forecast.meters["kw"].sum() == pytest.approx(3438.44, abs=0.01)
    assert len([*map(saved.table, saved.tables), *map(saved.layer, saved.layers)]) == 14 + 5
    assert "night peak" in repr(saved.zones)
    assert "40 meters" in repr(saved.forecast)


def test_zones_are_taken_from_any_result_that_has_them(street, study, saved):
    for source in (study, study.zone_study, study.forecast_study, study.zones, saved, saved.zones):
        windows = gl.run_maintenance(street[0], source, best=1).windows
        assert windows["zone"].tolist() == [1, 2]
    with pytest.raises(gl.InputError, match="MaintenanceStudy has no zones"):
        gl.run_publish(gl.run_maintenance(street[0], study))


def test_publishing_gives_one_period_from_a_result_and_from_its_folder(study, saved):
    period = tuple(pd.Timestamp(day, tz="Europe/London") for day in ("2024-03-04", "2024-03-25"))
    for source in (study, study.forecast_study, saved, saved.folder):
        assert gl.run_publish(source).period == period


def test_results_and_bare_zones_can_be_compared(street, study, saved):
    assert gl.run_compare(study, saved).types["correlation"].tolist() == pytest.approx([1, 1])
    renumbered = 5 - study.zones.meters["type"]
    renumbered["10"] = renumbered["39"]
    found = gl.run_compare(study, gl.find_zones(street[1], renumbered))
    assert found.meters.query("change != 'same'")["change"].to_dict() == {"10": "type"}
    assert {one.code: one.data for one in found.findings}["changed_types"]["paired"] == 2
    with pytest.raises(gl.InputError, match="Only numbered types"):
        gl.run_compare(study, gl.find_zones(street[1], renumbered.astype("str")))


def test_an_opened_result_is_not_overwritten_by_a_job_that_reads_it(street, saved):
    with pytest.raises(gl.InputError, match="this run's input"):
        gl.run_maintenance(street[0], saved).save(saved.folder, overwrite=True)


def test_printing_draws_nothing_and_escapes_ids(street, study, saved, monkeypatch):
    unusual = gl.run_unusual(street[0], study)
    monkeypatch.setattr(Figure, "__init__", None)
    assert "0 leads to check among 40 meters" in repr(unusual)
    assert ".forecast_study.forecast" in study._repr_html_()
    assert "area_forecast" in repr(saved)
    assert "&lt;b&gt;&amp;" in street[0].select(["<b>&"])._repr_html_()
    assert "no interval" in repr(street[0].between(street[0].end))


def test_plots_are_figures_that_pyplot_shows(street, study, tmp_path):
    windows = gl.run_maintenance(street[0], study, best=1)
    windows.save(tmp_path)
    drawn = [street[0].plot(), windows.plot(), gl.open_result(tmp_path).plot()]
    assert [ax.figure.number for ax in drawn] == pyplot.get_fignums()
    assert drawn[0].lines[0].get_ydata() == pytest.approx(street[0].to_frame().median(axis=1))
    assert drawn[1].get_title("left") == "Zone 1"
    assert drawn[2].images[0].get_array().shape[1] == 1500


def test_reasons_that_quote_an_id_share_a_row_of_the_report():
    reasons = {meter: Finding("replaced", f"replaced by {meter}2") for meter in "ab"}
    excluded = exclude_each("cleaning", {"c": Finding("stuck", "stuck"), **reasons})
    assert reasons_table(excluded).cells() == [
        ["cleaning", "such as: replaced by a2", "2"],
        ["cleaning", "stuck", "1"],
    ]


def test_a_result_serves_as_the_forecaster_that_it_holds(street, study, saved):
    for source in (study, study.forecast_study, saved):
        again = gl.run_forecast(street[0], forecaster=source, test_weeks=0).forecast
        assert again.area["kw"].tolist() == pytest.approx(study.forecast.area["kw"].tolist())
        assert gl.Forecaster.load(source).model == "last-week"
    with pytest.raises(gl.InputError, match="ZoneStudy has no fitted forecaster"):
        gl.Forecaster.load(study.zone_study)
