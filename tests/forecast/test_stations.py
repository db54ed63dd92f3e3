import geopandas as gpd
import numpy as np
import pandas as pd

from geoload.core.stations import Stations
from geoload.forecast.stations import by_weather

HOURS = pd.date_range("2024-01-01", periods=26 * 168, freq="h")
RNG = np.random.default_rng(0)
DRIFT = pd.DataFrame(RNG.normal(size=(len(HOURS), 7)), HOURS).ewm(halflife=24).mean() * 20
DEGREES = DRIFT.iloc[:, :6].add(10 + 2 * DRIFT[6], axis=0)
AREA = pd.DataFrame({"temp": DEGREES.mean(axis=1), "wind": 3.0})
WEST, EAST = DEGREES[[0, 1, 2]].mean(axis=1), DEGREES[[3, 4, 5]].mean(axis=1)
LOAD = pd.DataFrame(
    {
        "heated": (14 - WEST).clip(lower=0),
        "cooled": (EAST - 8).clip(lower=0).where(HOURS >= "2024-03-15"),
        "new": (14 - WEST).clip(lower=0).where(HOURS >= "2024-06-01"),
        "factory": 5.0,
    }
) + RNG.normal(size=(len(HOURS), 4))


def temperatures(block, stations, points=None, weather=AREA):
    groups = by_weather(weather, stations, points, block)
    return {meter: table["temp"] for at, table in groups for meter in block.columns[at]}


def test_meters_get_the_stations_that_drive_them_however_blocks_are_cut():
    expected = {"heated": WEST, "cooled": EAST, "new": AREA["temp"], "factory": AREA["temp"]}
    together = temperatures(LOAD, Stations(DEGREES))
    for meter, degrees in expected.items():
        np.testing.assert_allclose(together[meter], degrees)
        np.testing.assert_allclose(temperatures(LOAD[[meter]], Stations(DEGREES))[meter], degrees)


def test_on_a_map_meters_get_the_near_stations_and_unknown_hours_stay_unknown():
    stations = Stations(DEGREES, gpd.GeoSeries.from_xy(range(6), [50] * 6, crs=4326))
    points = gpd.GeoSeries.from_xy([4.9, 0.5], [50, 50], index=["heated", "new"], crs=4326)
    found = temperatures(LOAD, stations, points.to_crs(3857), AREA.mask(AREA.shift(-5).isna()))
    for meter, degrees in {"heated": DEGREES[5], "new": DEGREES[[0, 1]].mean(axis=1)}.items():
        np.testing.assert_allclose(found[meter][:-5], degrees[:-5])
        assert found[meter][-5:].isna().all()
    np.testing.assert_allclose(found["cooled"][:-5], EAST[:-5])
