"""SKATER beside spopt, and the zone rule on synthetic cities whose true zones are known."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import shapely
from libpysal.weights import W
from scipy.spatial import Delaunay
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import euclidean_distances
from spopt.region.skater import SpanningForest

from benchmarks.measure import Figure, seconds
from geoload.sample.planted import PlantedCity, planted_city
from geoload.spatial import partition, skater
from geoload.spatial.graph import Graph, distinct_pairs
from geoload.spatial.permutation import SIGNIFICANCE


def figures() -> Iterator[Figure]:
    yield from _against_spopt()
    yield from _planted()
    yield _shuffled()
    yield _held_out_by_chance()
    yield _large()


def random_graph(sites: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return eight noisy columns with a trend in space, and the Delaunay edges of their sites."""
    rng = np.random.default_rng(seed)
    xy = rng.random((sites, 2))
    values = np.sin(xy @ rng.normal(0, 4, (2, 8))) + rng.normal(0, 0.5, (sites, 8))
    return values, distinct_pairs(Delaunay(xy).simplices[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2))


def spopt_skater(values: np.ndarray, edges: np.ndarray, n_zones: int, min_size: int) -> np.ndarray:
    one_way = Graph(np.ones(len(values)), edges).matrix()
    forest = SpanningForest(dissimilarity=partial(euclidean_distances, squared=True))
    weights = W.from_sparse(one_way + one_way.T)
    return forest.fit(n_zones, weights, values, quorum=min_size, islands="ignore").current_labels_


def _against_spopt() -> Iterator[Figure]:
    job = (*random_graph(539, seed=0), 20, 5)
    labels = [skater(*job)]
    theirs = seconds(lambda: labels.append(spopt_skater(*job)), repeats=1)
    ours = seconds(lambda: skater(*job))
    same = "the same" if adjusted_rand_score(*labels) == 1 else "another"
    yield Figure(
        "SKATER on 539 sites, 20 zones",
        f"{ours * 1000:.1f} ms, {theirs / ours:,.0f} times faster",
        f"spopt: {theirs:.1f} s, for {same} partition",
    )


def _rand_index(city: PlantedCity, rule: str) -> float:
    result = partition(city.meters, city.types, city.river, rule=rule, test_zones=False)
    return adjusted_rand_score(city.zones, result.meters["zone"].fillna(0))


def _planted() -> Iterator[Figure]:
    for contrary in (0.0, 0.15, 0.3, 0.45):
        cities = [planted_city(5000, contrary=contrary, seed=seed) for seed in range(5)]
        smooth = [_rand_index(city, "smooth") for city in cities]
        strict = [_rand_index(city, "strict") for city in cities]
        yield Figure(
            f"Adjusted Rand index, {contrary:.0%} contrary",
            f"mean {np.mean(smooth):.2f}, lowest {min(smooth):.2f}",
            f"the paper's rule: mean {np.mean(strict):.2f}",
        )


def _shuffled() -> Figure:
    city, alarms = planted_city(5000), 0
    for seed in range(100):
        types = city.types.sample(frac=1, random_state=seed).set_axis(city.types.index)
        result = partition(city.meters, types, city.river, test_zones=False, seed=seed)
        alarms += result.structure.found
    what = "The planted city with shuffled types, called real"
    return Figure(what, f"{alarms} of 100 runs", "by chance: about 5")


def _held_out_by_chance() -> Figure:
    city, wins, claims = planted_city(1000), 0, 0
    for seed in range(100):
        types = city.types.sample(frac=1, random_state=seed).set_axis(city.types.index)
        result = partition(city.meters, types, rule="strict", test_zones=False, seed=seed)
        wins += result.holdout["f_score"]["zones"] > result.holdout["f_score"]["shuffled zones"]
        claims += result.holdout["p_value"]["zones"] <= SIGNIFICANCE
    what = "The paper's rule on shuffled types: hold-out F against shuffled zones"
    measured = f"higher in {wins} of 100 runs, called better in {claims}"
    return Figure(what, measured, "by chance: about 50 and 5")


def _large() -> Figure:
    city, index = planted_city(100_000, blocks=6), []
    xy = shapely.get_coordinates(city.meters.geometry)
    bare = seconds(lambda: Delaunay(xy - xy.mean(axis=0)), repeats=1)
    ours = seconds(lambda: index.append(_rand_index(city, "smooth")), repeats=1)
    return Figure(
        "Zones of 100,000 planted sites, with polygons, structure test and hold-out",
        f"{ours:.1f} s; Rand index {index[0]:.2f}",
        f"{ours / bare:.1f} times scipy's bare Delaunay",
    )
