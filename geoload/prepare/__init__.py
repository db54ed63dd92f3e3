"""From raw readings to hourly load, the load of groups, and typical weeks."""

from geoload.prepare.account import Account
from geoload.prepare.cleaning import Cleaned, Repaired, clean, repair, screen
from geoload.prepare.totals import common_end
from geoload.prepare.typical import typical_weeks, weeks_by_block

__all__ = [
    "Account",
    "Cleaned",
    "Repaired",
    "clean",
    "common_end",
    "repair",
    "screen",
    "typical_weeks",
    "weeks_by_block",
]
