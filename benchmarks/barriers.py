"""Zones beside barriers of very many vertices."""

import resource
import time
from collections.abc import Iterator

import geopandas as gpd
import numpy as np
import shapely

import geoload as gl
from benchmarks.measure import Figure, peak_gb
from geoload.sample.planted import planted_city

METERS = 5000
SIZES = (10**5, 10**6)


def outlines(vertices: int, bounds: np.ndarray) -> dict[str, list[shapely.Geometry]]:
    """Return a saw with teeth of 20 m, a lake with such a shore, a coast and many small plots."""
    rng, (low, high) = np.random.default_rng(0), bounds.reshape(2, 2) @ [1, 1j]
    along, teeth_m = np.linspace(0, 1, vertices), rng.uniform(-10, 10, vertices)
    across = 1j * (high - low) / abs(high - low)
    saw = low + along * (high - low) + teeth_m * across
    lake = (low + high) / 2 + (abs(high - low) / 8 + teeth_m) * np.exp(2j * np.pi * along)
    # A random walk is rough at every scale, as a coast is.
    walk = rng.normal(0, abs(high - low) / 10 / vertices**0.5, vertices).cumsum()
    coast = low + along * (high - low) + walk * across
    x, y = rng.uniform(bounds[:2], bounds[2:], (vertices // 5, 2)).T
    xy = [np.column_stack([line.real, line.imag]) for line in (saw, lake, coast)]
    return {
        "A line with teeth of 20 m": [shapely.LineString(xy[0])],
        "A polygon with such teeth": [shapely.Polygon(xy[1][:-1])],
        "A line that is rough at every scale": [shapely.LineString(xy[2])],
        "Squares of 1 m, where nothing can be boxed": [*shapely.box(x, y, x + 1, y + 1)],
    }


def figures() -> Iterator[Figure]:
    city, cells = planted_city(METERS), {}
    gl.find_zones(city.meters, city.types, [city.river], test_zones=False)
    for vertices in SIZES:
        for name, shapes in outlines(vertices, city.meters.total_bounds).items():
            barrier, start = gpd.GeoSeries(shapes, crs=city.meters.crs), time.process_time()
            gl.find_zones(city.meters, city.types, [barrier], test_zones=False)
            cells.setdefault(name, []).append(f"{time.process_time() - start:.1f} s")
        used = resource.getrusage(resource.RUSAGE_SELF)
        cells.setdefault("The most memory", []).append(f"{peak_gb(used):.1f} GB")
    yield from (Figure(name, *row) for name, row in cells.items())
