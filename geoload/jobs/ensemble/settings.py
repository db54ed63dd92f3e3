"""The options and outputs of `geoload ensemble`."""

from geoload.jobs.job import EXCLUDED, REPORT, Job, Output
from geoload.jobs.options import Source, option
from geoload.jobs.shared_options import Seeded, WithReadings, WithWeather


class EnsembleSettings(WithWeather, Seeded, WithReadings):
    """The settings of `geoload ensemble`."""

    homes: Source | None = option(
        "Table of meter ids with a column building, floor or both.",
        "file",
        default=None,
        label="Buildings and floors",
    )
    max_k: int = option(
        "The most clusters to try.",
        default=5,
        minimum=2,
        maximum=10,
        paper=10,
        advanced=True,
        label="Most clusters",
    )
    trials: int = option(
        "The most settings to try for each model and cluster. The paper's grids hold 20 to 3,125, "
        "and take days or weeks.",
        default=2,
        minimum=1,
        paper=3125,
        advanced=True,
        label="Settings to try",
    )
    splits: int = option(
        "Rolling splits of the training part, on which settings are judged.",
        default=3,
        minimum=2,
        maximum=10,
        paper=10,
        advanced=True,
        label="Rolling splits",
    )
    runs: int = option(
        "With 2 or more, score each pairing of the two best models over so many seeds. "
        "The paper's tables take their means over as many.",
        default=1,
        minimum=1,
        maximum=100,
        paper=10,
        advanced=True,
        label="Runs of each pairing",
    )


JOB = Job(
    "ensemble",
    "Forecast a community's total",
    "Forecast the next 24 hours of a building or community, cluster by cluster.",
    EnsembleSettings,
    "run_ensemble",
    (
        Output("TOTAL_FORECAST", "Forecast of the total", "forecast.csv"),
        Output("CLUSTERS", "Cluster of each home", "homes.csv"),
        Output("SCORES", "Forecast scores", "scores.csv", by_default=False),
        EXCLUDED,
        REPORT,
    ),
)
