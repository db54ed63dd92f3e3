"""Outlines for districts that only a column names."""

from collections.abc import Sequence

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geoload.core.crs import metric_crs
from geoload.spatial.layout import Ground, Layout
from geoload.spatial.polygons import MIN_MARGIN_M


def outlines_around(
    points: gpd.GeoSeries, zone: pd.Series, barriers: Sequence[gpd.GeoDataFrame]
) -> gpd.GeoSeries:
    """Return, by `zone`, the land nearest to each district's points, as drawn zones have it.

    A site goes to the district with the most meters there. A district that wins no land, as one
    of a substation's feeders may, gets discs around its meters, which overlap the winner's land.
    """
    ground, everyone = Ground.survey(points, barriers), np.ones(len(points), bool)
    layout = Layout.build(ground, everyone, everyone)
    claims = pd.DataFrame({"site": layout.mesh.site, "zone": zone.to_numpy(int)}).value_counts()
    claims = claims.sort_index().sort_values(ascending=False, kind="stable").reset_index()
    owner, winners = pd.factorize(claims.drop_duplicates("site").sort_values("site")["zone"])
    land = layout.polygons(owner).set_axis(winners)
    land = land[land.count_coordinates() > 0]
    landless = ~zone.isin(land.index).to_numpy()
    discs = shapely.buffer(shapely.points(ground.xy_m[landless]), MIN_MARGIN_M, quad_segs=6)
    joined = {
        number: shapely.multipolygons(shapely.get_parts(shapely.union_all(discs[rows])))
        for number, rows in zone[landless].groupby(zone[landless]).indices.items()
    }
    small = ground.plane.layer(np.array([*joined.values()], object)).set_axis([*joined])
    return pd.concat([land, small]) if joined else land


def area_km2(outlines: gpd.GeoSeries) -> pd.Series:
    """Return areas on the ground, and null where there is no outline."""
    if outlines.isna().all():
        return pd.Series(np.nan, outlines.index)
    return outlines.to_crs(metric_crs(outlines.dropna())).area / 1e6
