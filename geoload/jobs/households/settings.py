"""The options and outputs of `geoload households`."""

from collections.abc import Sequence

from geoload.jobs.job import EXCLUDED, REPORT, Job, Output
from geoload.jobs.options import Source, option
from geoload.jobs.shared_options import Seeded, WithReadings


class HouseholdsSettings(Seeded, WithReadings):
    """The settings of `geoload households`."""

    labels: Source = option(
        "Table with a meter id and the answers of each surveyed home. Blanks are predicted.",
        "file",
        kw_only=False,
        label="Survey table",
    )
    target: str | Sequence[str] = option(
        "Column of the survey to learn, such as the heating type. Several are learnt in turn.",
        kw_only=False,
        many=True,
        label="Columns to learn",
    )
    bins: int | None = option(
        "Cut each target of numbers, such as floor area, into this many classes of like size.",
        default=None,
        minimum=2,
        maximum=12,
        label="Classes for a column of numbers",
    )
    bin_limits: str | Sequence[float] | None = option(
        'Cut targets of numbers at these limits instead, such as "100 200".',
        default=None,
        advanced=True,
        label="Limits between those classes",
    )
    min_class: int = option(
        "Surveyed homes that a class needs. The homes of a rarer class are set aside.",
        default=10,
        minimum=8,
        advanced=True,
        label="Fewest homes in a class",
    )
    repeats: int = option(
        "How often the scoring is repeated, with the homes split anew.",
        default=3,
        minimum=1,
        maximum=20,
        advanced=True,
        label="Repeats of the scoring",
    )
    restarts: int = option(
        "Random orders from which grade analysis starts. The best outcome is kept.",
        default=100,
        minimum=1,
        maximum=1000,
        advanced=True,
        label="Grade analysis: restarts",
    )
    clusters: int | None = option(
        "Grade clusters of homes. By default, as many as make the rho* curve level off.",
        default=None,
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
