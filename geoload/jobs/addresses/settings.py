"""The options and outputs of `geoload addresses`."""

from geoload.jobs.job import EXCLUDED, REPORT, Job, Output
from geoload.jobs.options import Source, option
from geoload.jobs.shared_options import CustomerSettings, WithLayers


class AddressSettings(WithLayers, CustomerSettings):
    """The settings of `geoload addresses`."""

    addresses: Source = option(
        "Layer of address points, or a table with coordinates. It needs no id column.",
        "points",
        kw_only=False,
        label="Addresses",
    )
    bill_column: str | None = option(
        "Column of the addresses with a month's use in kWh, to which the week is scaled.",
        default=None,
        label="Column of monthly use (kWh)",
        column_of="addresses",
    )


JOB = Job(
    "addresses",
    "Customers without a smart meter",
    "Give address points their zone, likely type and expected week.",
    AddressSettings,
    "run_addresses",
    (
        Output("ESTIMATES", "Addresses with estimates", "addresses.gpkg", "addresses"),
        Output("EXPECTED_WEEKS", "Expected weeks", "expected_weeks.parquet"),
        EXCLUDED,
        REPORT,
    ),
)
