"""The kernels beside the faster peers: aeon, soft-dtw-rust and pygeoda. The data is synthetic."""

from collections.abc import Iterator
from functools import partial

import geopandas as gpd
import numpy as np
import pygeoda
import shapely
import soft_dtw_rust
from aeon.distances import soft_dtw_pairwise_distance
from scipy.spatial import Delaunay

from benchmarks.measure import Figure, seconds
from geoload.cluster import soft_dtw
from geoload.spatial import skater
from geoload.spatial.graph import distinct_pairs

SITES = 20_000


def _per_pair_us(work, pairs: int) -> float:
    work()
    return 1e6 * seconds(work) / pairs


def _against_aeon(name: str, weeks: np.ndarray, band: int | None) -> Figure:
    few, many = weeks[:16], weeks[16:]
    ours = _per_pair_us(partial(soft_dtw, few, many, 1.0, band), 16 * 1024)
    # aeon's window is a share of the length, which it rounds down to whole hours.
    window = None if band is None else (band + 0.5) / 168
    aeon = partial(soft_dtw_pairwise_distance, few, many[:16], gamma=1.0, window=window)
    theirs = _per_pair_us(aeon, 256)
    return Figure(
        f"Soft-DTW per pair, {name}, {f'band {band}' if band else 'no band'}",
        f"{ours:.2f} µs",
        f"aeon: {theirs:,.0f} µs",
        f"{theirs / ours:.0f} times faster",
    )


def _soft_dtw() -> Iterator[Figure]:
    rng = np.random.default_rng(0)
    weeks = rng.random((1040, 168))
    peaks_kw = rng.lognormal(np.log(5), 0.8, (1040, 1))
    for name, values in {"scaled weeks": weeks, "unscaled kW": weeks * peaks_kw}.items():
        for band in (2, None):
            yield _against_aeon(name, values, band)
    few, many = weeks[:16], weeks[16:]
    ours = _per_pair_us(partial(soft_dtw, few, many, 1.0), 16 * 1024)
    rust = _per_pair_us(lambda: [soft_dtw_rust.compute_sdtw_1d(a, few[0], 1.0) for a in many], 1024)
    yield Figure(
        "Soft-DTW per pair, no band",
        f"{ours:.2f} µs",
        f"soft-dtw-rust: {rust:,.0f} µs",
        f"{rust / ours:.0f} times faster",
    )


def _skater() -> Figure:
    rng = np.random.default_rng(0)
    xy = rng.random((SITES, 2))
    values = np.sin(xy @ rng.normal(0, 4, (2, 8))) + rng.normal(0, 0.5, (SITES, 8))
    edges = distinct_pairs(Delaunay(xy).simplices[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2))
    # The queen neighbours of points are their Delaunay neighbours.
    weights = pygeoda.queen_weights(pygeoda.open(gpd.GeoDataFrame(geometry=shapely.points(xy))))
    peer = partial(
        pygeoda.skater, 20, weights, values.T.tolist(), scale_method="raw", cpu_threads=1
    )
    skater(values, edges, 20, 1)
    ours, theirs = seconds(partial(skater, values, edges, 20, 1)), seconds(peer, repeats=1)
    return Figure(
        f"SKATER on {SITES:,} sites, 20 zones",
        f"{ours * 1000:.0f} ms",
        f"pygeoda: {theirs:.0f} s",
        f"{theirs / ours:,.0f} times faster",
    )


def figures() -> Iterator[Figure]:
    yield from _soft_dtw()
    yield _skater()
