"""Where the meters and the barriers are."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geoload.core.errors import InputError, count, some
from geoload.io.formats.layers import KEY, Crs, check_coordinates, open_layers
from geoload.io.formats.tables import Source, arrow
from geoload.io.parse import cells, names


class IdColumns(NamedTuple):
    """The `names` of columns that make an id. Unless they are `required`, the usual ones do too."""

    names: Sequence[str]
    required: bool = False


def read_meters(
    source: Source,
    *,
    crs: Crs = None,
    id_column: str | Sequence[str] | None = None,
    encoding: str | None = None,
    layer: str | None = None,
) -> gpd.GeoDataFrame:
    """Read meter locations from a layer of points or polygons, or from a table with coordinates.

    Parameters
    ----------
    source
        A local file or a (Geo)DataFrame. "path|layername=NAME" names a layer, as in QGIS.
    crs
        The CRS of a source that states none. Columns lon and lat need none.
    id_column
        The column of meter ids, or several that make one. If the table lacks it,
        the usual names are tried.
    encoding
        That of a text table or a shapefile.
    layer
        The layer to read, if the file has several with points.

    Returns
    -------
    GeoDataFrame
        Points in the source's CRS, indexed by `meter_id` as text, with the other columns.
        A polygon gives a point inside it.
        A meter with blank or 0, 0 coordinates has a null geometry.

    Examples
    --------
    >>> read_meters(pd.DataFrame({"ID": [7.0], "lon": [8.5], "lat": [47.4]})).index.tolist()
    ['7']
    """
    given = [id_column] if isinstance(id_column, str) else id_column or ()
    return one_per_meter(*read_meter_rows(source, crs, IdColumns(given), encoding, layer))


def read_meter_rows(
    source: Source,
    crs: Crs,
    id_columns: IdColumns,
    encoding: str | None,
    layer: str | None = None,
    *,
    or_table: bool = False,
) -> tuple[gpd.GeoDataFrame, str]:
    """Return the rows as they are written, by meter id, and the place that they are from.

    With `or_table`, no meter needs coordinates.
    """
    layers = open_layers(source, {0}, crs, encoding, layer, keyed=True, or_table=or_table)
    if all(one.geom_type.str.endswith("Polygon").any() for one in layers.values()):
        layers = open_layers(source, {0, 2}, crs, encoding, layer, keyed=True, or_table=or_table)
    if len(layers) > 1:
        raise InputError(f"Several layers may hold the meters. Name one of {some(layers, 12)}.")
    ((place, table),) = layers.items()
    meters = _indexed(table.set_geometry(_points(table, place), crs=table.crs), place, id_columns)
    if meters.geometry.isna().all() and not or_table:
        raise InputError(f"{place}: no meter has coordinates. Export it again with them.")
    check_coordinates(meters, place)
    return meters if meters.crs else meters.set_crs(4326), place


def one_per_meter(rows: gpd.GeoDataFrame, place: str) -> gpd.GeoDataFrame:
    """Keep one of the `read_meter_rows` for each meter, and give columns of numbers their type."""
    text = rows.select_dtypes("str")
    return _each_once(rows.assign(**{c: _numbers_or_text(text[c]) for c in text}), place)


def read_barriers(
    source: Source, *, crs: Crs = None, encoding: str | None = None
) -> gpd.GeoDataFrame:
    """Read the lines and polygons that no zone may cross.

    Parameters
    ----------
    source
        A local layer, a table with a WKT column, or a (Geo)DataFrame. All line and polygon
        layers of a file are read, unless "path|layername=NAME" names one.
    crs
        The CRS of a source that states none.
    encoding
        That of a text table or a shapefile.

    Returns
    -------
    GeoDataFrame
        Lines and polygons in the CRS of the first layer. Points among them are dropped.

    Examples
    --------
    >>> river = pd.DataFrame({"wkt": ["LINESTRING (8.5 47.3, 8.6 47.4)"]})
    >>> read_barriers(river, crs=4326).geom_type.tolist()
    ['LineString']
    """
    layers = open_layers(source, {1, 2}, crs, encoding)
    found = []
    for place, layer in layers.items():
        shapes = layer[~(layer.geometry.isna() | layer.geometry.is_empty)]
        if (shapes.geom_type == "GeometryCollection").any():
            shapes = shapes.explode()
        barriers = shapes[shapely.get_dimensions(shapes.geometry.array) > 0]
        if len(shapes) and barriers.empty and len(layers) == 1:
            raise InputError(f"{place} holds only points. Give lines, or for a barrier polygons.")
        check_coordinates(barriers, place)
        found.append(barriers)
    if filled := [layer for layer in found if len(layer)]:
        whole = pd.concat([layer.to_crs(filled[0].crs) for layer in filled], ignore_index=True)
    else:
        whole = found[0] if found[0].crs else found[0].set_crs(4326)
    if isinstance(source, str | PathLike):
        whole.attrs = {"source": Path(source).name}  # Findings name it, and are handed on.
    return whole


def _points(table: gpd.GeoDataFrame, place: str) -> np.ndarray:
    shapes = table.geometry.to_numpy().copy()
    # A parcel's centroid may lie outside it, and so across a river.
    areas = (shapely.get_dimensions(shapes) == 2) & ~shapely.is_empty(shapes)
    shapes[areas] = shapely.point_on_surface(shapely.make_valid(shapes[areas]))
    wrong = (shapely.get_num_coordinates(shapes) > 1) | (shapely.get_dimensions(shapes) > 0)
    wrong &= ~shapely.is_empty(shapes)
    if wrong.any():
        raise InputError(
            f"{place}: meters must be single points or polygons, but it holds "
            f"{some(table.geom_type[wrong].unique())}. Give a point layer, such as their centroids."
        )
    xy, rows = shapely.get_coordinates(shapes, return_index=True)
    real = np.isfinite(xy).all(axis=1) & xy.any(axis=1)
    points = np.full(len(shapes), None)
    points[rows[real]] = shapely.points(xy[real])
    return points


def _indexed(table: gpd.GeoDataFrame, place: str, wanted: IdColumns) -> gpd.GeoDataFrame:
    key = table.attrs.pop(KEY, None)
    levels = [name for name in table.index.names if name and name not in table.columns]
    table = (table.reset_index(levels) if levels else table).rename(columns=str)
    columns = [column for column in table.columns if column != "geometry"]
    given = [names.named(columns, str(name)) for name in wanted.names]
    if wanted.required and None in given:
        missing = f'column "{wanted.names[given.index(None)]}"'
        raise names.no_column(place, missing, columns, "--meter-id-column")
    column = names.usual_id([one for one in columns if one != key])
    # A key that may just number the rows would put meters in each other's places.
    if not column and key and (names.usual_id([key]) or table[key].min() > len(table)):
        column = key
    if not (parts := [*filter(None, given if given and all(given) else [column])]):
        raise names.no_column(place, "column of meter ids", columns, "--meter-id-column")
    ids = cells.as_text(cells.joined_ids([arrow(table[one]) for one in parts], place))
    column = parts[0] if len(parts) == 1 else "/".join(parts)
    located = table.geometry.notna().to_numpy()
    if nameless := int(((ids == "") & located).sum()):
        raise InputError(
            f'{place}: column "{column}" is blank for {count(nameless, "point")}. '
            "Give each its meter id, or name another column with --meter-id-column."
        )
    filler = ids.str.fullmatch(cells.NO_METER) & ~located
    table = table.drop(columns=[column, key, "meter_id"], errors="ignore")
    return table.set_axis(pd.Index(ids, name="meter_id"))[~filler.to_numpy()]


def _numbers_or_text(column: pd.Series) -> pd.Series:
    """Give a column of plain numbers its type. Codes with leading zeros stay text."""
    is_number = column.dropna().str.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d+)?")
    return pd.to_numeric(column) if len(is_number) and is_number.all() else column


def _each_once(meters: gpd.GeoDataFrame, place: str) -> gpd.GeoDataFrame:
    """Keep one row per meter: its first with a location."""
    if meters.index.is_unique:
        return meters
    located = meters.geometry.dropna()
    places = located.get_coordinates().reset_index().drop_duplicates()["meter_id"]
    if len(twice := places[places.duplicated()].unique()):
        raise InputError(
            f"{place} has {count(len(twice), 'meter')} at two or more places ({some(twice)}). "
            "Keep one row for each, or name another column with --meter-id-column."
        )
    meters = meters[meters.geometry.notna() | ~meters.index.isin(located.index)]
    return meters[~meters.index.duplicated()]
