"""The tables and layers of a result."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

import geopandas as gpd
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from geoload.core import progress
from geoload.core.errors import InputError
from geoload.core.threads import ahead
from geoload.io.formats import gdal
from geoload.io.results import shapefiles
from geoload.io.results.curves import Curves, write_curves
from geoload.io.results.edits import WRITTEN_AT
from geoload.io.results.folder import NotWrittenError
from geoload.io.results.saved_models import SavedModel, write_model


@dataclass(frozen=True)
class Parts:
    """A table for a Parquet file, too large to hold whole. `make` yields its rows in parts."""

    make: Callable[[], Iterator[pd.DataFrame]]


@dataclass(frozen=True)
class Layers:
    """Several layers for one GeoPackage."""

    by_name: Mapping[str, gpd.GeoDataFrame]


Content: TypeAlias = pd.DataFrame | Parts | Layers | Curves | SavedModel | str

GEOPACKAGE = "zones.gpkg"

CSV_ROWS = 2**20

# A spreadsheet runs a cell that starts so, unless the cell is a plain number.
FORMULA = r"(?s)^(?![+-]?\d+(\.\d+)?$)(?=\s*[=+\-@]|[\t\r])"
STAMP = r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d:[\d.]+([+-][\d:]+)?)?"


def write_file(content: Content, path: Path, format: str = "gpkg") -> None:
    """Write text, curves, a model, a table as Parquet or CSV, or a layer, also in `format`."""
    if isinstance(content, str):
        path.write_text(content, encoding="utf-8")
    elif isinstance(content, Curves):
        write_curves(content, path)
    elif isinstance(content, Parts):
        _write_parquet(content.make(), path)
    elif isinstance(content, Layers):
        write_layers(content.by_name, path, format)
    elif isinstance(content, SavedModel):
        write_model(content, path)
    elif isinstance(content, gpd.GeoDataFrame):
        for ending in dict.fromkeys([path.suffix, f".{format}"]):
            write_layer(content, path.with_suffix(ending))
    elif path.suffix == ".parquet":
        _write_parquet(iter([content]), path, loads_repeat=True)
    else:
        _write_csv(content, path)


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        for at in range(0, max(len(table), 1), CSV_ROWS):
            rows = _as_plain_text(table.iloc[at : at + CSV_ROWS])
            rows.to_csv(file, header=not at, index=False, lineterminator="\n")


def _write_parquet(parts: Iterator[pd.DataFrame], path: Path, loads_repeat: bool = False) -> None:
    """Write the parts as one table, with categories as plain text."""
    first = next(parts)
    text = dict.fromkeys(first.select_dtypes("category"), "str")
    schema = pa.Schema.from_pandas(first.head().astype(text), preserve_index=False)
    # Rounded readings repeat. Forecasts hardly do, and looking for it would be most of the work.
    repeating = [one.name for one in schema if loads_repeat or not pa.types.is_floating(one.type)]
    with pq.ParquetWriter(path, schema, compression="zstd", use_dictionary=repeating) as file:
        tables = (pa.Table.from_pandas(one, preserve_index=False) for one in chain([first], parts))
        ready = ahead(table.cast(schema) for table in tables)
        for table in progress.track(ready, "Writing the result"):
            file.write_table(table)


def _as_plain_text(table: pd.DataFrame) -> pd.DataFrame:
    text = table.select_dtypes(["object", "str", "category"]).columns
    return table.assign(**{name: _guarded(table[name].astype("str")) for name in text})


def _guarded(cells: pd.Series) -> pd.Series:
    """Most columns need no search for `FORMULA`, which only Python's slow engine can do."""
    odd = cells.str.match("[^0-9A-Za-z]")
    return cells.str.replace(FORMULA, "'", regex=True) if odd.any() else cells


