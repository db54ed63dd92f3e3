"""From the stamps of a file to instants, and the one clock on which readings are shown."""

from dataclasses import dataclass, field
from datetime import UTC, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from geoload.core.errors import InputError
from geoload.core.findings import Finding
from geoload.io.parse.stamps import DAY, MINUTE, NONE, SECOND

IN_UTC = Finding(
    "stamps_in_utc", "Stamps are in UTC. If the meters live by another clock, pass --timezone."
)
# Many zones share each pattern of offsets. These are the ones that people will recognise.
_FAMILIAR_ZONES = (
    "Europe/London", "Europe/Brussels", "Europe/Athens", "America/New_York", "America/Chicago",
    "America/Denver", "America/Los_Angeles", "Australia/Sydney", "Pacific/Auckland",
)  # fmt: skip


@dataclass(frozen=True)
class Instants:
    """Stamps as UTC, or as they stand if the clock is plain.

    Attributes
    ----------
    time
        NONE for a stamp that daylight saving skips.
    fold_minutes
        How far away the other meaning of a stamp in the repeated hour lies; else 0.
    spare
        An end stamp that closes the skipped hour. It counts only if no other ends that instant.
    """

    time: np.ndarray
    fold_minutes: np.ndarray
    spare: np.ndarray


@dataclass
class Clock:
    """Turns stamps into instants, and remembers enough to name their clock in the end.

    `option` is the time zone of stamps without an offset, and `shown` that of the result, if other.
    """

    option: str | None
    shown: str | None = None
    _plain: bool = False
    _zones: set[str] = field(default_factory=set)
    _offsets: list[pd.DataFrame] = field(default_factory=list)

    def instants(
        self, wall: np.ndarray, offset: np.ndarray, zone: str | None, ends: bool
    ) -> Instants:
        """Place stamps in time. `zone` is that of a column whose type has one."""
        local, aware = (wall != NONE) & (offset == NONE), (wall != NONE) & (offset != NONE)
        time = np.where(aware, wall - offset, wall) if aware.any() else wall.copy()
        fold, spare = np.zeros(len(wall), np.int16), np.zeros(len(wall), bool)
        if self.option and local.any():
            time[local], fold[local], spare[local] = _localize(wall[local], self.option, ends)
        self._plain |= bool(local.any())
        if zone:
            self._zones.add(zone)
        elif aware.any():
            seen = pd.Series(time[aware]).groupby([offset[aware], time[aware] // DAY])
            self._offsets.append(seen.agg(["min", "max"]))
        return Instants(time, fold, spare)

    def zone(self) -> tuple[tzinfo | None, list[Finding]]:
        """Return the time zone of the result, None for a plain clock, and notes on the choice."""
        if name := self.shown or self.option:
            return ZoneInfo(name), []
        if not self._zones and not self._offsets:
            return None, []
        found = None if self._plain or len(self._zones) > 1 else self._fitting_zone()
        if found is None:
            raise InputError(
                "The stamps are on different clocks, with other offsets from UTC or with none. "
                "Name the local one with --timezone, for example --timezone Europe/London."
            )
        if str(found) == "UTC":
            return found, [IN_UTC]
        if self._zones or isinstance(found, timezone):
            return found, []
        text = f"The stamps' offsets change as in {found}, so that clock is used."
        return found, [Finding("timezone_inferred", text, timezone=str(found))]

    def _fitting_zone(self) -> tzinfo | None:
        own = [pd.Timestamp(0, tz=zone).tzinfo for zone in self._zones]
        if not self._offsets:
            return own[0]
        seen = pd.concat(self._offsets).stack()
        time, offset = seen.to_numpy(), seen.index.get_level_values(0).to_numpy()
        if not own and (offset == offset[0]).all():
            return timezone(timedelta(microseconds=int(offset[0]))) if offset[0] else UTC
        for zone in own or map(ZoneInfo, (*_FAMILIAR_ZONES, *sorted(available_timezones()))):
            # An end stamp may keep the offset that its interval had.
            fits = (offsets_at(time, zone) == offset) | (offsets_at(time - SECOND, zone) == offset)
            if fits.all():
                return zone
        return None


def as_index(time: np.ndarray, zone: tzinfo | None) -> pd.DatetimeIndex:
    """Return instants as stamps on the clock of `zone`."""
    index = pd.DatetimeIndex(np.asarray(time, np.int64).view("datetime64[us]"), name="timestamp")
    return index.tz_localize("UTC").tz_convert(zone) if zone else index


def offsets_at(time: np.ndarray, zone: tzinfo | None) -> np.ndarray:
    """Return how far the clock of `zone` is ahead of UTC at each instant."""
    return as_index(time, zone).tz_localize(None).asi8 - time


def _meanings(wall: np.ndarray, zone: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the first and the last instant at which the clock shows `wall`."""
    index = as_index(wall, None)
    one, other = (
        index.tz_localize(zone, ambiguous=np.full(len(wall), summer), nonexistent="NaT").asi8
        for summer in (True, False)
    )
    return np.minimum(one, other), np.maximum(one, other)


def _localize(wall: np.ndarray, zone: str, ends: bool) -> tuple[np.ndarray, ...]:
    time, other = _meanings(wall, zone)
    spare = np.zeros(len(wall), bool)
    if ends:
        # The interval that ends as the clocks change is stamped by the old clock or by the new.
        before = _meanings(wall - 1, zone)[0]
        spare = (before == NONE) & (time != NONE)
        other = np.where((time == other) & (before != NONE), before + 1, other)
        time = np.where((time == NONE) & (before != NONE), other, time)
    return time, (other - time) // MINUTE, spare
