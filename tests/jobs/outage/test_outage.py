import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from geoload.core.errors import InputError
from geoload.core.readings import Readings
from geoload.io.parse.typed_times import moment
from geoload.jobs.job_list import JOBS
from geoload.jobs.outage.workflow import run_outage
from tests.builders import home

IDS = list("abcdef")
METERS = gpd.GeoDataFrame(
    {"meter_id": IDS},
    geometry=gpd.points_from_xy(500_000 + 100 * np.arange(6), [5e6] * 6, crs=32632),
)
START, END = "2024-01-17 18:00", "2024-01-17 22:00"
EVENING_KWH = 0.3 + 3 * 2.0
DARK = slice(START, "2024-01-17 21:45")


def first(meters):
    shape = shapely.box(499_950, 4_999_950, 499_950 + 100 * meters, 5_000_050)
    return gpd.GeoDataFrame(geometry=[shape], crs=32632).to_crs(4326)


def street(**options):
    return pd.DataFrame(dict.fromkeys(IDS, home(28, **options)))


def outage(kw, start=START, end=END, inside=2):
    return run_outage(Readings.from_frame(kw), METERS, first(inside), start, end).outage


@pytest.mark.parametrize("inside", [2, 6])
@pytest.mark.parametrize("blank", [0, np.nan])
def test_neither_the_blackout_nor_its_rebound_reaches_the_estimate(blank, inside):
    kw = street()
    kw.loc[DARK, IDS[:inside]] = blank
    kw.loc["2024-01-17 22:00":"2024-01-18 21:00", IDS[:inside]] *= 3
    assert outage(kw, inside=inside).energy_not_supplied_kwh == pytest.approx(inside * EVENING_KWH)


def test_meters_outside_show_a_cold_day_unless_they_are_dark_too():
    kw = street()
    kw.loc["2024-01-17"] *= 1.3
    kw.loc[DARK, ["a", "b", "c"]] = 0
    assert outage(kw).energy_not_supplied_kwh == pytest.approx(2 * 1.3 * EVENING_KWH)


def test_energy_that_was_supplied_is_not_lost():
    kw = street()
    kw.loc[DARK, "a"] = 0
    kw.loc[START:"2024-01-17 20:00", "b"] = [0] * 8 + [1]
    lost = outage(kw, inside=3).meters["lost_kwh"]
    assert lost.tolist() == pytest.approx([EVENING_KWH, 0.3 + 2 + 0.25, 0])


def test_parts_of_intervals_count_by_the_minute():
    kw = street(step="1h")
    kw.loc["2024-01-17 18:00":"2024-01-17 20:00", ["a", "b"]] *= np.array([[1 / 3], [0], [0.75]])
    found = outage(kw, "2024-01-17 18:20", "2024-01-17 20:15")
    assert found.energy_not_supplied_kwh == pytest.approx(2 * (0.2 + 2 + 0.5))


@pytest.mark.parametrize(
    ("start", "end", "kwh"),
    [
        ("2024-03-26 18:00", "2024-03-26 22:00", EVENING_KWH),
        ("2024-06-04T16:00Z", "2024-06-04T20:00Z", EVENING_KWH),
        ("2024-03-31 00:00", "2024-03-31 24:00", 20 * 0.3 + 6),
        ("2024-10-26", "2024-10-29", 64 * 0.3 + 18),
    ],
)
def test_a_planned_outage_follows_the_local_clock(start, end, kwh):
    found = outage(street(start="2024-02-26", timezone="Europe/Berlin"), start, end)
    assert found.planned
    assert found.energy_not_supplied_kwh == pytest.approx(2 * kwh)


def test_the_interval_of_the_total_allows_for_errors_that_meters_share():
    kw = street()
    kw = kw.mul(np.random.default_rng(0).normal(1, 0.1, 28).repeat(96), axis=0)
    found = outage(kw, "2024-01-30 18:00", "2024-01-30 22:00", inside=6)
    assert (found.p90_kwh - found.p10_kwh) / (6 * EVENING_KWH) == pytest.approx(0.256, rel=0.35)


