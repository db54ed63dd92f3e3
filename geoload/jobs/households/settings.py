"""The options and outputs of `geoload households`."""

from dataclasses import dataclass
from typing import Any

from geoload.jobs.job import EXCLUDED, REPORT, Job, Output
from geoload.jobs.options import option
from geoload.jobs.shared_options import Seeded, WithReadings


@dataclass(frozen=True, kw_only=True)
class HouseholdsSettings(Seeded, WithReadings):
    """The settings of `geoload households`."""

    labels: Any = option(
        "file",
        "Table with a meter id and the answers of each surveyed home. Blanks are predicted.",
        required=True,
        label="Survey table",
    )
    target: tuple[str, ...] = option(
        "text",
        "Column of the survey to learn, such as the heating type. Several are learnt in turn.",
        required=True,
        many=True,
        label="Columns to learn",
    )
    bins: int | None = option(
        "integer",
        "Cut each target of numbers, such as floor area, into this many classes of like size.",
        minimum=2,
        maximum=12,
        label="Classes for a column of numbers",
    )
    bin_limits: Any = option(
        "text",
        'Cut targets of numbers at these limits instead, such as "100 200".',
        advanced=True,
        label="Limits between those classes",
    )
    min_class: int = option(
        "integer",
        "Surveyed homes that a class needs. The homes of a rarer class are set aside.",
        10,
        minimum=8,
        advanced=True,
        label="Fewest homes in a class",
    )
    repeats: int = option(
        "integer",
        "How often the scoring is repeated, with the homes split anew.",
        3,
        minimum=1,
        maximum=20,
        advanced=True,
        label="Repeats of the scoring",
    )
    restarts: int = option(
        "integer",
        "Random orders from which grade analysis starts. The best outcome is kept.",
        100,
        minimum=1,
        maximum=1000,
        advanced=True,
        label="Grade analysis: restarts",
    )
    clusters: int | None = option(
        "integer",
        "Grade clusters of homes. By default, as many as make the rho* curve level off.",
        minimum=1,
        maximum=50,
        advanced=True,
        label="Grade analysis: clusters of homes",
    )


JOB = Job(
    "households",
    "Household characteristics",
    "Learn a property such as heating type from surveyed homes, and predict it for the rest.",
    HouseholdsSettings,
    "run_households",
    (
        Output("PREDICTIONS", "Predictions", "predictions.csv"),
        Output("HOME_FEATURES", "Features and clusters", "features.csv", by_default=False),
        EXCLUDED,
        REPORT,
    ),
)
