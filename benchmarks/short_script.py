"""From sydney's readings to zones, beside tslearn and spopt joined by a short script."""

import os
from collections.abc import Iterator
from functools import partial

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from libpysal.graph import Graph
from scipy.sparse import coo_array
from sklearn.metrics import adjusted_rand_score
from spopt.region import Skater
from tslearn.clustering import TimeSeriesKMeans

import geoload as gl
from benchmarks.measure import DATA, Figure, seconds

FOLDER = DATA / "sydney"
FILES = FOLDER / "readings.parquet", FOLDER / "locations.csv", FOLDER / "water.geojson"
SOFT_DTW = {"gamma": 10.0, "global_constraint": "sakoe_chiba", "sakoe_chiba_radius": 2}


def script(k: int, n_zones: int, by_month: bool) -> pd.Series:
    """Draw zones, and return each meter's type. It is told the numbers that geoload must find."""
    rows = pd.read_parquet(FILES[0]).dropna()
    start = (rows["timestamp"] - pd.Timedelta("15min")).dt
    keys = [rows["meter_id"], start.month * by_month, start.day_of_week * 24 + start.hour]
    weeks = rows["value"].groupby(keys).mean().unstack().dropna()
    weeks = weeks.div(weeks.abs().mean(axis=1), axis=0).dropna()
    model = TimeSeriesKMeans(k, metric="softdtw", metric_params=SOFT_DTW, random_state=0)
    labels = pd.Series(model.fit(weeks.to_numpy(float)).labels_, weeks.index)
    shapes = weeks.groupby(level=0).mean()

    table = pd.read_csv(FILES[1], index_col=0).join(shapes, how="inner").dropna()
    sites = table.groupby(["lon", "lat"]).mean()
    points = gpd.GeoSeries(shapely.points(sites.index.to_frame()), crs=4326)
    links = Graph.build_triangulation(points.to_crs(points.estimate_utm_crs())).adjacency
    ends = links.index.to_frame().to_numpy()
    lines = shapely.linestrings(points.get_coordinates().to_numpy()[ends])
    dry = ~shapely.intersects(gpd.read_file(FILES[2]).to_crs(4326).union_all(), lines)
    graph = Graph.from_sparse(coo_array((np.ones(dry.sum()), ends[dry].T), (len(sites),) * 2))
    large = graph.component_labels.groupby(graph.component_labels).transform("size") >= 5
    kept = gpd.GeoDataFrame(sites.reset_index(drop=True), geometry=points)[large]
    weights = graph.subgraph(kept.index).to_W()
    Skater(kept, weights, [*shapes], n_zones, floor=5, islands="ignore").solve()
    return pd.get_dummies(labels).groupby(level=0).sum().idxmax(axis=1)


def _timed(k: int, n_zones: int, by_month: bool) -> tuple[float, pd.Series]:
    found = []
    return seconds(lambda: found.append(script(k, n_zones, by_month)), repeats=1), found[0]


def same_steps() -> None:
    """Clean the readings too, but leave out the tests and facts, which the script lacks."""
    readings = gl.clean(gl.read_readings(FILES[0], unit="MW", stamp="end")).readings
    types = gl.cluster_profiles(gl.typical_weeks(readings))
    meters = gl.proximity_filter(gl.read_meters(FILES[1])).meters
    gl.find_zones(meters, types, [gl.read_barriers(FILES[2])], holdout=False, test_zones=False)


def figures() -> Iterator[Figure]:
    os.environ["GEOLOAD_CACHE"] = "off"
    whole_job = partial(gl.run_zones, *FILES, unit="MW", stamp="end")
    study = whole_job()
    steps_s, job_s = seconds(same_steps, 2), seconds(whole_job, 2)
    TimeSeriesKMeans(2, metric="softdtw", metric_params=SOFT_DTW, max_iter=1).fit(np.eye(8))
    for what, by_month in {"One mean week a meter": False, "A typical week a month": True}.items():
        took_s, types = _timed(study.types.k, len(study.zones.zones), by_month)
        both = pd.concat([types, study.types.by_meter], axis=1).dropna()
        yield Figure(
            what,
            f"{took_s:.0f} s",
            *(f"{ours:.1f} s, {took_s / ours:.0f} times faster" for ours in (steps_s, job_s)),
            f"{adjusted_rand_score(*both.T.to_numpy()):.2f}",
        )
