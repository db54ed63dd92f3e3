"""Soft-DTW and its k-means beside tslearn, and what the types tell beside plain k-means."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from numba import njit
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from tslearn.clustering import TimeSeriesKMeans
from tslearn.metrics import cdist_soft_dtw
from tslearn.metrics import soft_dtw as peer_soft_dtw

import geoload as gl
from benchmarks.measure import DATA, Figure, seconds
from geoload.cluster import cluster_profiles, soft_dtw, sweep_profiles
from geoload.cluster.simd import LANES, load, multiply_add, store
from geoload.core.errors import count
from geoload.prepare.mean_week import mean_week
from geoload.sample.habits import planted_habits

CITIES = {"sydney": "MW", "west-london": "Wh"}
PLANTED_DRAWS = 5
GAMMAS = (0.01, 0.1, 1.0, 10.0)

MULTIPLICATIONS = 9
"""Per plain cell: the squared gap, 6 multiply-adds in the quartics, their product, the weighting.

Its 5 additions are left out, as if the processor had separate adders.
"""


def figures() -> Iterator[Figure]:
    readings = gl.read_readings(DATA / "swiss-homes" / "readings.parquet", unit="kWh")
    cleaned = gl.clean(readings).readings
    weeks = gl.typical_weeks(cleaned, scale="range")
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
    for city, unit in CITIES.items():
        read = gl.read_readings(DATA / city / "readings.parquet", unit=unit, stamp="end")
        yield from _real_types(city, gl.clean(read).readings)
    yield from map(_planted, (1, 2, 4, 6))


def _real_types(city: str, readings: gl.Readings) -> Iterator[Figure]:
    weeks = gl.typical_weeks(readings)
    kw = readings.to_frame()[weeks.index.unique("meter_id")]
    shapes = mean_week(kw)
    shapes = shapes.div(shapes.mean(axis=1), axis=0)
    chosen = cluster_profiles(weeks)
    yield Figure(f"{city}: the types that the data has", "; ".join(chosen.table["description"]))
    for k in (2, 3, 5):
        plain = KMeans(k, n_init=10, random_state=0).fit_predict(shapes.to_numpy())
        by_meter = cluster_profiles(weeks, k=k).by_meter[shapes.index]
        ours, theirs = (_explained(shapes, labels) for labels in (by_meter.to_numpy(), plain))
        yield Figure(
            f"{city}: variance of the mean weeks that {k} types explain",
            f"{ours:.3f}",
            f"plain k-means: {theirs:.3f}",
            f"{ours / theirs:.1%} as much",
        )
    if len(chosen.changes) > 1:
        ours, paper = (
            (cluster_profiles(rows, k=3).stability == 1).mean()
            for rows in (weeks, gl.typical_weeks(readings, scale="range"))
        )
        what = f"{city}: meters that keep one of 3 types in all months"
        yield Figure(what, f"{ours:.0%}", f"month by month, scaled from 0 to 1: {paper:.0%}")
    else:
        yield _under_noise(city, kw)


def _explained(shapes: pd.DataFrame, labels: np.ndarray) -> float:
    return 1 - (shapes - shapes.groupby(labels).transform("mean")).var().sum() / shapes.var().sum()


def _under_noise(city: str, kw: pd.DataFrame) -> Figure:
    """Give each of the largest fifth of the meters the noise of one of the smallest fifth."""
    by_size, fifth = kw.mean().sort_values().index, kw.shape[1] // 5
    small, large = kw[by_size[:fifth]], kw[by_size[-fifth:]]
    usual = small.groupby([kw.index.day_of_week >= 5, kw.index.hour]).transform("mean")
    noise = ((small - usual) / small.mean()).fillna(0).to_numpy() * large.mean().to_numpy()
    noisy = (large + noise).add_prefix("noisy ")
    both, kept = gl.Readings.from_frame(kw.join(noisy)), []
    for scale in ("mean", "range"):
        types = cluster_profiles(gl.typical_weeks(both, scale), k=3).by_meter
        kept.append(np.mean(types[large.columns].to_numpy() == types[noisy.columns].to_numpy()))
    what = f"{city}: large feeders that keep one of 3 types under the noise of a small one"
    return Figure(what, f"{kept[0]:.0%}", f"scaled from 0 to 1: {kept[1]:.0%}")


def _planted(habits: int) -> Figure:
    found, agreement = [], []
    for seed in range(PLANTED_DRAWS):
        kw, habit = planted_habits(habits, meters=300, seed=seed)
        types = cluster_profiles(gl.typical_weeks(gl.Readings.from_frame(kw)))
        found.append(str(types.k))
        agreement.append(adjusted_rand_score(habit, types.by_meter[habit.index]))
    what = f"Types found in {PLANTED_DRAWS} synthetic cities with {count(habits, 'habit')}"
    return Figure(what, ", ".join(found), "", f"adjusted Rand index {min(agreement):.2f} or more")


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
    types = cluster_profiles(weeks, k=3)
    ours_s = seconds(partial(cluster_profiles, weeks, k=3))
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
