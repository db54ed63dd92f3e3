import numpy as np
import pandas as pd
import pytest

import geoload as gl
from geoload.core import progress
from geoload.forecast import Plan
from geoload.jobs.forecast import past, workflow
from geoload.jobs.known_zones import KnownZones
from geoload.jobs.zones import workflow as zones_workflow
from tests.builders import town


def known_at_the_origin(monkeypatch, table, meters, river, given):
    """Follow the README's steps, and catch the history that the backtest is given."""
    caught, real = [], workflow.forecast_week

    def spy(history, past, *rest, **options):
        caught.append(past(pd.Timestamp("2024-01-22")))
        return real(history, past, *rest, **options)

    cleaned = gl.clean(gl.read_readings(table))
    types = gl.cluster_profiles(gl.typical_weeks(cleaned.readings), k=2)
    zones = gl.find_zones(gl.read_meters(meters), given(types), [river])
    with monkeypatch.context() as patch:
        patch.setattr(workflow, "forecast_week", spy)
        gl.forecast_load(cleaned, zones, model="last-week")
    return caught[0], zones


@pytest.mark.parametrize(("given", "zoned"), [(lambda t: t, 80), (lambda t: t.by_meter + 0, 0)])
def test_nothing_after_an_origin_reaches_cleaning_or_zones(monkeypatch, given, zoned):
    table, meters, river = town()
    table.loc[table["timestamp"] == "2024-01-21 23:00", "kW"] = np.nan
    changed = table.copy()
    future = (table["timestamp"] >= "2024-01-22") & (table["meter_id"] < "040")
    changed.loc[future, "kW"] = 20.0 * table["timestamp"].dt.hour.between(9, 15)
    one, zones = known_at_the_origin(monkeypatch, table, meters, river, given)
    other, other_zones = known_at_the_origin(monkeypatch, changed, meters, river, given)
    assert len(one.zones) == zoned
    assert not zones.meters["zone"].equals(other_zones.meters["zone"])
    pd.testing.assert_series_equal(one.zones, other.zones)
    pd.testing.assert_frame_equal(one.readings.to_frame(), other.readings.to_frame())


def test_two_weeks_are_enough_and_the_result_says_that_it_is_untested(tmp_path):
    study = gl.run(*town(days=14), k=2)
    assert len(study.forecast_study.forecast.meters) == 80 * 168
    assert any("No week could be held out" in line for line in study.save(tmp_path / "out"))


def test_a_meter_without_a_type_still_gets_its_forecast():
    table, meters, river = town()
    table.loc[table["meter_id"] == "001", "kW"] = 0.4
    result = gl.run(table, meters, river, k=2, model="median-days").forecast_study.forecast
    assert result.meters.query("meter_id == '001'")["kw"].tolist() == pytest.approx([0.4] * 168)


@pytest.mark.parametrize("value", [0.3, np.nan])
def test_a_late_row_does_not_move_the_week_of_the_others(value):
    table = town()[0]
    table.loc[len(table)] = pd.Timestamp("2024-02-20"), "000", value
    result = gl.run_forecast(table, model="last-week", test_weeks=0).forecast
    assert result.meters["timestamp"].min() == pd.Timestamp("2024-01-29")
    assert len(result.meters) == 80 * 168


def test_members_of_a_zone_that_the_readings_lack_are_listed_and_still_count():
    table, meters, river = town()
    zones = gl.run_zones(table, meters, river, k=2).zones
    some = table[table["meter_id"] < "070"]
    result = gl.run_forecast(some, zones, model="last-week", test_weeks=0).forecast
    assert list(result.excluded["meter_id"]) == [f"07{n}" for n in range(10)]
    assert result.zones.groupby("zone")["kw"].mean().tolist() == pytest.approx([10.25] * 4, 0.02)


def test_a_sweep_chooses_again_without_the_held_out_weeks(monkeypatch):
    seen, real = [], zones_workflow.sweep_profiles
    monkeypatch.setattr(
        zones_workflow,
        "sweep_profiles",
        lambda weeks, **more: seen.append(weeks) or real(weeks, **more),
    )
    table, meters, river = town(days=21)
    table.loc[table["timestamp"] >= "2024-01-15", "kW"] = 9 * table["timestamp"].dt.hour.eq(12)
    gl.run(table, meters[:24], river, sweep=True, model="last-week", test_weeks=1)
    noon = [weeks.take(np.arange(24))[:, 12].mean() for weeks in seen]
    assert noon[0] > 5 > 1 > noon[1]


def test_the_area_gets_its_own_verdict():
    """Every week is higher than the last, which only the sum of many noisy homes shows."""
    times = pd.date_range("2024-01-01", periods=35 * 24, freq="h")
    rise = 1.04 ** (np.arange(len(times)) / 168)
    kw = pd.DataFrame(
        rise[:, None] * np.random.default_rng(0).gamma(4, 0.25, (len(times), 400)), times
    )
    notes = gl.forecast_load(gl.Readings.from_frame(kw), model="median-days", test_weeks=1).notes
    lost = [note for note in notes if "lost to the baseline last-week" in note]
    assert [note[:18] for note in lost] == ["For the whole area"]


