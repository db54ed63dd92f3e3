"""The options and outputs of `geoload demo`."""

from dataclasses import dataclass

from geoload.jobs.forecast.settings import FORECAST_OUTPUTS, ForecastRecipe
from geoload.jobs.job import Job
from geoload.jobs.zones.settings import ZONE_OUTPUTS, ZoneRecipe


@dataclass(frozen=True, kw_only=True)
class DemoSettings(ForecastRecipe, ZoneRecipe):
    """The settings of `geoload demo`."""


JOB = Job(
    "demo",
    "Demo on the sample city",
    "Run the main job on the synthetic sample city.",
    DemoSettings,
    "run_demo",
    (*ZONE_OUTPUTS, *FORECAST_OUTPUTS),
)
