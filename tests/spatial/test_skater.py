import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from benchmarks.zones import random_graph, spopt_skater
from geoload.core.errors import InputError
from geoload.spatial import skater


def chain(rows):
    return np.column_stack([np.arange(rows - 1), np.arange(1, rows)])


@pytest.mark.parametrize(("seed", "min_size"), [(0, 1), (1, 5), (2, 7)])
def test_skater_gives_the_partition_of_spopt(seed, min_size):
    values, edges = random_graph(70, seed)
    ours = skater(values, edges, 6, min_size)
    assert adjusted_rand_score(ours, spopt_skater(values, edges, 6, min_size)) == 1


def test_identical_neighbours_stay_together():
    assert skater([1.0] * 6 + [2.0] * 4, chain(10), 2, 1).tolist() == [0] * 6 + [1] * 4


def test_constant_values_still_give_the_zones_asked_for():
    assert np.bincount(skater(np.ones((20, 2)), chain(20), 4, 5)).tolist() == [5] * 4


def test_separate_parts_count_as_zones():
    edges = [[0, 1], [2, 3], [3, 4], [4, 5]]
    assert skater([0, 0, 0, 0, 9, 9], edges, 3, 2).tolist() == [0, 0, 1, 1, 2, 2]


def test_repeated_edges_and_large_offsets_change_nothing():
    values, edges = random_graph(100, 0)
    repeated = np.vstack([edges, edges[::2, ::-1], edges[::3], [[4, 4]]])
    assert (skater(values + 1e6, repeated, 8) == skater(values, edges, 8)).all()


@pytest.mark.parametrize(
    ("values", "edges", "n_zones", "min_size", "message"),
    [
        (np.arange(10), chain(10), 3, 5, "from 1 to 2"),
        (np.arange(4), [[0, 1], [2, 3]], 1, 1, "2 separate parts"),
        (np.arange(4), [[0, 1], [1, 2]], 2, 2, "1 row in parts smaller"),
        ([0, np.nan], [[0, 1]], 1, 1, "finite"),
        ([0, 1], [[0, 2]], 1, 1, "from 0 to 1"),
        ([0, 1], [[0, 1]], 0, 1, "1 or more"),
    ],
)
def test_impossible_requests_are_explained(values, edges, n_zones, min_size, message):
    with pytest.raises(InputError, match=message):
        skater(values, edges, n_zones, min_size)
