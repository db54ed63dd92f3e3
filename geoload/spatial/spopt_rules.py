"""spopt's Ward and max-p, on each connected part of the graph."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from geoload.core.errors import InputError
from geoload.spatial.graph import Graph

MAX_SITES = {"ward": 10_000, "max-p": 1_000}

MAX_P_STARTS = 5


def check_size(rule: str, sites: int) -> None:
    """Refuse a map that would keep spopt busy for hours."""
    if sites > MAX_SITES.get(rule, sites):
        raise InputError(
            f"--zone-rule {rule} takes up to {MAX_SITES[rule]:,} sites, and there are {sites:,}. "
            "Use the default rule, or one district at a time."
        )


def ward_zones(graph: Graph, values: np.ndarray, like: np.ndarray) -> np.ndarray:
    """Merge neighbours by Ward's criterion, into as many zones in each part as `like` has."""
    from spopt.region import WardSpatial

    def solve(inside: np.ndarray) -> Any:
        if (wanted := len(np.unique(like[inside]))) == 1:
            return 0
        table = pd.DataFrame(values[inside])
        model = WardSpatial(table, _weights(graph.among(inside)), list(table), wanted)
        model.solve()
        return model.labels_

    return _by_part(graph, solve)


def max_p_zones(graph: Graph, values: np.ndarray, min_meters: int) -> np.ndarray:
    """Draw as many zones of `min_meters` as fit, each as alike as can be (Wei and others, 2021)."""
    from spopt.region import MaxPHeuristic

    def solve(inside: np.ndarray) -> Any:
        part = graph.among(inside)
        if len(part) == 1 or part.meters.sum() < 2 * min_meters:
            return 0
        table = pd.DataFrame(values[inside]).add_prefix("type_")
        model = MaxPHeuristic(
            table.assign(meters=part.meters),
            _weights(part),
            list(table),
            "meters",
            min_meters,
            max_iterations_construction=MAX_P_STARTS,
            max_iterations_sa=1,
        )
        model.solve()
        return model.labels_

    # spopt draws its lots from NumPy's global generator, which is the caller's too.
    callers = np.random.get_state()  # noqa: NPY002
    np.random.seed(0)  # noqa: NPY002
    try:
        return _by_part(graph, solve)
    finally:
        np.random.set_state(callers)  # noqa: NPY002


def _by_part(graph: Graph, solve: Callable[[np.ndarray], Any]) -> np.ndarray:
    """Solve each part alone: given several, spopt would link them across the barriers."""
    labels = np.zeros(len(graph), dtype=int)
    for part in range(graph.components.max() + 1):
        inside = graph.components == part
        labels[inside] = solve(inside)
    return graph.within(labels).components


def _weights(graph: Graph) -> Any:
    from libpysal.weights import W

    one_way = graph.matrix()
    return W(dict(enumerate((one_way + one_way.T).tolil().rows)))
