"""Spreading alignments over the kernels' lanes and over threads. Input is trusted here."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from geoload.cluster import kernels
from geoload.cluster.simd import LANES
from geoload.core.errors import InputError
from geoload.core.threads import in_threads

TASK_CELLS = 2**19
"""Cells per lane that are worth a task: a few milliseconds."""

MAX_ALIGNMENT_CELLS = 500_000
"""An expected alignment keeps 256 bytes per cell and thread."""


@dataclass(frozen=True, eq=False)
class Bundles:
    """Series laid side by side for the kernels: `values` is (bundles, length, LANES).

    Spare lanes repeat the last series. `low` and `high` bound all values.
    """

    values: np.ndarray
    count: int
    low: float
    high: float

    @classmethod
    def of(cls, series: np.ndarray) -> "Bundles":
        count, length = series.shape
        full, rest = divmod(count, LANES)
        values = np.empty((full + bool(rest), length, LANES))
        values[:full] = series[: full * LANES].reshape(full, LANES, length).transpose(0, 2, 1)
        values[full:, :, :rest] = series[full * LANES :].T
        values[full:, :, rest:] = series[-1:].T if rest else 0.0
        return cls(values, count, series.min(initial=np.inf), series.max(initial=-np.inf))


@dataclass(frozen=True)
class Warping:
    """Raw soft-DTW within a band. A `gamma` of 0 is squared DTW; a `band` of None is no band."""

    gamma: float
    band: int | None

    def cells(self, rows: int, columns: int) -> int:
        """Return how many cells one alignment visits."""
        before, after = self._reach(rows, columns)
        below, above = max(0, rows - before - 1), max(0, columns - after - 1)
        return rows * columns - (below * (below + 1) + above * (above + 1)) // 2

    def between(self, series: np.ndarray, others: Bundles) -> np.ndarray:
        """Return the value of every pair, as (series, others)."""
        bundles = others.values
        out = np.empty((len(series), len(bundles), LANES))
        forward = self._forward(series, others)
        per_task = self._per_task(series.shape[1], bundles.shape[1])

        def work(task: tuple[slice, slice]) -> None:
            out[task] = forward(series[task[0]], bundles[task[1]])

        width = per_task // max(1, min(len(series), per_task))
        list(in_threads(work, product(_runs(len(series), per_task), _runs(len(bundles), width))))
        return out.reshape(len(series), len(bundles) * LANES)[:, : others.count]

    def to_itself(self, series: Bundles) -> np.ndarray:
        """Return d(x, x) for each series: 0 under DTW, and below 0 under soft-DTW."""
        if not self.gamma:
            return np.zeros(series.count)
        bundles, length = series.values, series.values.shape[1]
        unused = np.full((1, length), series.low)
        forward = self._forward(unused, series)
        parts = in_threads(
            lambda run: forward(unused, bundles[run], itself=True).ravel(),
            _runs(len(bundles), self._per_task(length, length)),
        )
        return np.concatenate([[], *parts])[: series.count]

    def align(self, centre: np.ndarray, others: Bundles) -> tuple[np.ndarray, np.ndarray]:
        """Return how many values each point of `centre` is matched with, and their sum.

        Both are (others, len(centre)), and are expectations over all alignments.
        """
        bundles = others.values
        shape = len(centre), bundles.shape[1]
        self.check_size(*shape)
        forward, reach = self._forward(centre[None], others), self._reach(*shape)
        matches, sums = np.empty((2, len(bundles), len(centre), LANES))

        def work(run: slice) -> None:
            shares = np.empty((2 * self.cells(*shape), LANES))
            for b in range(run.start, run.stop):
                forward(centre[None], bundles[b : b + 1], shares=shares)
                kernels.backward(shares, bundles[b], *reach, matches[b], sums[b])

        list(in_threads(work, _runs(len(bundles), max(16, self._per_task(*shape) // 4))))
        return _unbundle(matches, others.count), _unbundle(sums, others.count)

    def improve(self, centre: np.ndarray, members: Bundles, weights: np.ndarray) -> np.ndarray:
        """Move each point of `centre` to the mean of the values that it is matched with.

        The soft minimum is concave in the costs, so this never raises the members' summed value,
        and it stops where the gradient is zero.
        """
        matches, sums = self.align(centre, members)
        return np.einsum("n,nt->t", weights, sums) / np.einsum("n,nt->t", weights, matches)

    def check_size(self, rows: int, columns: int) -> None:
        """Refuse series whose expected alignment would not fit in memory."""
        if (cells := self.cells(rows, columns)) > MAX_ALIGNMENT_CELLS:
            raise InputError(
                f"Aligning profiles of {rows:,} values takes {cells:,} cells, and the limit is "
                f"{MAX_ALIGNMENT_CELLS:,}. Pass a narrower --band, or shorter profiles."
            )

    def _reach(self, rows: int, columns: int) -> tuple[int, int]:
        band = max(rows, columns) if self.band is None else min(self.band, max(rows, columns))
        return band + max(0, rows - columns), band + max(0, columns - rows)

    def _per_task(self, rows: int, columns: int) -> int:
        return max(1, TASK_CELLS // self.cells(rows, columns))

    def _forward(self, series: np.ndarray, others: Bundles) -> Callable[..., np.ndarray]:
        """Choose the kernel once for all tasks, so that the result does not depend on the split."""
        lengths = series.shape[1], others.values.shape[1]
        reach = self._reach(*lengths)
        low, high = float(series.min(initial=others.low)), float(series.max(initial=others.high))
        plain = self.gamma and kernels.fits_plain(high - low, self.gamma, max(lengths))
        span = (low, high) if plain else None

        def forward(
            rows: np.ndarray,
            bundles: np.ndarray,
            itself: bool = False,
            shares: np.ndarray | None = None,
        ) -> np.ndarray:
            # Always a fresh copy: numba compiles again for a read-only or strided array.
            rows = np.array(rows, dtype=np.float64, order="C")
            out = np.empty((len(rows), len(bundles), LANES))
            kernels.forward(rows, bundles, itself, self.gamma or None, span, *reach, shares, out)
            return out

        return forward


def _unbundle(values: np.ndarray, count: int) -> np.ndarray:
    return values.transpose(0, 2, 1).reshape(-1, values.shape[1])[:count]


def _runs(count: int, size: int) -> list[slice]:
    return [slice(at, min(at + size, count)) for at in range(0, count, size)]