def write_layers(layers: Mapping[str, gpd.GeoDataFrame], path: Path, format: str) -> None:
    """Write the layers into one GeoPackage, and each to a file of its own in another `format`."""
    for name, layer in layers.items():
        write_layer(layer, path, name)
        # Barriers mix lines and polygons, which a shapefile cannot, and users have them already.
        if format != "gpkg" and name != "barriers":
            write_layer(layer, path.with_name(f"{name}.{format}"))


def write_layer(layer: gpd.GeoDataFrame, path: Path, name: str | None = None) -> None:
    """Write a layer in the format that the path's ending names."""
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        layer.to_parquet(path.absolute(), index=False)
        return
    # An empty layer has no geometry to show its kind, so the workflow names it.
    options = {"layer": name or path.stem, "geometry_type": layer.attrs.get("geometry_type")}
    key = pd.DataFrame()
    if suffix == ".geojson":
        layer = layer.to_crs(4326)  # The only CRS that the GeoJSON standard allows.
    elif suffix == ".gpkg":
        options["dataset_options"] = {"VERSION": "1.3"}  # Older QGIS warns about 1.4.
    elif suffix == ".shp":
        layer, key = shapefiles.fitted(layer)
        options["layer_options"] = {"DBF_DATE_LAST_UPDATE": WRITTEN_AT[:10]}
    try:
        # Both formats note when they were written, so that equal results would differ. And SQLite
        # would wait for the disk after every step.
        quiet = {"OGR_CURRENT_DATE": WRITTEN_AT, "OGR_SQLITE_SYNCHRONOUS": "OFF"}
        with gdal.configured(quiet), gdal.to_write(path) as plain:
            pyogrio.write_dataframe(layer, plain, **options)
    except (DataSourceError, DataLayerError, FileNotFoundError) as error:
        raise NotWrittenError(
            f"{path.name} could not be written: {error}. Check its folder, its ending and the "
            "free space."
        ) from error
    if len(key):
        _write_csv(key, path.with_name(f"{path.stem}_fields.csv"))


def read_layer(folder: str | Path, name: str, file: str = GEOPACKAGE) -> gpd.GeoDataFrame:
    """Read one layer of a result folder."""
    try:
        with gdal.to_read(Path(folder) / file) as path:
            return pyogrio.read_dataframe(path, layer=name)
    except (DataSourceError, DataLayerError) as error:
        raise InputError(
            f'{folder} has no {file} with a layer "{name}". Name a folder that '
            "`geoload zones` or `geoload run` wrote."
        ) from error


def layer_names(path: Path) -> list[str]:
    """Name the layers of a GeoPackage, but for the styles that a GIS has stored in it."""
    with suppress(DataSourceError), gdal.to_read(path) as plain:
        return [name for name, shape in pyogrio.list_layers(plain) if shape]
    return []


def read_table(
    folder: str | os.PathLike, file: str, timezone: str | None = None, **options: Any
) -> pd.DataFrame:
    """Read a table of a result back. Ids are text, and stamps are times in `timezone`.

    `options` go to the reader of Parquet.
    """
    path = Path(folder, file).absolute()
    try:
        if path.suffix == ".parquet":
            return pd.read_parquet(path, **options)
        read = partial(pd.read_csv, path, keep_default_na=False, na_values=[""], low_memory=False)
        ids = [
            name
            for name, cells in read(dtype="str").items()
            if re.fullmatch(r"(.*_)?(id|key|name)", name) or cells.str.match(r"0\d").any()
        ]
        table = read(dtype=dict.fromkeys(ids, "str"))
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read: {error}. Copy the result again.") from error
    for name, cells in table.select_dtypes("str").items():
        guarded = cells.str.startswith("'") & cells.str[1:].str.match(FORMULA)
        table[name] = cells.mask(guarded, cells.str[1:])
        if name not in ids and cells.dropna().str.fullmatch(STAMP).all():
            zone = pd.Timestamp(cells.dropna().iloc[0]).tz
            times = pd.to_datetime(cells, format="ISO8601", utc=zone is not None)
            table[name] = times.dt.tz_convert(timezone or zone) if zone else times
    return table
