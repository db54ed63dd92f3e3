import geopandas as gpd
import numpy as np
import shapely
from scipy.spatial.distance import pdist

from geoload.report import DotMap, cartography, dot_map, maps


def test_a_citys_map_thins_its_meters_but_shows_each_of_the_few_excluded(monkeypatch):
    monkeypatch.setattr(dot_map, "MOST_POINTS", 1000)
    xy = np.random.default_rng(0).uniform(0, 20_000, (2, 30_000)) + np.array([[5e5], [5e6]])
    stage = ["cleaning"] * 41 + [None] * 29_959
    meters = gpd.GeoDataFrame({"stage": stage}, geometry=gpd.points_from_xy(*xy), crs=32632)
    zoned, excluded = DotMap(
        meters.geometry, meters["stage"], "zoned", meters.geometry[:0], ""
    ).dots
    assert zoned.path.count("M") <= 1000
    assert (excluded.label, excluded.path.count("M")) == ("cleaning (41)", 41)
    assert excluded.size_px > 2 * zoned.size_px


def test_neighbouring_zones_never_share_a_tint():
    cells = [shapely.box(x, y, x + 1, y + 1) for x in range(12) for y in range(12)]
    zones = gpd.GeoDataFrame({"zone": range(1, 145)}, geometry=cells, crs=32632)
    tints = np.reshape(list(cartography.zone_colours(zones).values()), (12, 12))
    assert (tints[1:] != tints[:-1]).all()
    assert (tints[:, 1:] != tints[:, :-1]).all()


def test_a_plot_sets_meters_at_one_point_apart():
    xy_m = maps.spread(np.array([[0.0, 0.0]] * 9 + [[500.0, 0.0]]), step_m=10)
    assert pdist(xy_m).min() > 9
    assert np.abs(xy_m[:9]).max() < 30
    assert list(xy_m[9]) == [500, 0]
