"""What readings around a window say of an outage in it, and what they cannot."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from geoload.core.blocks import BlockStore
from geoload.core.readings import DAY, HOUR, Readings
from geoload.jobs.outage.like_days import LikeDays
from geoload.prepare import Account
from geoload.prepare.dark import dark_onsets, find_dark
from geoload.prepare.service import GONE_AFTER

FAR_SILENCE, FAR_ZEROS = 12 * HOUR, 7 * DAY
"""Logged times are inexact, and storms last for days. Beyond these, the fault is in the data."""


def unconfirmed(kw: np.ndarray, like: LikeDays) -> np.ndarray:
    """Mark the meters whose silence, or zeros, run so far past the window as to prove nothing."""
    far = np.zeros(len(kw), bool)
    for dead, limit in ((np.isnan(kw), FAR_SILENCE), (~(np.abs(kw) > 0), FAR_ZEROS)):
        far |= (overrun(dead, like).sum(axis=1) > limit / like.step) & dead.any(axis=1)
    return far


def overrun(dead: np.ndarray, like: LikeDays) -> np.ndarray:
    """Mark the `dead` intervals outside the window that go on from dead ones at its edges."""
    first = like.times.searchsorted(like.start)
    last = max(like.times.searchsorted(like.end - like.step, "right"), first + 1) - 1
    spell = np.zeros_like(dead)
    if last < len(like.times):
        spell[:, last + 1 :] = np.logical_and.accumulate(dead[:, last:], axis=1)[:, 1:]
    if 0 < first < len(like.times):
        spell[:, :first] = np.logical_and.accumulate(dead[:, first::-1], axis=1)[:, :0:-1]
    return spell


def without_other_blackouts(area: Readings, start: pd.Timestamp, end: pd.Timestamp) -> Readings:
    """Blank the dark spells that do not reach into the window: they show no usual load."""
    window = np.asarray((area.times + area.step > start) & (area.times < end))
    blank = partial(_blanked, onsets=dark_onsets(area), window=window, per_hour=HOUR // area.step)
    return replace(area, parts=BlockStore().keep_all(area.map(blank, "Finding blackouts")))


def _blanked(
    block: pd.DataFrame, onsets: np.ndarray, window: np.ndarray, per_hour: int
) -> pd.DataFrame:
    dark = find_dark(np.array(block.to_numpy().T, order="C"), onsets, per_hour)
    spell = np.cumsum(~dark, axis=1)
    if window.any():
        first, last = spell[:, window][:, [0]], spell[:, window][:, [-1]]
        dark &= (spell < first) | (spell > last)
    return block.mask(dark.T)


def up_to_date(account: Account, meter_ids: pd.Index) -> Readings:
    """Return the readings of today's supply points, with estimates for those long silent."""
    today = account.as_now()
    readings = today.readings.select(meter_ids)
    blocks = readings.map(partial(_revived, today), "Estimating lost readings")
    return replace(readings, parts=BlockStore().keep_all(blocks))


def _revived(account: Account, block: pd.DataFrame) -> pd.DataFrame:
    silent = block.columns[block[block.index > block.index[-1] - GONE_AFTER].isna().all()]
    return block.fillna(account.complete(block[silent])) if len(silent) else block
