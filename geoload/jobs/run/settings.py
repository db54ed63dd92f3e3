"""The settings of the main job, of the sample city and of `geoload inspect`."""

from dataclasses import dataclass

from geoload.jobs.forecast.settings import FORECAST_OUTPUTS, ForecastRecipe
from geoload.jobs.job import REPORT, Job, Output
from geoload.jobs.options import Settings
from geoload.jobs.shared_options import ReadingFiles, WithWeather
from geoload.jobs.zones.settings import ZONE_OUTPUTS, ZoneRecipe, ZonesSettings


@dataclass(frozen=True, kw_only=True)
class RunSettings(WithWeather, ForecastRecipe, ZonesSettings):
    """The settings of `geoload run`."""


@dataclass(frozen=True, kw_only=True)
class DemoSettings(ForecastRecipe, ZoneRecipe):
    """The settings of `geoload demo`."""


JOBS = [
    Job(
        "run",
        "Zones and forecast",
        "Find load types and zones, and forecast next week.",
        RunSettings,
        "main:run",
        (*ZONE_OUTPUTS, *FORECAST_OUTPUTS),
    ),
    Job(
        "inspect",
        "Inspect readings",
        "Show how the files were understood, before any cleaning.",
        ReadingFiles,
        "inspection:run_inspection",
        (REPORT,),
    ),
    Job(
        "demo",
        "Demo on the sample city",
        "Run the main job on the synthetic sample city.",
        DemoSettings,
        "demo:run_demo",
        (*ZONE_OUTPUTS, *FORECAST_OUTPUTS),
    ),
    Job(
        "sample",
        "Open the sample city",
        "Write the synthetic sample city's readings and layers.",
        Settings,
        "demo:sample_files",
        (
            Output("INDUSTRY", "Industry (synthetic)", "industry.gpkg", "industry"),
            Output("RIVER", "River (synthetic)", "river.gpkg", "river"),
            Output("METERS", "Meters (synthetic)", "meters.gpkg", "meters"),
            Output("READINGS", "Readings (synthetic)", "readings.parquet"),
        ),
    ),
]
