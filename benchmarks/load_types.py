"""Soft-DTW and its k-means beside tslearn, on the typical weeks of the Swiss homes."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from numba import njit
from tslearn.clustering import TimeSeriesKMeans
from tslearn.metrics import cdist_soft_dtw
from tslearn.metrics import soft_dtw as peer_soft_dtw

import geoload as gl
from benchmarks.measure import DATA, Figure, seconds
from geoload.cluster import cluster_profiles, soft_dtw, sweep_profiles
from geoload.cluster.simd import LANES, load, multiply_add, store

GAMMAS = (0.01, 0.1, 1.0, 10.0)

MULTIPLICATIONS = 9
"""Per plain cell: the squared gap, 6 multiply-adds in the quartics, their product, the weighting.

Its 5 additions are left out, as if the processor had separate adders.
"""


def figures() -> Iterator[Figure]:
    readings = gl.read_readings(DATA / "swiss-homes" / "readings.parquet", unit="kWh")
    cleaned = gl.clean(readings).readings
    weeks = gl.typical_weeks(cleaned)
    scaled = weeks.to_numpy(np.float64)
    kw = gl.typical_weeks(cleaned, scale=False).to_numpy(np.float64)
    for name, values in {"scaled weeks": scaled, "unscaled kW": kw}.items():
        yield _accuracy(name, values)
        for band in (2, None):
            ours_us, peer_us = _us_per_pair(values, band)
            yield _speed_per_pair(name, band, ours_us, peer_us)
            if values is scaled and band is None:
                yield _share_of_limit(values.shape[1] ** 2, ours_us, peer_us)
    yield from _kmeans(weeks)
    sweep_profiles(weeks[:40])
    yield Figure("The sweep of 18 settings", f"{seconds(partial(sweep_profiles, weeks), 1):.0f} s")


def _peer_band(band: int | None) -> dict[str, object]:
    return {} if band is None else {"global_constraint": "sakoe_chiba", "sakoe_chiba_radius": band}


def _accuracy(name: str, values: np.ndarray) -> Figure:
    a, b = np.split(np.random.default_rng(0).permutation(values)[:20], 2)
    worst = max(
        np.abs(soft_dtw(a, b, gamma, band) - cdist_soft_dtw(a, b, gamma, **_peer_band(band))).max()
        for gamma in GAMMAS
        for band in (2, None)
    )
    return Figure(f"Largest difference from tslearn, {name}, gamma 0.01 to 10", f"{worst:.0e}")


def _us_per_pair(values: np.ndarray, band: int | None) -> tuple[float, float]:
    few, many = values[:16], values[16:1040]
    ours = partial(soft_dtw, few, many, 1.0, band)
    peer = partial(cdist_soft_dtw, few, many[:32], 1.0, **_peer_band(band))
    ours_us, peer_us = (1e6 / work().size * seconds(work) for work in (ours, peer))
    return ours_us, peer_us


def _speed_per_pair(name: str, band: int | None, ours_us: float, peer_us: float) -> Figure:
    return Figure(
        f"A pair, {name}, {'no band' if band is None else f'band {band}'}",
        f"{ours_us:.2f} µs",
        f"{peer_us:,.0f} µs",
        f"{peer_us / ours_us:.0f} times faster",
    )


@njit
def _bare_multiply_adds(values: np.ndarray, steps: int) -> None:
    """Run independent chains: 12 registers of AVX2, where 8 keep the multipliers busy."""
    a, b, c = load(values, 0), load(values, 1), load(values, 2)
    for _ in range(steps):
        a, b, c = multiply_add(a, 0.5, 0.5), multiply_add(b, 0.5, 0.5), multiply_add(c, 0.5, 0.5)
    store(values, 0, a + b + c)


def _share_of_limit(cells: int, ours_us: float, peer_us: float) -> Figure:
    values, steps = np.random.default_rng(0).random((3, LANES)), 50_000_000
    _bare_multiply_adds(values, 1)
    per_second = steps * values.size / seconds(partial(_bare_multiply_adds, values, steps))
    limit_us = 1e6 * cells * MULTIPLICATIONS / per_second
    return Figure(
        f"The processor's limit for that: {MULTIPLICATIONS} multiplications a cell at "
        f"{per_second / 1e9:.1f} billion a second take {limit_us:.1f} µs",
        f"{limit_us / ours_us:.0%} of that speed",
        "",
        f"the limit is {peer_us / limit_us:.0f} times faster",
    )


def _kmeans(weeks: pd.DataFrame) -> Iterator[Figure]:
    """Set all of `cluster_profiles`, silhouette included, against tslearn's default fit."""
    values, band = weeks.to_numpy(np.float64), _peer_band(2)
    peer = TimeSeriesKMeans(
        3, metric="softdtw", metric_params={"gamma": 1.0, **band}, random_state=0
    )
    peer.fit(values[:20])
    types = cluster_profiles(weeks)
    ours_s = seconds(partial(cluster_profiles, weeks))
    peer_s = seconds(partial(peer.fit, values), 1)
    yield Figure(
        f"k-means on {len(weeks):,} typical weeks, band 2",
        f"{ours_s:.2f} s",
        f"{peer_s:.0f} s",
        f"{peer_s / ours_s:.0f} times faster",
    )
    own = sum(peer_soft_dtw(row, row, 1.0, **band) for row in values)
    ours, theirs = (
        cdist_soft_dtw(values, centres, 1.0, **band).min(axis=1).sum() - own
        for centres in (types.centres, peer.cluster_centers_)
    )
    what = "The cost of its clustering, computed by tslearn"
    yield Figure(what, f"{ours:,.1f}", f"{theirs:,.1f}", f"{ours / theirs - 1:+.2%}")
