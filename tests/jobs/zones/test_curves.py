import numpy as np
import pandas as pd
import pytest

import geoload as gl

HOURS = pd.date_range("2023-01-01", "2024-01-01", freq="h", inclusive="left", name="timestamp")
EVENING = np.where((HOURS.hour >= 17) & (HOURS.hour < 21), 2.0, 1.0)
HABITS = {
    "Plain": EVENING,
    "Heated": EVENING * np.where(HOURS.month.isin([6, 7, 8]), 1.5, 1),
    "Offices": EVENING * np.where(HOURS.day_of_week >= 5, 0.5, 1),
    "Solar": EVENING - np.where((HOURS.hour >= 11) & (HOURS.hour < 14), 2.0, 0),
    "New": np.where(HOURS.month >= 7, EVENING, np.nan),
    "Smelter": 200 * EVENING[::-1],
}
SIZES = {"Plain": 40, "Heated": 2, "Offices": 2, "Solar": 1, "New": 1, "Smelter": 1}


@pytest.fixture(scope="module")
def year(tmp_path_factory):
    """A year of substations in districts without coordinates: their kW, and the saved result."""
    rng, ward = np.random.default_rng(0), np.repeat(list(SIZES), list(SIZES.values()))
    ids = pd.Index([f"{name} {at}" for at, name in enumerate(ward)], name="meter_id")
    kw = pd.DataFrame(np.transpose([HABITS[name] for name in ward]), HOURS, ids)
    kw *= 1000 * rng.uniform(0.95, 1.05, kw.shape)
    study = gl.run_zones(
        kw.stack().dropna().rename("kW").reset_index(),
        pd.DataFrame({"meter_id": ids, "ward": ward}),
        districts="ward",
        k=2,
        method="euclidean",
    )
    study.save(out := tmp_path_factory.mktemp("year") / "out")
    return kw.T.groupby(ward).sum(min_count=1).T, gl.open_result(out)


def test_a_zones_weeks_and_load_duration_equal_direct_sums(year):
    kw, saved = year
    weeks = saved.table("season_weeks").set_index(["name", "season"])
    tuesdays = kw[(HOURS.day_of_week == 1) & (HOURS.hour == 18)]
    for season, months in {"June to August": [6, 7, 8], "December to February": [12, 1, 2]}.items():
        by_hand = tuesdays["Heated"][tuesdays.index.month.isin(months)].mean()
        assert weeks["Tue 18"]["Heated", season] == pytest.approx(by_hand, rel=1e-4)
    assert weeks["Tue 18"].iloc[0] == pytest.approx(
        tuesdays.drop(columns="Smelter").sum(axis=1).mean(), rel=1e-4
    )

    duration = saved.table("load_duration").query("name == 'Offices'").set_index("hours_pct")["kw"]
    assert duration[0] == pytest.approx(kw["Offices"].max(), rel=1e-4)
    assert (kw["Offices"] >= duration[10]).mean() == pytest.approx(0.1, abs=0.001)


def test_each_sentence_tells_the_planted_trait_and_none_is_made_up(year):
    said = year[1].table("zone_traits").set_index("name")["traits"]
    assert "from June to August its load lies 33% above its yearly mean" in said["Heated"]
    assert "its weekends lie 50% below its weekdays" in said["Offices"]
    assert "it exports in 12% of the hours" in said["Solar"]
    assert said["Plain"].startswith("Plain peaks at 81.")
    assert "nothing sets it apart" in said["Plain"]
    assert "nothing sets it apart" in said["New"]


def test_substations_without_coordinates_have_curves_but_no_map_and_no_tariff_bands(year):
    page = (year[1].folder / "report.html").read_text("utf-8")
    assert page.count(">June to August, MW<") == 6
    assert '<figure class="map">' not in page
    assert "Tariff strata" not in page
    assert "strata" not in year[1].tables
    assert ">Energy, GWh<" in page
