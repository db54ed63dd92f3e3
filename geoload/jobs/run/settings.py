"""The options and outputs of `geoload run`."""

from dataclasses import dataclass

from geoload.jobs.forecast.settings import FORECAST_OUTPUTS, Forecasting
from geoload.jobs.job import Job
from geoload.jobs.zones.settings import ZONE_OUTPUTS, ZonesSettings


@dataclass(frozen=True, kw_only=True)
class RunSettings(Forecasting, ZonesSettings):
    """The settings of `geoload run`."""


JOB = Job(
    "run",
    "Zones and forecast",
    "Find load types and zones, and forecast next week.",
    RunSettings,
    "run",
    (*ZONE_OUTPUTS, *FORECAST_OUTPUTS),
)
