"""From readings and zones to each zone's best times for planned work."""

import pandas as pd

from geoload.core.excluded import NO_READINGS, exclude, exclude_each, first_reasons
from geoload.core.findings import Finding
from geoload.jobs.inputs import unmatched
from geoload.jobs.known_zones import NO_ZONE, KnownZones
from geoload.jobs.maintenance.result import MaintenanceStudy
from geoload.jobs.maintenance.settings import MaintenanceSettings
from geoload.jobs.maintenance.windows import Slots, best_windows, zone_weeks
from geoload.jobs.signatures import takes
from geoload.jobs.zone_names import named

OUT_OF_SERVICE = Finding("out_of_service", "no longer in service")


@takes(MaintenanceSettings)
def run_maintenance(settings: MaintenanceSettings) -> MaintenanceStudy:
    """Find the hours of the week in which switching each zone off interrupts the least energy.

    A zone's week is the mean of its last weeks, for the meters that are in service today.

    Returns
    -------
    MaintenanceStudy
        Its `windows` have a row per `zone` and `rank`, with `start`, `end` and the `energy_kwh`
        that is interrupted. `weeks_kw` has each zone's 168 hours from Monday 00:00.

    References
    ----------
    *Definition of Residential Power Load Profiles Clusters Using Machine Learning and Spatial
    Analysis*, which plans maintenance by the zones' weekly profiles.

    Examples
    --------
    >>> from geoload import run_zones
    >>> from geoload.sample import sample_street
    >>> readings, meters = sample_street()
    >>> zones = run_zones(readings, meters, k=2, method="euclidean")
    >>> study = run_maintenance(readings, zones, duration=2, days="sat", hours="8-10")
    >>> study.windows["start"].tolist(), study.windows["energy_kwh"].round().tolist()
    (['Saturday 08:00', 'Saturday 08:00'], [12.0, 12.0])
    """
    slots = Slots.of(settings.duration, settings.days, settings.hours)
    known, repaired = KnownZones.of(settings.zones).cleaned(settings, until=0.9)
    account = repaired.account.as_now(pd.Timedelta(weeks=settings.weeks))
    zone, meter_ids = known.meters["zone"].dropna(), known.meters.index
    weeks_kw = zone_weeks(account, zone)
    excluded = first_reasons(
        unmatched(repaired.readings.meter_ids, meter_ids),
        exclude_each("cleaning", repaired.readings.faults),
        exclude("zones", meter_ids[known.meters["zone"].isna()], NO_ZONE),
        exclude("maintenance", meter_ids.difference(account.service.index), NO_READINGS),
        exclude("maintenance", meter_ids.difference(account.current), OUT_OF_SERVICE),
    )
    windows = best_windows(weeks_kw, slots, settings.best)
    measured = account.measured_share(repaired.measured, zone)
    windows = named(windows.join(measured.rename("measured"), on="zone"), known.names)
    return MaintenanceStudy(settings, windows, weeks_kw, slots, known.areas, repaired, excluded)