def test_the_job_records_meters_without_history_or_location(tmp_path):
    kw = street().assign(b=np.nan)
    kw.loc[DARK, "a"] = 0
    meters = METERS.set_geometry(METERS.geometry.mask(METERS["meter_id"] == "f"))
    given = {"meters": meters, "area": first(2), "start": START, "end": END}
    JOBS["outage"].execute(readings=Readings.from_frame(kw), out=tmp_path / "out", **given)
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert summary["energy_not_supplied_kwh"] == pytest.approx(EVENING_KWH)
    assert set(pd.read_csv(tmp_path / "out/excluded.csv")["meter_id"]) == {"b", "f"}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"start": END, "end": START}, "not after --start"),
        ({"inside": 0.2}, "lies in --area"),
        ({"start": "2023-01-17", "end": "2023-01-18"}, "readings run from"),
        ({"end": "2025-01-17"}, "over 31 days"),
        ({"start": "18:00"}, "whole date"),
        ({"start": "17 Jan 2024 18:00 EST"}, "as an offset"),
        ({"start": "03/01/2024 18:00"}, "--date-order"),
        ({"start": START + "+01:00"}, "plain clock"),
    ],
)
def test_bad_input_is_explained(given, message):
    with pytest.raises(InputError, match=message):
        outage(street(), **given)


@pytest.mark.parametrize(
    "typed", ["3.1.2024 18:00", "Jan 3, 2024 6pm", "2024-01-03 19:00 UTC+2", "2024-01-03T17:00Z"]
)
def test_times_are_read_as_people_type_them(typed):
    assert moment(typed, "--start", "Europe/Berlin", "dmy") == pd.Timestamp("2024-01-03 17:00Z")


def test_an_hour_that_comes_twice_needs_its_offset():
    with pytest.raises(InputError, match="clocks change"):
        moment("2024-10-27 02:30", "--start", "Europe/Berlin")


@pytest.mark.usefixtures("real_data")
def test_an_evening_in_west_london_is_estimated_within_a_tenth():
    from benchmarks.outage import trials

    found = trials(1).iloc[0]
    assert found["estimate"] == pytest.approx(found["real"], rel=0.1)


def test_a_window_within_a_longer_blackout_is_not_judged_by_its_dark_days():
    kw = street()
    kw.loc["2024-01-15":"2024-01-19", IDS[:2]] = 0
    assert outage(kw).energy_not_supplied_kwh == pytest.approx(2 * EVENING_KWH)


@pytest.mark.parametrize("blank", [0, np.nan])
def test_a_silence_far_past_the_window_is_counted_apart(blank):
    kw = street()
    kw.loc[DARK, "a"] = blank
    kw.loc["2024-01-12":"2024-01-24", "b"] = blank
    found = outage(kw)
    assert found.energy_not_supplied_kwh == pytest.approx(EVENING_KWH)
    assert found.meters["unconf_kwh"].tolist() == pytest.approx([0, EVENING_KWH])


def test_a_planned_outage_counts_lost_meters_but_no_customer_who_has_left():
    kw, evening = street(), ("2024-01-31 18:00", "2024-01-31 22:00")
    lost, left = kw.copy(), kw.copy()
    lost.loc["2024-01-08":, ["a", "b"]] = left.loc["2024-01-08":, "a"] = np.nan
    for table, homes in ((lost, 3), (left, 2)):
        found = outage(table, *evening, inside=3)
        assert found.energy_not_supplied_kwh == pytest.approx(homes * EVENING_KWH)


@pytest.mark.parametrize("days", [70, 900])
def test_the_interval_of_an_outage_months_ahead_holds_the_other_season(days):
    rng, held, widths = np.random.default_rng(0), [], []
    for first in pd.date_range("2020-01-01", periods=10, freq="37D"):
        kw = home(days + 120, "1h", first)
        kw *= 1 + 0.25 * np.cos(2 * np.pi * kw.index.day_of_year / 365)
        kw *= rng.normal(1, 0.05, days + 120).repeat(24)
        start, truth = kw.index[-6], 2 * kw.iloc[-6:-2].sum()
        past = pd.DataFrame(dict.fromkeys(IDS, kw.iloc[: days * 24]))
        found = outage(past, start, start + pd.Timedelta(hours=4))
        held.append(found.p10_kwh <= truth <= found.p90_kwh)
        widths.append((found.p90_kwh - found.p10_kwh) / truth)
    assert sum(held) >= 7
    assert np.mean(widths) < (1.1 if days < 365 else 0.4)
