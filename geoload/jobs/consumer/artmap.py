"""Fuzzy ARTMAP with fast learning (Carpenter, Grossberg, Markuzon, Reynolds and Rosen, 1992)."""

from dataclasses import dataclass

import numpy as np
from numba import njit

TRACKING = 0.001
OUTPUT_VIGILANCE = 0.98
"""An output category spans at most 2% of the load's range."""


@dataclass(frozen=True, eq=False)
class Artmap:
    """The weights of the input and output categories, and the map field that links them."""

    inputs: np.ndarray
    outputs: np.ndarray
    links: np.ndarray
    alpha: float

    @classmethod
    def fit(cls, x: np.ndarray, y: np.ndarray, vigilance: float, alpha: float) -> "Artmap":
        """Learn each row once, in order. All values run from 0 to 1."""
        # With one label for all rows no match is ever tracked, which leaves plain Fuzzy ART.
        alike = np.zeros(len(y), np.int64)
        outputs, _, labels = _learn(complement(y[:, None]), alike, OUTPUT_VIGILANCE, alpha)
        inputs, links, _ = _learn(complement(x), labels, vigilance, alpha)
        return cls(inputs, outputs, links, alpha)

    def predict(self, x: np.ndarray) -> np.ndarray:
        """Return the middle of the output category that each row's best input category maps to."""
        boxes = self.outputs[self.links[_winners(complement(x), self.inputs, self.alpha)]]
        return (boxes[:, 0] + 1 - boxes[:, 1]) / 2


def complement(x: np.ndarray) -> np.ndarray:
    inside = np.clip(x, 0, 1)
    return np.ascontiguousarray(np.hstack([inside, 1 - inside]), np.float32)


@njit(cache=True, nogil=True, fastmath=True)
def _overlap(a: np.ndarray, b: np.ndarray) -> np.float32:
    total = np.float32(0)
    for i in range(len(a)):
        total += a[i] if a[i] < b[i] else b[i]
    return total


@njit(cache=True, nogil=True)
def _learn(
    coded: np.ndarray, labels: np.ndarray, baseline: float, alpha: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each category's weights and label, and each row's category."""
    weights, sizes = np.ones_like(coded), np.zeros(len(coded))
    links, taken = np.zeros_like(labels), np.zeros_like(labels)
    count, norm = 0, coded.shape[1] / 2
    for row in range(len(coded)):
        overlaps = np.empty(count)
        for category in range(count):
            overlaps[category] = _overlap(coded[row], weights[category])
        choice = overlaps / (alpha + sizes[:count])
        vigilance, winner = baseline, count
        while True:
            best = -1
            for category in range(count):
                resonates = overlaps[category] / norm >= vigilance
                if resonates and (best < 0 or choice[category] > choice[best]):
                    best = category
            if best < 0:
                break
            if links[best] == labels[row]:
                winner = best
                break
            vigilance = overlaps[best] / norm + TRACKING
        count = max(count, winner + 1)
        for i in range(coded.shape[1]):
            weights[winner, i] = min(weights[winner, i], coded[row, i])
        sizes[winner] = _overlap(weights[winner], weights[winner])
        links[winner], taken[row] = labels[row], winner
    return weights[:count], links[:count], taken


@njit(cache=True, nogil=True)
def _winners(coded: np.ndarray, weights: np.ndarray, alpha: float) -> np.ndarray:
    winners, highest = np.zeros(len(coded), np.int64), np.zeros(len(coded))
    for category in range(len(weights)):
        size = alpha + _overlap(weights[category], weights[category])
        for row in range(len(coded)):
            choice = _overlap(coded[row], weights[category]) / size
            if choice > highest[row]:
                winners[row], highest[row] = category, choice
    return winners
