"""A synthetic city whose true zones are known, for tests and benchmarks."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from geoload.core.errors import InputError

CRS = "EPSG:32632"
CORNER = np.array([480_000, 5_200_000])
SPACING_M = 40
TYPES = 3


@dataclass(frozen=True, eq=False)
class PlantedCity:
    """Synthetic `meters`, their `types`, their true `zones` and the `river` that parts them."""

    meters: gpd.GeoDataFrame
    types: pd.Series
    zones: pd.Series
    river: gpd.GeoSeries


def planted_city(
    n: int = 5000, *, contrary: float = 0.3, blocks: int = 3, seed: int = 0
) -> PlantedCity:
    """Scatter homes over a square of neighbourhoods that a river winds through.

    Parameters
    ----------
    n
        The number of meters.
    contrary
        The share of homes that have another type than their neighbourhood.
    blocks
        Neighbourhoods along each side. Adjacent ones differ in type, and the river makes two
        true zones of each one that it crosses.
    seed
        Seeds everything but the river.

    Examples
    --------
    >>> city = planted_city(500, contrary=0)
    >>> int(city.types.groupby(city.zones).nunique().max())
    1
    """
    if n < 1 or blocks < 1 or not 0 <= contrary <= 1:
        raise InputError("A planted city needs n and blocks of 1 or more, and contrary in 0 to 1.")
    rng = np.random.default_rng(seed)
    side_m = SPACING_M * np.sqrt(n)
    xy = rng.random((n, 2))
    # Three types colour a honeycomb so that no two adjacent cells are alike.
    row, column = np.divmod(np.arange(blocks**2), blocks)
    centres = np.column_stack([column + 0.25 + row % 2 / 2, row + 0.5])
    centres = (centres + rng.uniform(-0.12, 0.12, centres.shape)) / blocks
    neighbourhood = KDTree(centres).query(xy)[1]
    usual = ((column + 2 * (row % 2)) % TYPES)[neighbourhood]
    types = (usual + (rng.random(n) < contrary) * rng.integers(1, TYPES, n)) % TYPES

    along = np.linspace(-0.1, 1.1, 241)
    course = 0.45 + 0.08 * np.sin(7 * along) + 0.1 * along
    north = xy[:, 1] > np.interp(xy[:, 0], along, course)
    river = shapely.LineString(CORNER + side_m * np.column_stack([along, course]))
    ids = pd.Index(np.char.mod("synthetic-%07d", np.arange(n)), dtype="str", name="meter_id")
    return PlantedCity(
        gpd.GeoDataFrame(geometry=shapely.points(CORNER + side_m * xy), index=ids, crs=CRS),
        pd.Series(types, index=ids, name="type"),
        pd.Series(2 * neighbourhood + north, index=ids, name="zone"),
        gpd.GeoSeries([river], crs=CRS),
    )
