import geopandas as gpd
import numpy as np
import pytest
import shapely

from geoload.core.errors import InputError
from geoload.spatial import proximity_filter

GRID = 100.0 * np.argwhere(np.ones((10, 10)))


@pytest.mark.parametrize("crs", [32632, 4326, 3857])
def test_a_farm_is_isolated_even_with_many_meters_and_a_grids_corner_is_not(meters_at, crs):
    nearby = proximity_filter(meters_at([*GRID, *[(5000, 0)] * 6], crs))
    assert len(nearby.meters) == 100
    assert nearby.excluded["stage"].tolist() == ["proximity"] * 6
    assert 200 < nearby.radius_m < 1000


@pytest.mark.parametrize("crs", [32632, 4326, 3857])
def test_a_given_radius_counts_meters_within_true_metres(meters_at, crs):
    xy = np.random.default_rng(0).uniform(0, 8000, (80, 2))
    xy = np.vstack([xy, xy[:20]])
    others = (np.linalg.norm(xy[:, None] - xy, axis=2) <= 1000).sum(axis=1) - 1
    meters = meters_at(xy, crs)
    kept = proximity_filter(meters, radius_m=1000).meters
    assert kept.index.tolist() == meters.index[others >= 4].tolist()


@pytest.mark.parametrize("xy", [[(0, 0)], [(0, 0)] * 7, [(0, 0), (900, 0)]])
def test_few_sites_are_all_kept(meters_at, xy):
    assert len(proximity_filter(meters_at(xy)).meters) == len(xy)


def test_unusable_locations_each_get_their_reason(meters_at):
    meters = meters_at(GRID, 4326)
    swapped = [shapely.Point(point.y, point.x) for point in meters.geometry[:20]]
    others = [None, shapely.Point(), *shapely.points([(0, 0), (10, 95), (-70, 40)])]
    meters.loc[meters.index[:25], "geometry"] = swapped + others
    nearby = proximity_filter(meters)
    assert set(nearby.excluded["stage"]) == {"location"}
    words = ["swapped"] * 20 + ["no coord", "no coord", "0, 0", "impossible", "km from"]
    for word, reason in zip(words, nearby.excluded["reason"], strict=True):
        assert word in reason


def test_a_second_town_is_no_error(meters_at):
    assert proximity_filter(meters_at([*GRID, *(GRID[:30] + 200_000)])).excluded.empty


def test_meters_without_any_location_are_all_listed():
    nearby = proximity_filter(gpd.GeoDataFrame(geometry=[None, None], crs=4326))
    assert (len(nearby.meters), len(nearby.excluded)) == (0, 2)


def test_bad_layers_and_options_are_explained(meters_at):
    meters = meters_at(GRID)
    for bad, options, message in [
        (meters.set_crs(None, allow_override=True), {}, "--crs"),
        (meters.iloc[[0, 0]], {}, "more than once"),
        (meters.set_geometry(meters.buffer(1)), {}, "not single points"),
        (meters, {"radius_m": -1}, "--radius-m"),
        (meters, {"neighbours": 0}, "--neighbours"),
    ]:
        with pytest.raises(InputError, match=message):
            proximity_filter(bad, **options)
