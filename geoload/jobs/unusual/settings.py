"""The settings of `geoload unusual`, `geoload addresses` and `geoload hotspots`."""

from dataclasses import dataclass
from typing import Any

from geoload.jobs.job import EXCLUDED, REPORT, Job, Output
from geoload.jobs.options import option
from geoload.jobs.shared_options import WithReadings, WithZones


@dataclass(frozen=True, kw_only=True)
class CustomerSettings(WithZones, WithReadings):
    """Readings and their zones: all that `geoload unusual` takes."""


@dataclass(frozen=True, kw_only=True)
class AddressSettings(CustomerSettings):
    """The settings of `geoload addresses`."""

    addresses: Any = option(
        "points",
        "Layer of address points, or a table with coordinates. It needs no id column.",
        required=True,
        label="Addresses",
    )
    bill_column: str | None = option(
        "text",
        "Column of the addresses with a month's use in kWh, to which the week is scaled.",
        label="Column of monthly use (kWh)",
        column_of="addresses",
    )
    crs: str | None = option(
        "crs",
        "CRS of layers and tables that name none, such as EPSG:27700.",
        advanced=True,
        label="CRS of layers that have none",
    )


@dataclass(frozen=True, kw_only=True)
class HotspotSettings(CustomerSettings):
    """The settings of `geoload hotspots`."""

    false_share: float = option(
        "number",
        "Share of the marked sites that may be chance: the false discovery rate.",
        0.05,
        minimum=0,
        maximum=1,
        advanced=True,
        label="False discovery rate",
    )


JOBS = [
    Job(
        "unusual",
        "Unusual customers",
        "Rank meters that look like a business, or unlike their zone, as leads to check.",
        CustomerSettings,
        "customers:run_unusual",
        (Output("UNUSUAL", "Meters by how unusual", "unusual.gpkg", "unusual"), EXCLUDED, REPORT),
    ),
    Job(
        "addresses",
        "Customers without a smart meter",
        "Give address points their zone, likely type and expected week.",
        AddressSettings,
        "customers:run_addresses",
        (
            Output("ESTIMATES", "Addresses with estimates", "addresses.gpkg", "addresses"),
            Output("EXPECTED_WEEKS", "Expected weeks", "expected_weeks.parquet"),
            EXCLUDED,
            REPORT,
        ),
    ),
    Job(
        "hotspots",
        "Hot spots of peak load",
        "Map where high or low peaks lie together more than chance would put them.",
        HotspotSettings,
        "customers:run_hotspots",
        (
            Output("HOTSPOTS", "Clusters of peak load", "hotspots.gpkg", "hotspots"),
            EXCLUDED,
            REPORT,
        ),
    ),
]
