"""Every job gives a group's load as it really was, whatever became of its readings."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import geoload as gl
from tests.builders import town

QUICK = {"k": 2, "method": "euclidean"}
WEEK = {"model": "median-days", "test_weeks": 0}
HOME_KW = (21 * 0.3 + 3 * 2) / 24


@pytest.fixture(scope="module")
def truth():
    """Six weeks of the town. From the fourth on it is colder, and all homes use 30% more."""
    table, meters, river = town(days=42)
    kw = table.pivot(index="timestamp", columns="meter_id", values="kW")
    kw.loc["2024-01-22":] *= 1.3
    return kw, meters, river


def run(kw, meters, river):
    study = gl.run(gl.Readings.from_frame(kw), meters, river, **QUICK, **WEEK)
    return study.zone_study.zones, study.forecast_study.forecast


def next_week_kwh(kw, **options):
    return gl.forecast_load(gl.Readings.from_frame(kw), **WEEK | options).area["kw"].sum()


def by_zone(kw, zones):
    return kw.T.groupby(zones.meters["zone"]).sum().T


@pytest.mark.parametrize("blank", [np.nan, 0])
def test_a_third_of_the_meters_may_lose_their_last_three_weeks(truth, blank):
    kw, meters, river = truth
    cut = kw.copy()
    cut.iloc[-21 * 24 :, ::3] = blank
    zones, week = run(cut, meters, river)
    real, facts = by_zone(kw, zones), zones.zones.set_index("zone")
    assert facts["energy_kwh"].tolist() == pytest.approx(real.sum().tolist(), rel=0.03)
    assert facts["load_fact"].tolist() == pytest.approx((real.mean() / real.max()).tolist(), 0.08)
    measured = by_zone(cut, zones).sum() / real.sum()
    assert facts["measured"].tolist() == pytest.approx(measured.tolist(), abs=0.01)
    assert week.area["kw"].sum() == pytest.approx(next_week_kwh(kw), rel=0.03)
    lost = week.meters.query("meter_id == '000'")
    assert lost["kw"].mean() == pytest.approx(HOME_KW * (1 + 3 * 1.3) / 4, rel=0.04)
    assert (lost["kw_p90"] / lost["kw_p10"]).median() > 1.3


def test_customers_who_leave_come_or_switch_off_are_taken_as_they_are(truth):
    kw, meters, river = truth
    kw = kw.copy()
    kw.loc["2024-01-15":, "003"] = kw.loc[:"2024-01-20", "030"] = np.nan
    kw.loc["2024-01-12":, "050"] = 0
    zones, week = run(kw, meters, river)
    assert zones.zones["energy_kwh"].tolist() == pytest.approx(by_zone(kw, zones).sum().tolist())
    assert (zones.zones["measured"] == 1).all()
    assert week.excluded["meter_id"].tolist() == ["003"]
    assert week.meters.query("meter_id == '050'")["kw"].max() == 0


@pytest.mark.parametrize("model", ["last-week", "median-days"])
@pytest.mark.parametrize("meters", [1, 80])
def test_a_last_day_of_zeros_is_no_habit(truth, model, meters):
    kw = truth[0].iloc[:, :meters]
    padded = kw.copy()
    padded.iloc[-24:] = 0
    week = gl.forecast_load(gl.Readings.from_frame(padded), model=model, test_weeks=0).area
    assert week["timestamp"][0] == pd.Timestamp("2024-02-12")
    assert week["kw"].sum() == pytest.approx(next_week_kwh(kw, model=model), rel=0.03)


def test_zeros_that_many_meters_read_by_habit_stay(truth):
    kw = truth[0].copy()
    shops, solar = kw.columns[:20], kw.columns[20:40]
    kw.loc[kw.index.day_of_week >= 5, shops] = 0
    sunny = np.random.default_rng(0).random(42).repeat(24) < 0.4
    kw.loc[sunny & (kw.index.hour > 8) & (kw.index.hour < 17), solar] = 0
    cleaned = gl.clean(gl.Readings.from_frame(kw)).readings.to_frame()
    np.testing.assert_allclose(cleaned, kw, rtol=1e-6)


@pytest.fixture(scope="module")
def rollout(truth):
    """Every home of the south bank gets a new meter, after up to two days without one."""
    kw, meters, _ = truth
    old = kw.copy()
    new = kw.iloc[:, :40].add_prefix("new-")
    for at in range(40):
        swap = 33 * 24 + 10 * (at % 4)
        old.iloc[swap:, at] = new.iloc[: swap + 24 * (at % 3), at] = np.nan
    twins = meters[:40].assign(meter_id=new.columns)
    return old.join(new), pd.concat([meters, twins], ignore_index=True)


def test_a_swapped_meter_is_one_supply_point_in_every_job(truth, rollout):
    (kw, meters, river), (swapped, both) = truth, rollout
    zones, week = run(swapped, both, river)
    assert zones.zones["meters"].tolist() == [20] * 4
    assert zones.zones["energy_kwh"].sum() == pytest.approx(kw.sum(axis=None), rel=0.005)
    assert week.area["kw"].sum() == pytest.approx(next_week_kwh(kw), rel=0.01)
    assert zones.excluded.set_index("meter_id")["reason"]["007"].endswith('"new-007"')

    readings, before = gl.Readings.from_frame(swapped), gl.Readings.from_frame(kw[:"2024-01-28"])
    earlier = gl.run_zones(before, both, river, **QUICK).zones
    for given, known, factor in (
        (readings, zones, 1.15),
        (readings, earlier, 1.15),
        (before, zones, 1.075),
    ):
        windows = gl.run_maintenance(given, known, duration=168, best=1).windows
        assert windows["energy_kwh"].tolist() == pytest.approx(
            [20 * 168 * HOME_KW * factor] * 4, 0.01
        )

    area = gpd.GeoSeries([shapely.box(*meters[:40].total_bounds)], crs=meters.crs)
    outage = gl.run_outage(readings, both, area, "2024-02-14", "2024-02-15").outage
    assert outage.energy_not_supplied_kwh == pytest.approx(40 * 24 * HOME_KW * 1.3, rel=0.03)


@pytest.mark.parametrize("mapped", ["none", "old ids", "new ids"])
def test_a_swap_counts_once_where_the_map_lacks_an_id(truth, rollout, mapped):
    (kw, meters, river), (swapped, both) = truth, rollout
    if mapped == "none":
        assert next_week_kwh(swapped) == pytest.approx(next_week_kwh(kw), rel=0.04)
        return
    zones, week = run(swapped, meters if mapped == "old ids" else both[40:], river)
    zoned = zones.meters["zone"].dropna().index.str.removeprefix("new-")
    assert zones.zones["energy_kwh"].sum() == pytest.approx(kw[zoned].sum(axis=None), rel=0.03)
    assert week.area["kw"].sum() == pytest.approx(next_week_kwh(kw), rel=0.04)


@pytest.mark.parametrize(
    ("pause_days", "moved_m", "blank"),
    [(0, 0, 0), (9, 0, np.nan), (-2, 2, np.nan), (14, 0, np.nan)],
)
def test_an_untidy_rollout_counts_each_home_once(truth, pause_days, moved_m, blank):
    kw, meters, river = truth
    old, new = kw.copy(), kw.iloc[:, ::2].add_prefix("new-")
    old.iloc[18 * 24 :, ::2] = new.iloc[: (18 + pause_days) * 24] = blank
    twins = meters[::2].assign(meter_id=new.columns, geometry=meters[::2].translate(moved_m))
    zones, week = run(old.join(new), pd.concat([meters, twins], ignore_index=True), river)
    assert zones.zones["energy_kwh"].sum() == pytest.approx(kw.sum(axis=None), rel=0.02)
    assert week.area["kw"].sum() == pytest.approx(next_week_kwh(kw), rel=0.04)


@pytest.mark.parametrize(("every", "days"), [(3, (14, 28)), (3, (35, 35)), (1, (0.2, 4))])
def test_padding_may_be_long_or_start_at_each_meters_last_reading(truth, every, days):
    kw, rng = truth[0], np.random.default_rng(0)
    padded = kw.copy()
    for at in range(0, 80, every):
        padded.iloc[-int(24 * rng.uniform(*days)) :, at] = 0
    assert next_week_kwh(padded) == pytest.approx(next_week_kwh(kw), rel=0.03)


@pytest.mark.parametrize("blank", [0, np.nan])
def test_a_later_export_that_lacks_a_third_still_gives_the_whole_area(truth, blank):
    kw, meters, river = truth
    later = kw.copy()
    later.iloc[:, ::3] = blank
    zones = gl.run_zones(gl.Readings.from_frame(kw), meters, river, **QUICK)
    assert next_week_kwh(later, zones=zones) == pytest.approx(next_week_kwh(kw), rel=0.02)


def test_a_crowd_that_has_been_silent_for_months_has_left():
    kw = town(days=140)[0].pivot(index="timestamp", columns="meter_id", values="kW")
    kw.iloc[30 * 24 :, :10] = np.nan
    assert next_week_kwh(kw) == pytest.approx(70 * 168 * HOME_KW, rel=0.01)


def test_two_flats_at_one_point_are_two(truth):
    kw, meters, river = truth
    meters = meters.set_geometry(meters.geometry[meters.index // 2 * 2].array)
    kw = kw.copy()
    kw.loc["2024-01-25":, "000"] = kw.loc[:"2024-01-15", "001"] = np.nan
    zones, _ = run(kw, meters, river)
    assert zones.zones["meters"].sum() == 80
    assert zones.zones["energy_kwh"].sum() == pytest.approx(kw.sum(axis=None), rel=1e-5)


def test_no_ranking_hangs_on_one_meter(truth, tmp_path):
    kw, meters, river = truth
    kw = kw.mul(np.repeat([0.8, 1, 1.1, 1.2], 20))
    kw["005"] *= 80
    kw["025"] *= 7
    readings = gl.Readings.from_frame(kw)
    study = gl.run_zones(readings, meters, river, **QUICK)
    rank = study.zones.meters["zone"].map(study.zones.zones.set_index("zone")["save_rank"])
    assert rank[["005", "025", "045", "065"]].tolist() == [4, 3, 2, 1]
    assert any("005" in finding for finding in study.save(tmp_path / "out"))

    without = gl.run_zones(readings, meters, river, exclude=tmp_path / "out/suspects.csv", **QUICK)
    assert without.zones.excluded["reason"].tolist() == ["left out with --exclude"]
    assert without.zones.zones["energy_kwh"].sum() == pytest.approx(
        kw.drop(columns="005").sum(axis=None)
    )
    week = gl.forecast_load(readings, without.zones, **WEEK)
    assert week.excluded["meter_id"].tolist() == ["005"]


@pytest.mark.parametrize(
    "text", ["001\n002\n", "\ufeffMeter ID;why\r\n001;x\r\n\r\n002;y\r\n", "002\n001\ngone"]
)
def test_meters_to_exclude_may_come_as_any_list(truth, tmp_path, text):
    (tmp_path / "ids.txt").write_text(text, "utf-8")
    readings = gl.Readings.from_frame(truth[0].iloc[:168, :5])
    week = gl.forecast_load(readings, exclude=[tmp_path / "ids.txt", "004"], **WEEK)
    assert week.excluded["meter_id"].tolist() == ["001", "002", "004"]
    with pytest.raises(gl.InputError, match='"4" is no meter or file'):
        gl.forecast_load(readings, exclude="4")


def test_sydney_is_forecast_whole_while_sixty_substations_are_blank(real_data):
    table = pd.read_parquet(real_data / "sydney/readings.parquet")
    before = table[table["timestamp"].between("2020-09-01", "2020-11-12")]
    week = gl.forecast_load(before, unit="MW", stamp="end", **WEEK)
    first_whole_week = table["timestamp"].between("2020-11-14", "2020-11-21", "right")
    real_kwh = table["value"][first_whole_week].sum() * 1000 / 4
    assert week.area["kw"].sum() == pytest.approx(real_kwh, rel=0.1)
