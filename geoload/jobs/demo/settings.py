"""The options and outputs of `geoload demo`."""

from geoload.jobs.forecast.settings import FORECAST_OUTPUTS, ForecastRecipe
from geoload.jobs.job import Job
from geoload.jobs.zones.settings import ZONE_OUTPUTS, ZoneRecipe


class DemoSettings(ForecastRecipe, ZoneRecipe):
    """The settings of `geoload demo`. It should be quick, which rules out the pretrained model."""

    model_minutes: float = ForecastRecipe.with_default("model_minutes", 1.0)
    test_weeks: int = ForecastRecipe.with_default("test_weeks", 2)


JOB = Job(
    "demo",
    "Demo on the sample city",
    "Run the main job on the synthetic sample city.",
    DemoSettings,
    "run_demo",
    (*ZONE_OUTPUTS, *FORECAST_OUTPUTS),
)