def test_a_stuck_error_code_does_not_reach_the_forecast():
    table = town()[0]
    table.loc[(table["meter_id"] == "010") & (table["timestamp"] >= "2024-01-22"), "kW"] = 99999
    result = gl.run_forecast(table, model="last-week", test_weeks=0).forecast
    assert result.meters["kw"].max() <= 2.6


def test_changing_a_later_week_leaves_an_earlier_weeks_scores_alone():
    table, meters, river = town()
    changed = table.assign(kW=table["kW"].where(table["timestamp"] < "2024-01-22", 9.0))
    first, second = (
        gl.run(
            readings, meters, river, k=2, test_weeks=2, model="lightgbm"
        ).forecast_study.forecast.scores_by_week.set_index(["week", "model"])
        for readings in (table, changed)
    )
    pd.testing.assert_frame_equal(first.loc["2024-01-15"], second.loc["2024-01-15"])
    assert (second.loc["2024-01-22", "mae"] > 5).all()


def test_a_meter_too_new_for_a_type_is_forecast_from_the_zone_it_lies_in():
    table, meters, river = town()
    table = table[(table["meter_id"] != "030") | (table["timestamp"] >= "2024-01-28 18:00")]
    result = gl.run(table, meters, river, k=2, model="median-days").forecast_study.forecast
    week = result.meters.query("meter_id == '030'").set_index("timestamp")["kw"]
    assert week.idxmax().hour in (2, 3, 4)


def test_a_public_holiday_is_forecast_as_a_day_off():
    times = pd.date_range("2024-11-25", "2024-12-22 23:00", freq="h")
    office = gl.Readings.from_frame(pd.DataFrame({"a": 1 + 4.0 * (times.day_of_week < 5)}, times))
    area = gl.forecast_load(office, model="median-days", country="gb").area
    assert area["kw"][::24].tolist() == [5, 5, 1, 1, 5, 1, 1]
    with pytest.raises(gl.InputError, match="--country"):
        gl.forecast_load(office, country="Narnia")


def test_held_out_weeks_share_the_zones_of_the_first(monkeypatch):
    drawn, redraw = [], KnownZones.redraw

    def spy(known, repaired):
        drawn.append(repaired.readings.end)
        return redraw(known, repaired)

    monkeypatch.setattr(KnownZones, "redraw", spy)
    origins = gl.run(*town(days=35), k=2, model="last-week").forecast.origins
    assert len(origins) == 3
    assert drawn == [origins[0]]


def test_a_large_citys_past_holds_the_tested_meters_and_some_of_every_zone(monkeypatch):
    monkeypatch.setattr(past, "PAST_METERS", 4)
    monkeypatch.setattr(past, "NEIGHBOURS", 3)
    study, plan = gl.run_zones(*town(), k=2), Plan(test_meters=6)
    raw, sizes = study.repaired.raw, []
    rebuilt = past.Past(study.repaired, KnownZones.of(study), plan)
    for origin in pd.to_datetime(["2024-01-15", "2024-01-22"]):
        then = rebuilt(origin)
        assert {*plan.sample(raw.meter_ids, 6)} <= {*then.readings.meter_ids}
        assert then.readings.end == origin
        sizes.append(then.zones.value_counts())
    assert all(len(one) == len(study.zones.zones) and one.between(3, 6).all() for one in sizes)


def test_scores_of_a_sample_do_not_pass_for_those_of_the_area():
    study = gl.run_forecast(town()[0], model="median-days", test_weeks=1, test_meters=20)
    said = {one.code: one for one in study.contents().findings}
    assert "1 held-out week for a sample of 20 meters" in said["forecast_error"]
    assert "the sample's total" in said["sum_errors"]
    assert not any("whole area" in one for one in said.values())


def test_peaks_that_last_week_told_better_are_reported_for_the_area_too():
    table = town(days=35)[0]
    table.loc[table["timestamp"] >= "2024-01-22", "kW"] *= 2
    notes = gl.run_forecast(table, model="mean-weeks", test_weeks=1).forecast.notes
    lost = {one.data["level"] for one in notes if one.code == "peaks_lost_to_baseline"}
    assert lost == {"meter", "area"}


def test_the_papers_network_says_how_long_it_takes_before_any_zone_is_drawn(monkeypatch, caplog):
    monkeypatch.setattr(progress, "LONG_MINUTES", 1)
    monkeypatch.setattr(zones_workflow, "announce", lambda raw: pytest.fail("the zones"))
    with pytest.raises(pytest.fail.Exception, match="the zones"):
        gl.run(*town(), preset="paper")
    assert "--test-meters" in caplog.text


def test_files_that_end_within_an_hour_are_not_said_to_end_early():
    times = pd.date_range("2024-01-01", "2024-01-10 13:00", freq="15min")
    readings = gl.Readings.from_frame(pd.DataFrame({"a": 1.0 + times.hour}, times))
    study = gl.run_forecast(readings, model="last-week")
    assert "from 10 January 2024 at 13:00" in study.headline()
    assert "early_end" not in [note.code for note in study.forecast.notes]
