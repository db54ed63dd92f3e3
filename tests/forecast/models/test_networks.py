import numpy as np

from geoload.core.readings import Readings
from geoload.forecast.history import History
from geoload.forecast.neighbours import ZoneLoads, nearest_in_zone
from tests.forecast.towns import homes, in_zones


def test_zone_load_leaves_the_meter_itself_out():
    kw = homes(meters=4, days=7)
    history = History(Readings.from_frame(kw), in_zones(kw.columns, [1, 1, 1, 2]))
    around = ZoneLoads.gather(history, kw.columns, 7).around(kw.columns, history.by_day(kw, 7))
    size = np.sqrt((kw**2).mean())
    expected = (kw / size)[["m001", "m002"]].mean(axis=1) * size["m000"]
    np.testing.assert_allclose(around[0].ravel(), expected, 1e-5)
    assert np.isnan(around[3]).all()


def test_nearest_neighbours_come_from_the_same_zone():
    kw = homes(meters=6, days=7)
    history = History(Readings.from_frame(kw), in_zones(kw.columns, [1, 2, None, 1, 1, 2]))
    nearest = nearest_in_zone(history, kw.columns, 2)
    assert nearest.tolist() == [[3, 4], [5, -1], [-1, -1], [4, 0], [3, 0], [1, -1]]
