"""The meter layer's own columns, which every layer of meters carries on."""

import geopandas as gpd
import pandas as pd
from pandas.api.types import infer_dtype

METER_FIELDS = [
    "meter_id",
    "type",
    "zone",
    "stability",
    "commercial",
    "within",
    "in_zone",
    "reason",
]
"""What geoload writes into the layer `meters`."""

WORKING_COLUMNS = ["around", "connected_kw", "geometry"]
FILE_FIELDS = ["fid", "geom"]


def own_columns(meters: pd.DataFrame) -> pd.DataFrame:
    """Return the columns of a result's meters that came with the user's layer."""
    ours = [*METER_FIELDS, *WORKING_COLUMNS, getattr(meters, "active_geometry_name", None)]
    ours += ["name"] if "in_zone" in meters else []
    return pd.DataFrame(meters.drop(columns=ours, errors="ignore"))


def set_apart(own: pd.DataFrame, taken: list[str], prefix: str = "own_") -> pd.DataFrame:
    """Put `prefix` before each name that is `taken` in any letter case, as in a GeoPackage.

    >>> list(set_apart(pd.DataFrame(columns=["Zone", "kva", "KVA", "fid"]), ["zone"]))
    ['own_Zone', 'kva', 'own_KVA', 'own_fid']
    """
    used, names = {name.casefold() for name in (*taken, *FILE_FIELDS)}, []
    for name in map(str, own.columns):
        while name.casefold() in used:
            name = prefix + name
        used.add(name.casefold())
        names.append(name)
    return own.set_axis(names, axis=1)


def with_own_columns(layer: gpd.GeoDataFrame, own: pd.DataFrame) -> gpd.GeoDataFrame:
    """Add the `own` columns, by meter id, to a layer that has `meter_id`."""
    own = set_apart(own, [*layer.columns]).set_axis(own.index.astype("str"))
    odd = [name for name, column in own.items() if _has_no_field_type(column)]
    own = own.astype(dict.fromkeys(odd, "str")).reindex(layer["meter_id"].astype("str"))
    shape = layer.geometry.name
    return layer.join(own.set_axis(layer.index))[[*layer.columns.drop(shape), *own, shape]]


def _has_no_field_type(column: pd.Series) -> bool:
    is_mixed = column.dtype.kind == "O" and infer_dtype(column) not in ("string", "boolean", "date")
    return is_mixed or column.dtype.kind in "mc" or column.dtype in ("float16", "uint64")
