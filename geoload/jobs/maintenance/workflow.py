"""From readings and zones to each zone's best times for planned work."""

import pandas as pd

from geoload.core import progress
from geoload.core.errors import InputError
from geoload.core.excluded import exclude, first_reasons
from geoload.core.readings import WEEK_HOURS
from geoload.jobs.inputs import unmatched
from geoload.jobs.known_zones import KnownZones
from geoload.jobs.maintenance.result import MaintenanceStudy
from geoload.jobs.maintenance.settings import MaintenanceSettings
from geoload.jobs.maintenance.windows import Slots, best_windows, zone_weeks
from geoload.jobs.signatures import takes


@takes(MaintenanceSettings)
def run_maintenance(settings: MaintenanceSettings) -> MaintenanceStudy:
    """Do what `geoload maintenance` does. Inputs are paths or objects; options, the command's."""
    slots = Slots.of(settings.duration, settings.days, settings.hours)
    known = KnownZones.of(settings.zones)
    with progress.stage("Reading", 0, 0.6):
        known, loaded = known.load(settings)
    with progress.stage("Cleaning readings", 0.6, 0.9):
        repaired = loaded.repaired()
    account, zone = (
        repaired.account.as_now(pd.Timedelta(weeks=settings.weeks)),
        known.meters["zone"],
    )
    if (hours := len(account.readings.times)) < WEEK_HOURS - 1:
        raise InputError(
            f"The readings cover {hours / 24:.1f} days, so some days of the week are unknown. "
            "Give a week or more."
        )
    weeks_kw = zone_weeks(account, zone.dropna())
    excluded = first_reasons(
        unmatched(loaded.raw.meter_ids, known.meters.index),
        exclude("cleaning", pd.Series(loaded.raw.faults, dtype="str")),
        exclude("zones", pd.Series("in no zone", zone.index[zone.isna()])),
        exclude(
            "maintenance", pd.Series("no readings", zone.index.difference(account.service.index))
        ),
        exclude(
            "maintenance", pd.Series("no longer in service", zone.index.difference(account.current))
        ),
    )
    windows = best_windows(weeks_kw, slots, settings.best)
    measured = account.measured_share(repaired.measured, zone.dropna())
    windows = windows.join(measured.rename("measured"), on="zone")
    return MaintenanceStudy(settings, windows, weeks_kw, slots, known.areas, repaired, excluded)
