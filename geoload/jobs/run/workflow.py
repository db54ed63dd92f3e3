"""The main job: zones, then next week's forecast."""

from typing import Any

from geoload.core import progress
from geoload.core.workers import either, on_cluster
from geoload.jobs.forecast.workflow import check_conditions, study_forecast
from geoload.jobs.known_zones import KnownZones
from geoload.jobs.run.result import Study
from geoload.jobs.run.settings import RunSettings
from geoload.jobs.zones.workflow import study_zones


def run(
    readings: Any,
    meters: Any,
    barriers: Any = (),
    *,
    client: Any = None,
    scheduler: str | None = None,
    **options: Any,
) -> Study:
    """Do what `geoload run` does. Inputs are paths or objects; options are the command's."""
    settings = RunSettings.of(readings=readings, meters=meters, barriers=barriers, **options)
    check_conditions(settings)
    with on_cluster(either(client, scheduler)):
        with progress.stage("Reading", 0, 0.35):
            zoned = study_zones(settings)
        with progress.stage("Forecasting", 0.35, 1):
            ahead = study_forecast(zoned.repaired, KnownZones.of(zoned.zones), settings)
    return Study(settings, zoned, ahead)
