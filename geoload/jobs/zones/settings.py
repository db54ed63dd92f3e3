"""The options and outputs of `geoload zones`."""

from geoload.jobs.job import EXCLUDED, REPORT, Job, Output
from geoload.jobs.options import Settings, Source, option
from geoload.jobs.shared_options import FactOptions, WithDistricts, WithMap, WithReadings
from geoload.jobs.zones.type_settings import TypeRecipe


class ZoneSizes(Settings):
    """How many zones there are, and how large. `find_zones` takes these by the same names."""

    n_zones: int | None = option(
        "An exact number, if you need one. By default it follows from the data.",
        default=None,
        minimum=1,
        label="Number of zones",
    )
    min_meters: int = option(
        "A smaller group joins its neighbour, or gets no zone if it has none.",
        default=5,
        minimum=1,
        label="Fewest meters in a zone",
    )
    max_meters: int | None = option(
        "A zone with more meters is split.",
        default=None,
        minimum=1,
        label="Most meters in a zone",
        advanced=True,
    )
    max_peak_kw: float | None = option(
        "A zone is split if its meters together ever draw more in one hour.",
        default=None,
        minimum=0.001,
        label="Highest coincident peak of a zone (kW)",
        advanced=True,
    )


class ZoneRecipe(TypeRecipe, ZoneSizes):
    """How readings become types, and types become zones."""

    min_months: int = option(
        "Complete months in a row that a meter needs in each year. With 0, one typical week is "
        "enough.",
        default=0,
        minimum=0,
        maximum=12,
        paper=10,
        advanced=True,
        label="Complete months a year that a meter needs",
    )
    stable_only: bool = option(
        "Keep only meters whose type never changes.",
        default=False,
        paper=True,
        advanced=True,
        label="Only meters of constant type",
        hidden=True,
    )
    drop_loosest: bool = option(
        "Leave out the type whose meters are least alike.",
        default=False,
        paper=True,
        advanced=True,
        label="Leave out the loosest type",
        hidden=True,
    )
    neighbours: int = option(
        "Neighbours that a meter needs within the radius, or it is isolated.",
        default=4,
        minimum=1,
        maximum=100,
        advanced=True,
        label="Isolation: neighbours needed",
    )
    radius_m: float | None = option(
        "The radius in which a meter needs neighbours. By default it follows their density.",
        default=None,
        minimum=1,
        paper=1000.0,
        advanced=True,
        label="Isolation: radius (m)",
    )
    zone_rule: str = option(
        "smooth: areas of like load. strict: unbroken runs of one type. "
        "ward and max-p: the methods of PySAL's spopt, for up to 10,000 and 1,000 sites.",
        default="smooth",
        choices=("smooth", "strict", "ward", "max-p"),
        paper="strict",
        advanced=True,
    )


class ZonesSettings(FactOptions, ZoneRecipe, WithDistricts, WithMap, WithReadings):
    """The settings of `geoload zones`."""

    test_zones: bool | None = option(
        "Give each zone its p-value also above 100,000 sites, where that takes minutes.",
        default=None,
        advanced=True,
        label="Test each zone of a large city",
        hidden=True,
    )

    within: str | None = option(
        "Column of the meter layer, such as a feeder or district. No zone holds two of its values.",
        default=None,
        label="Keep each zone within one value of",
        column_of="meters",
        advanced=True,
    )
    network: Source | None = option(
        "Layer of cables or streets. Meters are then neighbours along its lines.",
        "layer",
        default=None,
        label="Network of cables or streets",
        advanced=True,
        shapes=("line",),
    )
    compare_methods: bool = option(
        "Rank the settings of --sweep in the report and in sweep.csv, without taking the best.",
        default=False,
        paper=True,
        advanced=True,
        label="Compare the clustering methods",
        hidden=True,
    )
    compare_rules: bool = option(
        "Score every zone rule on the same held-out sites, in the report and in rules.csv.",
        default=False,
        advanced=True,
        label="Compare the zone rules",
    )


ZONE_OUTPUTS = (
    Output("ZONES", "Zones", "zones.gpkg", "zones"),
    Output("LINKS", "Links within zones", "zones.gpkg", "links", by_default=False),
    Output("BORDERS", "Borders", "zones.gpkg", "borders", by_default=False),
    Output("CLUSTERS", "Local clusters", "zones.gpkg", "clusters", by_default=False),
    Output("TYPED_METERS", "Meters by type", "zones.gpkg", "meters"),
    EXCLUDED,
    Output("EMPTY_DISTRICTS", "Empty districts", "empty_districts.csv", by_default=False),
    REPORT,
)


JOB = Job(
    "zones",
    "Load types and zones",
    "Find load types, and draw zones of like customers that cross no barrier.",
    ZonesSettings,
    "run_zones",
    ZONE_OUTPUTS,
    plain=("readings", "meters", "barriers", "unit", "n_zones", "k", "overwrite"),
)
