import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import shapely
from scipy.spatial import Delaunay

from geoload import InputError, find_zones
from geoload.sample.planted import planted_city
from geoload.spatial import barriers, delineation, permutation
from geoload.spatial.triangles import delaunay

SQUARE = 10**6 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])


def test_triangles_agree_with_qhull():
    rng = np.random.default_rng(0)
    spreads = rng.choice([3000, 100_000], (3000, 1))
    cells = np.vstack(
        [np.unique((rng.normal(size=(3000, 2)) * spreads).astype(int), axis=0), SQUARE]
    )
    ours, theirs = delaunay(cells)[0], Delaunay(cells).simplices
    assert sorted(np.sort(ours).tolist()) == sorted(np.sort(theirs).tolist())


@pytest.mark.parametrize(("rows", "step"), [(1, 1), (12, 1), (12, 40_000)])
def test_no_triangle_of_a_street_or_a_grid_has_a_site_in_its_circle(rows, step):
    cells = np.vstack([step * np.indices((12, rows)).reshape(2, -1).T, SQUARE])
    corners, _ = delaunay(cells)
    # Python's integers are exact at any size.
    x, y = np.moveaxis(cells.astype(object)[corners][:, :, None] - cells, -1, 0)
    areas = np.roll(x, -1, 1) * np.roll(y, 1, 1) - np.roll(y, -1, 1) * np.roll(x, 1, 1)
    assert ((areas * (x * x + y * y)).sum(axis=1) <= 0).all()
    twice = areas[:, :, 0].sum(axis=1)
    assert twice.min() > 0
    assert twice.sum() == 2 * (2 * 10**6) ** 2


def test_threads_change_no_p_value_and_no_score(monkeypatch):
    city, found, scores = planted_city(150), [], []
    types = city.types.sample(frac=1, random_state=0).set_axis(city.types.index)
    for threads, sites in ((1, 1000), (3, 0)):
        for module in (permutation, delineation):
            monkeypatch.setattr(module, "THREADED_SITES", sites)
        monkeypatch.setattr(pa, "cpu_count", lambda threads=threads: threads)
        zones = find_zones(city.meters, types, n_zones=4)
        found.append([zones.structure_p, *zones.zones["p_value"]])
        scores.append(zones.holdout)
    assert found[0] == found[1]
    pd.testing.assert_frame_equal(*scores)
    assert 0.01 < np.median(found[0]) < 1


def jagged(kind, vertices=30_000):
    """Return a saw or a lake with teeth, and a meter's place in a gap between the teeth."""
    along = np.linspace(0, 1, vertices)
    teeth = np.random.default_rng(0).uniform(-6, 6, vertices) * (np.abs(along - 0.5) > 0.004)
    if kind == "line":
        points = (along - 0.5) * 1400 * (1 + 1j) + teeth * (1j - 1) / 2**0.5
        return shapely.LineString(np.c_[points.real, points.imag]), (-2, 2)
    points = ((250 + teeth) * np.exp(2j * np.pi * along))[:-1]
    island = shapely.box(-100, -100, 100, 100).exterior
    return shapely.Polygon(np.c_[points.real, points.imag], [island]), (-253, 0)


@pytest.mark.parametrize(("kind", "crs"), [("line", 32632), ("polygon", 4326)])
def test_no_zone_crosses_a_jagged_barrier_and_no_meter_beside_it_is_lost(kind, crs):
    shape, beside = jagged(kind)
    xy = np.vstack([np.random.default_rng(1).uniform(-500, 500, (600, 2)), beside])
    meters, barrier = (
        gpd.GeoSeries(shapes, crs=32632).translate(500_000, 5e6)
        for shapes in (shapely.points(xy), [shape])
    )
    types = pd.Series(0, meters.index)
    found = find_zones(meters.to_frame("geometry"), types, [barrier.to_crs(crs)], test_zones=False)
    assert [note.data["vertices"] > 29_000 for note in found.notes if note.code == "barrier_boxed"]
    assert found.barriers.count_coordinates().sum() < 5000
    assert len(found.zones) == 2
    for layer in (found.zones, found.links):
        assert layer.sindex.query(barrier[0], "intersects").size == 0
    on_it = found.excluded["meter_id"][found.excluded["code"] == "in_barrier"].astype(int)
    assert meters[on_it].distance(barrier[0]).max() <= 1.001
    assert pd.notna(found.meters["zone"].iloc[-1])


def test_a_barrier_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(barriers, "MOST_VERTICES", 25_000)
    city = planted_city(100)
    plots = gpd.GeoSeries([city.meters.geometry.iloc[0].buffer(1, 1)] * 6000, crs=city.meters.crs)
    with pytest.raises(InputError, match=r"30,000 vertices .* limit is 25,000"):
        find_zones(city.meters, city.types, [plots])
