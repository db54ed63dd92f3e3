"""The options and outputs of `geoload consumer`."""

from geoload.jobs.job import REPORT, Job, Output
from geoload.jobs.options import option
from geoload.jobs.shared_options import Seeded, WithReadings


class ConsumerSettings(Seeded, WithReadings):
    """The settings of `geoload consumer`."""

    meter: str | None = option(
        "Id of the meter to forecast, where the readings hold several.",
        default=None,
        label="Meter id",
    )
    peak_hours: str | None = option(
        "Hours of the tariff's peak on working days, such as 17:30-20:30.",
        default=None,
        label="Peak hours of the tariff",
    )
    country: str | None = option(
        "Country or region whose public holidays are days off, such as GB or AU-NSW.", default=None
    )
    min_correlation: float | None = option(
        "Drop features that correlate less with the load. Left out, validation chooses.",
        default=None,
        minimum=0,
        maximum=1,
        advanced=True,
        label="Least correlation of a feature",
    )
    max_information: float | None = option(
        "Of two features that share more information, drop one. Left out, validation chooses.",
        default=None,
        minimum=0,
        maximum=1,
        advanced=True,
        paper=0.6,
        label="Most information that two features share",
    )
    trials: int | None = option(
        "Random trials per model. Left out, 2 to 4, or the paper's 50 to 200 under its preset.",
        default=None,
        minimum=1,
        maximum=1000,
        advanced=True,
        label="Trials of the random search",
    )


JOB = Job(
    "consumer",
    "One consumer's next hours",
    "Forecast one meter's next twelve half-hours, and compare four models with persistence.",
    ConsumerSettings,
    "run_consumer",
    (
        Output("NEXT_HOURS", "Forecast", "forecast.csv"),
        Output("SCORES", "Forecast scores", "scores.csv", by_default=False),
        REPORT,
    ),
)
