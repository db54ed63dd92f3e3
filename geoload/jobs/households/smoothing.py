"""LOESS and STL as matrices. Without robustness passes both are linear, so one product smooths
every week of a block."""

from functools import cache

import numpy as np


@cache
def loess(length: int, window: int, sloped: bool = True, beyond: int = 0) -> np.ndarray:
    """Return the tricube weights of a local line (or mean), also `beyond` points past each end."""
    offsets = np.arange(length) - np.arange(-beyond, length + beyond)[:, np.newaxis]
    distances = np.abs(offsets)
    reach = np.sort(distances)[:, [min(window, length) - 1]] + max(window - length, 0) // 2
    weights = np.clip(1 - (distances / reach) ** 3, 0, None) ** 3
    weights /= weights.sum(axis=1, keepdims=True)
    if not sloped:
        return weights
    centre = (weights * offsets).sum(axis=1, keepdims=True)
    spread = (weights * (offsets - centre) ** 2).sum(axis=1, keepdims=True)
    return weights * (1 - centre * (offsets - centre) / spread)


@cache
def stl_remainder() -> np.ndarray:
    """Return what takes 336 half hours to their STL remainder (Cleveland et al., 1990)."""
    same = np.eye(336)
    cycles = np.kron(loess(7, 49, sloped=False, beyond=1), np.eye(48))
    low = cycles
    for width in (48, 48, 3):
        low = np.lib.stride_tricks.sliding_window_view(low, width, axis=0).mean(axis=-1)
    seasonal = cycles[48:-48] - loess(336, 49) @ low
    trend = np.zeros_like(same)
    for _ in range(2):
        season = seasonal @ (same - trend)
        trend = loess(336, 337) @ (same - season)
    return same - season - trend
