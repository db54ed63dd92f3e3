"""Groups of options that jobs share. They import nothing heavy, so that `--help` is quick."""

from dataclasses import dataclass
from typing import Any

from geoload.jobs.options import Settings, option


@dataclass(frozen=True, kw_only=True)
class Reading(Settings):
    """How readings are read."""

    unit: str | None = option(
        "choice",
        "Unit of the values, where the file does not name it.",
        choices=("W", "kW", "MW", "Wh", "kWh", "MWh"),
    )
    stamp: str | None = option(
        "choice",
        "Whether a time stamp marks its interval's start or end. Start, unless the file says end.",
        choices=("start", "end"),
        label="Stamps mark start or end",
    )
    cumulative: bool = option(
        "flag",
        "The values are a register's running totals. Use is the rise from one to the next.",
        False,
        label="Values are running totals",
        advanced=True,
    )
    timezone: str | None = option(
        "text",
        "Local time zone, such as Europe/London. Without it, stamps keep their own clock.",
        label="Time zone",
    )
    date_order: str | None = option(
        "choice",
        "Order of day and month, where the dates allow both.",
        choices=("dmy", "mdy", "ymd"),
        advanced=True,
        label="Order of day and month",
    )
    encoding: str = option(
        "text", "Encoding of text files, such as cp1252.", "utf-8", advanced=True
    )
    id_column: str | None = option(
        "text",
        "Column of meter ids in the readings or the meter layer, where its name is unusual.",
        advanced=True,
        label="Column of meter ids",
    )
    time_column: str | None = option(
        "text",
        "Column of time stamps, where its name is unusual.",
        advanced=True,
        label="Column of time stamps",
    )
    value_column: tuple[str, ...] | None = option(
        "text",
        'Column of values. Several are added up. "*" says that each column is a meter.',
        many=True,
        advanced=True,
        label="Columns of values",
    )


@dataclass(frozen=True, kw_only=True)
class ReadingFiles(Reading):
    """The readings, and how to read them."""

    readings: Any = option(
        "file",
        "Files of readings: CSV, xlsx, Parquet, zip, NEM12 or Green Button.",
        required=True,
        many=True,
    )


@dataclass(frozen=True, kw_only=True)
class WithReadings(ReadingFiles):
    """The readings, less the meters that the user does not trust."""

    exclude: tuple[str, ...] | None = option(
        "text",
        "A meter to leave out, or a file that lists some, such as rows of suspects.csv.",
        many=True,
        advanced=True,
        label="Meters to leave out",
        or_file=True,
    )


@dataclass(frozen=True, kw_only=True)
class WithMap(Settings):
    """Where the meters are, and what parts them."""

    meters: Any = option(
        "points", "Layer of meter points, or a table with coordinates.", required=True
    )
    barriers: Any = option(
        "layer",
        "Layer of lines or polygons that no zone crosses, such as rivers or industry.",
        (),
        many=True,
        spelling="barrier",
    )
    crs: str | None = option(
        "crs",
        "CRS of layers and tables that name none, such as EPSG:27700.",
        advanced=True,
        label="CRS of layers that have none",
    )
    commercial_column: str | None = option(
        "text",
        "Column of the meter layer that marks commercial meters. They part zones as barriers do.",
        advanced=True,
        label="Column that marks commercial meters",
        column_of="meters",
    )


@dataclass(frozen=True, kw_only=True)
class FactOptions(Settings):
    """What the figures of a zone need beyond the readings."""

    connected_column: str | None = option(
        "text",
        "Column of the meter layer with the connected load in kW. It gives the demand factors.",
        advanced=True,
        label="Column of connected load",
        column_of="meters",
    )
    bands_kwh: Any = option(
        "text",
        "Limits between the tariff strata, in kWh a month.",
        "130 500 1000",
        advanced=True,
        label="Limits of the tariff strata",
    )


@dataclass(frozen=True, kw_only=True)
class WithZones(Settings):
    """The zones that a planner's question is about."""

    zones: Any = option(
        "folder",
        "Result folder of `geoload zones` or `geoload run`.",
        required=True,
        label="Result folder with zones",
    )


@dataclass(frozen=True, kw_only=True)
class WithWeather(Settings):
    """What moves all meters at once."""

    weather: Any = option(
        "file",
        "Table of time stamps and weather, such as temperature. Add the coming days' forecast.",
    )
    weather_timezone: str | None = option(
        "text",
        "Time zone of the weather's stamps, where it is not that of the readings.",
        advanced=True,
        label="Time zone of the weather",
    )
    country: str | None = option(
        "text",
        "Whose public holidays count as days off: a code such as GB, or AU-NSW for a region.",
        advanced=True,
    )


@dataclass(frozen=True, kw_only=True)
class Seeded(Settings):
    """What every workflow that draws lots takes."""

    preset: str | None = option(
        "choice",
        "Follow the paper's own recipe. Options that you set still hold.",
        choices=("paper",),
        advanced=True,
    )
    seed: int = option(
        "integer",
        "The same input and seed give the same result.",
        0,
        minimum=0,
        maximum=2**31 - 1,
        advanced=True,
    )


@dataclass(frozen=True, kw_only=True)
class Computing(Settings):
    """Where the work is done. It does not change a result, so no result records it."""

    scheduler: str | None = option(
        "text",
        "Address of a Dask scheduler on a trusted network, such as tcp://127.0.0.1:8786.",
        advanced=True,
        label="Address of a Dask scheduler",
    )


@dataclass(frozen=True, kw_only=True)
class Saving(Settings):
    """Where a result goes."""

    out: Any = option("folder", "Folder for the result.", required=True, label="Result folder")
    overwrite: bool = option(
        "flag",
        "Replace an earlier geoload result in the result folder.",
        False,
        label="Replace an earlier result",
    )
    format: str = option(
        "choice",
        "Also write the layers in this format. The GeoPackage is always written.",
        "gpkg",
        choices=("gpkg", "shp", "geojson", "parquet"),
    )


@dataclass(frozen=True, kw_only=True)
class CustomerSettings(WithZones, WithReadings):
    """Readings, and the zones that were drawn from them."""
