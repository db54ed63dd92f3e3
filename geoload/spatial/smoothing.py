"""Averages over the neighbours of sites, and how far they should reach."""

import numpy as np

from geoload.spatial.graph import Graph

SMOOTHING_STEPS = (3, 5, 8, 12, 18, 27)


def smooth(graph: Graph, values: np.ndarray, steps: int) -> np.ndarray:
    for _ in range(steps):
        values = graph.averaged(values)
    return values


def local_means(graph: Graph, values: np.ndarray, steps: int) -> np.ndarray:
    """Average what 1 to `steps` steps give, which weighs the nearest sites most."""
    total = np.zeros_like(values)
    for _ in range(steps):
        total += (values := graph.averaged(values))
    return total / steps


def best_smoothing(graph: Graph, values: np.ndarray) -> int:
    """Return the number of smoothing steps that best predicts every fifth site from the others."""
    hidden = np.arange(len(graph)) % 5 == 0
    spread = np.column_stack([values, np.ones(len(graph))]) * ~hidden[:, None]
    least_error, best = np.inf, 0
    for steps in SMOOTHING_STEPS:
        spread = smooth(graph, spread, steps - best)
        guess = spread[hidden, :-1] / np.maximum(spread[hidden, -1:], 1e-12)
        if (error := ((guess - values[hidden]) ** 2).sum()) >= least_error:
            break
        least_error, best = error, steps
    return best
