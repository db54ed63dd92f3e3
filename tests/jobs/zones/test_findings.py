"""What the summary says about a map, in cities whose truth is planted."""

import geopandas as gpd
import numpy as np
import pytest

import geoload as gl
from geoload.sample.habits import planted_habits


def said(habit, xy_m, columns=None, **options):
    """Return the findings by code, for homes that peak in the evening (0) or at night (1)."""
    kw, planted = planted_habits(2, meters=2 * len(habit), days=7)
    ids = planted.index[2 * np.arange(len(habit)) + habit]
    points = gpd.points_from_xy(*np.add(xy_m, (480_000, 6_060_000)).T)
    meters = gpd.GeoDataFrame(columns, geometry=points, index=ids, crs=32631)
    study = gl.run_zones(gl.Readings.from_frame(kw[ids]), meters, method="euclidean", **options)
    return {finding.code: finding for finding in study.contents().findings}


@pytest.fixture(scope="module")
def xy_m():
    return np.random.default_rng(0).uniform(0, 1000, (600, 2))


def test_an_estate_that_is_a_hundredth_of_the_city_is_named(xy_m, monkeypatch):
    monkeypatch.setattr("geoload.spatial.delineation.MOST_TESTED_SITES", 0)
    estate = np.hypot(*(xy_m - 300).T).argsort().argsort() < 6
    found = said(estate, xy_m)
    assert "night peak (1%)" in found["load_types"]
    assert "Type 1: night peak" in found.get("local_clusters", found.get("little_skill"))


def test_a_ward_of_a_rare_type_is_the_exception_to_a_map_that_tells_little(xy_m):
    number = np.arange(400)
    habit = (number < 8) | (number % 7 == 0)
    ward = np.where(number < 8, "Mill Lane", np.where(xy_m[:400, 0] < 500, "West", "East"))
    verdict = said(habit, xy_m[:400], {"ward": ward}, districts="ward")["little_skill"]
    assert "Mill Lane is an exception: 8 of its 8 meters" in verdict


def test_zones_that_were_forced_around_chance_are_no_exception(xy_m):
    verdict = said(np.arange(80) % 5 == 0, xy_m[:80], n_zones=9)["little_skill"]
    assert "exception" not in verdict


def test_districts_of_one_site_are_said_to_be_hidden_whole(xy_m):
    site = np.arange(60) // 2
    found = said(site % 2, xy_m[site], {"substation": site}, districts="substation")
    assert "Most lie at one site" in found["little_skill"]


def test_four_homes_are_not_said_to_surely_share_a_habit(xy_m):
    found = said(np.zeros(4, int), xy_m[:4] / 20, neighbours=2)
    assert "So few meters may hide one" in found["load_types"]
    assert "holdout" not in found


def test_feeders_too_small_for_zones_point_to_districts(xy_m):
    feeder = xy_m[:30, 0] // 100
    found = said(np.arange(30) % 2, xy_m[:30] / 5, {"feeder": feeder}, within="feeder")
    assert "as --districts" in found["zoned"]
