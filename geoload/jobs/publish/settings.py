"""The options and outputs of `geoload publish`."""

from geoload.jobs.job import REPORT, Job, Output
from geoload.jobs.options import Settings, ZonesInput, option


class PublishSettings(Settings):
    """The settings of `geoload publish`."""

    zones: ZonesInput = option(
        "Result folder of `geoload zones` or `geoload run`.",
        "folder",
        kw_only=False,
        label="Result folder with zones",
        also_argument=True,
    )
    min_meters: int = option(
        "A zone with fewer meters is withheld.",
        default=15,
        minimum=2,
        label="Fewest meters in a published zone",
    )
    max_share: float = option(
        "One meter above this share of the energy withholds a zone, and of the peak, that peak.",
        default=0.15,
        minimum=0,
        maximum=1,
        label="Largest share of one meter (0 to 1)",
    )
    grid_m: float | None = option(
        "Side of the squares that outlines are drawn in: 100 m, or more in a sparse or vast area.",
        default=None,
        minimum=50,
        maximum=50_000,
        advanced=True,
        label="Side of the grid's squares (m)",
    )


JOB = Job(
    "publish",
    "Zones fit to publish",
    "Write coarse zone outlines and their figures, and nothing about any single meter.",
    PublishSettings,
    "run_publish",
    (Output("PUBLIC_ZONES", "Published zones", "zones.gpkg", "zones"), REPORT),
    published=True,
)
