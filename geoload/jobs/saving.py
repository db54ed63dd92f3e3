"""The options that say where a result goes. They import nothing heavy."""

from pathlib import Path

from geoload.jobs.options import Settings, option


class Saving(Settings):
    """Where a result goes."""

    out: str | Path = option("Folder for the result.", "folder", label="Result folder")
    overwrite: bool = option(
        "Replace an earlier geoload result in the result folder.",
        default=False,
        label="Replace an earlier result",
    )
    format: str = option(
        "Also write the layers in this format, or with csv and xlsx all tables and layers.",
        default="gpkg",
        choices=("gpkg", "shp", "geojson", "parquet", "csv", "xlsx"),
    )
