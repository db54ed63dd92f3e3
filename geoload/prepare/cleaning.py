"""Repair readings, and set aside the meters that have no weekly shape to compare."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from geoload.core.blocks import Block, BlockStore
from geoload.core.display import Displayed
from geoload.core.errors import InputError, count
from geoload.core.excluded import NO_READINGS, exclude_each, exclude_where, first_reasons
from geoload.core.findings import Finding
from geoload.core.ids import apart_from, is_among
from geoload.core.readings import HOUR, Readings
from geoload.core.threads import in_threads
from geoload.prepare.account import Account
from geoload.prepare.complete_months import complete_months, months_in_a_year
from geoload.prepare.dark import dark_onsets, find_dark
from geoload.prepare.gaps import fill_gaps, hourly_means, hours_of
from geoload.prepare.lost_days import Estimates, LostDays
from geoload.prepare.outliers import find_outliers
from geoload.prepare.panel import Panel
from geoload.prepare.suspects import find_suspects
from geoload.prepare.typical import is_flat, mean_weeks

_Block = tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame, Estimates]
"""What `Repaired` holds of some meters: `readings`, `measured`, `repairs` and `estimates`."""


@dataclass(frozen=True, eq=False)
class Repaired:
    """Hourly load of every meter.

    Attributes
    ----------
    raw
        The readings as they came. A backtest cleans their earlier part by itself.
    readings
        Hourly kW without outliers and dark spells, and with short gaps filled. Others stay NaN.
    measured
        Only the hours that were measured in full. Forecasts are scored on these.
    repairs
        Per meter, counts of raw intervals: `read`, `outliers`, `dark`, `interpolated`,
        `from_other_meters`, `from_last_week` and `missing` (still, after repair).
    placed
        The meters that a map locates, if there is one.
    estimates
        Those of lost days, which a cleaning of more or fewer weeks need not make again.
    """

    raw: Readings
    readings: Readings
    measured: Readings
    repairs: pd.DataFrame
    placed: pd.Index | None = field(default=None, kw_only=True)
    estimates: Estimates = field(default_factory=dict, kw_only=True, repr=False)

    @cached_property
    def account(self) -> Account:
        """The load of groups of these meters."""
        return Account.of(self.readings, self.placed)

    @cached_property
    def suspects(self) -> pd.DataFrame:
        """The meters that are outsized, stuck or duplicated, or whose level jumps."""
        return find_suspects(self.readings)

    @property
    def outsized(self) -> pd.Index:
        """The suspects that would decide any mean or ranking by themselves."""
        return pd.Index(self.suspects.query("kind == 'outsized'")["meter_id"], dtype="str")

    def at_own_step(self) -> tuple[Readings, Readings]:
        """Return what `readings` and `measured` are, at the step of `raw`."""
        if self.raw.step == HOUR:
            return self.readings, self.measured
        mended = mend(self.raw)
        pairs = zip(mended.parts, self.raw.parts, strict=True)
        parts = (Block(one.meter_ids, partial(_unchanged, one, raw)) for one, raw in pairs)
        return mended, replace(mended, parts=tuple(parts))


@dataclass(frozen=True, eq=False, repr=False)
class Cleaned(Displayed, Repaired):
    """Hourly load of the meters that have a typical week. `excluded` explains each other one."""

    excluded: pd.DataFrame

    def plot(self, ax: Any = None) -> Any:
        """Draw the cleaned readings."""
        return self.readings.plot(ax)

    def _overview(self) -> tuple[str, dict[str, str | None]]:
        rows = {name: count(number, "interval") for name, number in self.repairs.sum().items()}
        return (
            f"{count(len(self.readings.meter_ids), 'meter')}, and {len(self.excluded):,} excluded",
            {**rows},
        )


def clean(readings: Readings, min_months: int = 0) -> Cleaned:
    """Remove outliers, fill short gaps, average to hours, and exclude meters without a shape.

    A gap of up to two days is filled from the meters that move alike, so clean all together.

    Parameters
    ----------
    readings
        As `read_readings` gives them.
    min_months
        Complete months in a row that a meter needs in each year of the data; shorter data needs
        the same share. The paper asks for 10. With 0, one typical week is enough.

    Returns
    -------
    Cleaned
        The hourly `readings` in kW, the `repairs` per meter, and the `excluded` meters.

    Examples
    --------
    >>> from geoload.sample import sample_street
    >>> kw = sample_street()[0].to_frame()
    >>> kw.iloc[100, 0] = 99_999
    >>> clean(Readings.from_frame(kw)).repairs.loc["00", ["outliers", "interpolated"]].tolist()
    [1, 1]
    """
    return screen(repair(readings), min_months)


def screen(repaired: Repaired, min_months: int = 0) -> Cleaned:
    """Exclude the meters without a typical week, or with too few complete months."""
    if not 0 <= min_months <= 12:
        raise InputError(f"--min-months is {min_months}, but counts months a year: 0 to 12.")
    judge = partial(_reasons, min_months=min_months)
    faults = exclude_each("cleaning", repaired.readings.faults)
    excluded = first_reasons(faults, *repaired.readings.map(judge, "Checking each meter"))
    kept = apart_from(repaired.readings.meter_ids, excluded["meter_id"])
    raw, hourly, measured = (
        one.select(kept) for one in (repaired.raw, repaired.readings, repaired.measured)
    )
    return Cleaned(raw, hourly, measured, repaired.repairs, excluded, placed=repaired.placed)


def repair(readings: Readings, scored: bool = True, earlier: Estimates | None = None) -> Repaired:
    """Remove outliers, fill short gaps and average to hours. Every meter stays.

    Unless something is `scored` on the result, `measured` has no meters, which halves its size.
    The `earlier` estimates of any other cleaning save time, and change no value.
    """
    if not len(readings.times) or not len(readings.meter_ids):
        raise InputError("There are no readings to clean. Check the meters and dates selected.")
    store, onsets = BlockStore(), dark_onsets(readings)
    panel, estimates = _panel(readings, onsets), dict[bytes, bytes]()
    repair_block = partial(_repair_block, onsets=onsets, panel=panel, earlier=earlier or {})

    def kept(block: _Block) -> tuple[Block, list[Block], pd.DataFrame]:
        hourly, as_measured, counts, used = block
        estimates.update(used)
        return store.keep(hourly), [store.keep(as_measured)] if scored else [], counts

    # Writing a block to disk takes longer than cleaning it.
    blocks = in_threads(kept, readings.map(repair_block, "Cleaning readings"))
    filled, measured, repairs = zip(*blocks, strict=True)
    hours = hours_of(readings.times)
    return Repaired(
        readings,
        Readings(hours, HOUR, filled, readings.notes, faults=readings.faults),
        Readings(hours, HOUR, tuple(chain.from_iterable(measured))),
        pd.concat(repairs),
        estimates=estimates,
    )


def mend(readings: Readings) -> Readings:
    """Remove outliers and fill short gaps, but keep the readings' own step. Every meter stays."""
    onsets = dark_onsets(readings)
    mend_block = partial(_mend_block, onsets=onsets, panel=_panel(readings, onsets))
    blocks = readings.map(mend_block, "Cleaning readings")
    return replace(readings, parts=BlockStore().keep_all(blocks))


