"""From raw readings to hourly load and typical weeks."""

from geoload.prepare.cleaning import Cleaned, Repaired, clean, repair, screen
from geoload.prepare.totals import common_end, group_load, group_loads
from geoload.prepare.weeks import typical_weeks, weeks_by_block

__all__ = [
    "Cleaned",
    "Repaired",
    "clean",
    "common_end",
    "group_load",
    "group_loads",
    "repair",
    "screen",
    "typical_weeks",
    "weeks_by_block",
]
