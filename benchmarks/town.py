"""A synthetic town with all that the jobs ask for. No setting was chosen on it."""

from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geoload.sample.appliances import daily_swing, household_kw
from geoload.sample.monthly_bills import sample_bills
from geoload.sample.planted import planted_city

HABITS = np.array(["commuter", "at home", "night heating"])
START = pd.Timestamp("2023-10-30")


def write_town(meters: int, weeks: int, readings: Path) -> None:
    """Write half-hourly `readings` with gaps and spikes, and beside them the layers and tables."""
    city, rng = planted_city(meters, contrary=0.2, seed=91), np.random.default_rng(91)
    times = pd.date_range(START, periods=weeks * 336, freq="30min", name="timestamp")
    cold, habits = daily_swing(7 * weeks, rng).repeat(48), HABITS[city.types]
    kwh = np.array([household_kw(habit, times, cold, rng) / 2 for habit in habits]).round(3)
    kwh[rng.random(kwh.shape) < 1e-5] = 9999
    kwh[rng.random(kwh.shape) < 0.002] = np.nan
    for meter in rng.choice(meters, meters // 10):
        kwh[meter, (first := rng.integers(len(times))) : first + 48] = np.nan
    rows = pd.DataFrame(kwh, city.types.index, times).stack().dropna().rename("kWh").reset_index()
    (rows.to_csv if readings.suffix == ".csv" else rows.to_parquet)(readings, index=False)

    folder, points = readings.parent, city.meters.geometry
    city.meters.assign(rating_kw=rng.choice([7, 10, 14], meters)).to_file(folder / "meters.gpkg")
    city.river.to_file(folder / "river.gpkg")
    gpd.GeoDataFrame(geometry=points.translate(9, 7).array).to_file(folder / "addresses.gpkg")
    west, south, east, north = points.total_bounds
    area = shapely.box(west, south, (west + east) / 2, (south + north) / 2)
    gpd.GeoSeries([area], crs=points.crs).to_file(folder / "area.gpkg")
    heating = pd.Series(habits == "night heating", city.types.index, name="heating")
    heating.sample(min(meters, 1000), random_state=91).to_csv(folder / "labels.csv")
    sample_bills(10 * meters, seed=91).drop(columns="planted").to_csv(
        folder / "bills.csv", index=False
    )
    homes = city.types.index[: meters // 10 + 10]
    rows[rows["meter_id"].isin(homes)].to_parquet(folder / "community.parquet", index=False)