def _unchanged(mended: Block, raw: Block) -> pd.DataFrame:
    kw = mended.view()
    same = kw.to_numpy() == raw.view().to_numpy()
    return pd.DataFrame(np.where(same, kw, np.nan), kw.index, kw.columns, copy=False)


def _panel(readings: Readings, onsets: np.ndarray) -> Panel:
    def load(block: pd.DataFrame) -> np.ndarray:
        return _without_faults(block, HOUR // readings.step, onsets)[0]

    return Panel(readings, load)


def _without_faults(
    block: pd.DataFrame, per_hour: int, onsets: np.ndarray
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Return a row of kW per meter, and how many intervals were read and removed."""
    kw = np.array(block.to_numpy().T, dtype=np.float32, order="C")
    read = kw.shape[1] - _per_meter(np.isnan(kw))
    outliers, dark = find_outliers(kw, per_hour), find_dark(kw, onsets, per_hour)
    kw[outliers] = kw[dark] = np.nan
    return kw, {"read": read, "outliers": _per_meter(outliers), "dark": _per_meter(dark)}


def _per_meter(marks: np.ndarray) -> np.ndarray:
    """Count marks, of which there are few."""
    return np.bincount(np.flatnonzero(marks) // marks.shape[1], minlength=len(marks))


def _mend_block(block: pd.DataFrame, onsets: np.ndarray, panel: Panel) -> pd.DataFrame:
    per_hour = HOUR // panel.step
    kw, _ = _without_faults(block, per_hour, onsets)
    fill_gaps(kw, block.index, per_hour, LostDays(panel, block.columns))
    return pd.DataFrame(kw.T, block.index, block.columns, copy=False)


def _repair_block(
    block: pd.DataFrame, onsets: np.ndarray, panel: Panel, earlier: Estimates
) -> _Block:
    times, step, per_hour = block.index, panel.step, HOUR // panel.step
    kw, counts = _without_faults(block, per_hour, onsets)
    measured = hourly_means(kw, times, step, least_known=1.0)
    lost_days = LostDays(panel, block.columns, earlier)
    counts |= fill_gaps(kw, times, per_hour, lost_days)
    hourly = hourly_means(kw, times, step, least_known=0.5)
    counts["missing"] = _per_meter(np.isnan(kw))
    table = partial(pd.DataFrame, index=hours_of(times), columns=block.columns, copy=False)
    return table(hourly.T), table(measured.T), pd.DataFrame(counts, block.columns), lost_days.used


def _reasons(hourly: pd.DataFrame, min_months: int) -> pd.DataFrame:
    """List the meters of a block that have no usable typical week."""
    weeks = mean_weeks(hourly)
    with_week = weeks.index.get_level_values("meter_id")
    kw = hourly.to_numpy()
    highest, lowest = np.fmax.reduce(kw), np.fmin.reduce(kw)
    checks = {
        NO_READINGS: np.isnan(highest),
        Finding("all_zero", "all readings are zero"): (highest == 0) & (lowest == 0),
        Finding(
            "short_history", "too short a history: no month has readings for a whole week"
        ): ~is_among(hourly.columns, with_week),
        Finding("constant_load", "constant load, which has no weekly shape"): ~is_among(
            hourly.columns, with_week[~is_flat(weeks)]
        ),
    }
    if min_months:
        year = months_in_a_year(hourly.index)
        needed = max(1, min_months * year // 12)
        text = f"too few complete months in a row: {needed} of {year} needed"
        checks[Finding("too_few_months", text, needed=needed)] = complete_months(hourly) < needed
    return exclude_where("cleaning", hourly.columns, checks)
