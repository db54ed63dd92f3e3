"""The main job: zones, then next week's forecast."""

from functools import partial

from geoload.core import progress
from geoload.jobs.forecast.workflow import check_conditions, check_size, study_forecast
from geoload.jobs.known_zones import KnownZones
from geoload.jobs.run.result import Study
from geoload.jobs.run.settings import RunSettings
from geoload.jobs.signatures import takes
from geoload.jobs.zones.workflow import study_zones


@takes(RunSettings)
def run(settings: RunSettings) -> Study:
    """Find load types and zones, and forecast next week for every meter and zone.

    This is `run_zones` followed by `run_forecast`, on readings that are read and cleaned once.

    Returns
    -------
    Study
        Its `zones` and its `forecast`, and the `zone_study` and `forecast_study` behind them.

    References
    ----------
    *Definition of Residential Power Load Profiles Clusters Using Machine Learning and Spatial
    Analysis*.

    Examples
    --------
    >>> from geoload.sample import sample_street
    >>> readings, meters = sample_street()
    >>> study = run(readings, meters, k=2, model="median-days")
    >>> study.zones.zones["meters"].tolist(), len(study.forecast.area)
    ([20, 20], 168)
    """
    horizon = check_conditions(settings)
    with progress.stage("Reading", 0, 0.35):
        zoned = study_zones(settings, partial(check_size, settings, True))
    with progress.stage("Forecasting", 0.35, 1):
        ahead = study_forecast(zoned.repaired, KnownZones.of(zoned), settings, horizon)
        return Study(settings, zoned, ahead.issue())
