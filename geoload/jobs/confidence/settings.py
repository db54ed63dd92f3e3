"""The options and outputs of `geoload confidence`."""

from geoload.jobs.job import EXCLUDED, REPORT, Job, Output
from geoload.jobs.options import option
from geoload.jobs.shared_options import WithReadings, WithZones


class ConfidenceSettings(WithZones, WithReadings):
    """The settings of `geoload confidence`."""

    refits: int = option(
        "How often types and zones are drawn again. Each time takes about as long as the first.",
        default=20,
        minimum=2,
        maximum=1000,
        label="Number of refits",
    )
    seed: int = option(
        "Fixes which weeks are drawn.", default=0, minimum=0, maximum=2**31 - 1, advanced=True
    )


JOB = Job(
    "confidence",
    "Confidence in zones",
    "Refit types and zones on resampled weeks, and map how surely each meter is in its zone.",
    ConfidenceSettings,
    "run_confidence",
    (
        Output("ZONE_CONFIDENCE", "Confidence per zone", "zone_confidence.gpkg", "zone_confidence"),
        Output(
            "METER_CONFIDENCE", "Confidence per meter", "meter_confidence.gpkg", "meter_confidence"
        ),
        EXCLUDED,
        REPORT,
    ),
)
