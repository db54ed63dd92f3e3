import geopandas as gpd
import numpy as np

from geoload.report import maps


def test_a_citys_map_thins_its_meters_but_shows_each_of_the_few_excluded(monkeypatch):
    monkeypatch.setattr(maps, "MOST_POINTS", 1000)
    xy = np.random.default_rng(0).uniform(0, 20_000, (2, 30_000)) + np.array([[5e5], [5e6]])
    stage = ["cleaning"] * 41 + [None] * 29_959
    meters = gpd.GeoDataFrame({"stage": stage}, geometry=gpd.points_from_xy(*xy), crs=32632)
    zoned, excluded = maps.excluded_map(meters, meters[:0]).axes[0].collections
    assert len(zoned.get_offsets()) <= 1000
    assert len(excluded.get_offsets()) == 41
    assert excluded.get_sizes()[0] > 4 * zoned.get_sizes()[0]
