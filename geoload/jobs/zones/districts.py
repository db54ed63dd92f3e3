"""Which of the user's districts each meter is in, by polygons or by a column."""

from dataclasses import dataclass
from typing import Self

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geoload.core.errors import InputError, count, some
from geoload.core.excluded import exclude, exclude_each, first_reasons
from geoload.core.findings import Finding
from geoload.io.formats.district_layers import district_names, one_outline_each
from geoload.spatial.locations import locate

STAGE = "districts"
OUTSIDE = Finding("no_district", "in no district")

ON_EDGE_M = 0.01
"""A point on an outline may fall off it by so much when either is reprojected."""

DEGREE_M = 111_000


@dataclass(frozen=True, eq=False)
class Districts:
    """The user's districts.

    Attributes
    ----------
    names
        All districts, also the empty ones.
    of_meter
        The name of each meter's district, for those that are in exactly one.
    excluded
        Every other meter, with the reason.
    outlines
        The polygons by name, in the meters' CRS. Districts of a column have none.
    """

    names: pd.Index
    of_meter: pd.Series
    excluded: pd.DataFrame
    outlines: gpd.GeoSeries | None = None
    notes: tuple[Finding, ...] = ()

    @classmethod
    def from_column(cls, column: pd.Series) -> Self:
        """Take a column by meter id, in which a meter may have several rows."""
        given = district_names(column).dropna()
        if given.empty:
            raise InputError(
                f'The meters\' column "{column.name}" is empty. Set --districts to one that names '
                "their feeders or districts."
            )
        blank = Finding(OUTSIDE.code, f'in no district: its "{column.name}" is blank')
        nowhere = exclude(STAGE, column.index.difference(given.index), blank)
        of_meter, doubles = _in_one(given)
        return cls(pd.Index(given.unique()), of_meter, first_reasons(nowhere, doubles))

    @classmethod
    def from_outlines(
        cls, outlines: gpd.GeoSeries, meters: gpd.GeoDataFrame, notes: list[Finding]
    ) -> Self:
        """Put each meter in the polygon around it. On a shared border, the layer's first wins."""
        _, located, misplaced = locate(meters)
        # The points move, since the polygons' edges would bend.
        points = meters.geometry[located].to_crs(outlines.crs)
        point, area, on_border = _placed(points, outlines)
        if not len(point):
            raise InputError(
                f"None of the {count(len(points), 'located meter')} lies in a polygon of "
                "--districts. Check the place and the CRS of both layers."
            )
        of_meter, doubles = _in_one(pd.Series(outlines.index[area], points.index[point]))
        nowhere = exclude(STAGE, points.index.delete(point), OUTSIDE)
        if len(ids := points.index[on_border]):
            text = (
                f"On a border between districts: {count(len(ids), 'meter')} ({some(ids)}). Each "
                "counts once, in the district that the layer lists first."
            )
            notes = [*notes, Finding("on_border", text, meters=len(ids))]
        excluded = first_reasons(misplaced, nowhere, doubles)
        return cls(outlines.index, of_meter, excluded, _moved(outlines, meters), tuple(notes))


def _in_one(given: pd.Series) -> tuple[pd.Series, pd.DataFrame]:
    """Part the meters with one name from those with several."""
    given = given[~pd.MultiIndex.from_arrays([given.index, given]).duplicated()]
    several = given.index.duplicated(keep=False)
    names: dict[str, list[str]] = {}
    for meter, name in given[several].items():
        names.setdefault(meter, []).append(name)
    reasons = {
        meter: Finding("several_districts", f"in {len(own)} districts: {some(own)}", names=own)
        for meter, own in names.items()
    }
    return given[~several], exclude_each(STAGE, reasons)


def _placed(points: gpd.GeoSeries, outlines: gpd.GeoSeries) -> tuple[np.ndarray, ...]:
    """Pair points with polygons, by position, and list the points on a shared border."""
    unit_m = outlines.crs.axis_info[0].unit_conversion_factor
    edge = ON_EDGE_M / (DEGREE_M if outlines.crs.is_geographic else unit_m)
    shapes = outlines.to_numpy()
    area, point = points.sindex.query(shapes, "dwithin", distance=edge)
    pairs = pd.DataFrame({"point": point, "area": area, "inside": True}).sort_values("area")
    shared = pairs[pairs["point"].duplicated(keep=False)]
    rims = shapely.boundary(shapes)
    shapely.prepare(rims)
    on_rim = shapely.dwithin(rims[shared["area"]], points.to_numpy()[shared["point"]], edge)
    pairs.loc[shared.index, "inside"] = ~on_rim
    on_border = pairs[~pairs.groupby("point")["inside"].transform("any")].drop_duplicates("point")
    kept = pd.concat([pairs[pairs["inside"]], on_border]).sort_values(["point", "area"])
    return kept["point"].to_numpy(), kept["area"].to_numpy(), np.sort(on_border["point"])


def _moved(outlines: gpd.GeoSeries, meters: gpd.GeoDataFrame) -> gpd.GeoSeries:
    if outlines.crs == meters.crs:
        return outlines
    # Long edges get vertices, so that they follow their course in the other CRS.
    dense = outlines.segmentize(np.ptp(outlines.total_bounds.reshape(2, 2), axis=0).max() / 200)
    moved = dense.to_crs(meters.crs)
    # A district far away, and so empty, may be no place in the meters' CRS.
    return one_outline_each(moved.where(np.isfinite(moved.bounds).all(axis=1), None))
