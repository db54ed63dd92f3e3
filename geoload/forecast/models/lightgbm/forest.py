"""LightGBM's trees, asked for many rows at once. Its own `predict` takes row after row."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit

from geoload.forecast.arrays import plain

LANES = 256

SPLIT = np.dtype([("feature", "i4"), ("threshold", "f4"), ("left", "i4"), ("right", "i4")])


@dataclass(frozen=True, eq=False)
class Forest:
    """Numeric splits, each after its parent, and leaves. A branch `~n` leads to `leaves[n]`.

    The splits of tree t are those from `firsts[t]` up to `firsts[t + 1]`.
    """

    splits: np.ndarray
    leaves: np.ndarray
    roots: np.ndarray
    firsts: np.ndarray

    @classmethod
    def of(cls, text: str) -> Self:
        """Read a model as LightGBM saves it, where each tree numbers its own splits and leaves."""
        names = ("split_feature", "threshold", "left_child", "right_child", "leaf_value")
        lines = [re.findall(rf"(?m)^{name}=(.*)", text) for name in names]
        features, thresholds, *sides, leaves = (np.array(" ".join(x).split(), float) for x in lines)
        sizes = np.array([len(line.split()) for line in lines[0]])
        firsts = np.r_[0, sizes.cumsum()]
        first_leaves = firsts[:-1] + np.arange(len(sizes))
        before = firsts[:-1].repeat(sizes), -first_leaves.repeat(sizes)
        branches = (side + np.where(side >= 0, *before) for side in sides)
        splits = np.array(
            [*zip(features, _rounded_down(thresholds), *branches, strict=True)], SPLIT
        )
        return cls(splits, leaves, np.where(sizes, firsts[:-1], ~first_leaves), firsts)

    def predict(self, table: np.ndarray) -> np.ndarray:
        """Sum the trees for float32 features without NaN, which lie along the last axis."""
        rows = plain(table).reshape(-1, table.shape[-1])
        sums = _sums(rows, self.splits, self.leaves, self.roots, self.firsts)
        return sums.reshape(table.shape[:-1])


def _rounded_down(thresholds: np.ndarray) -> np.ndarray:
    """Return the float32 that part float32 values as the `thresholds` do."""
    near = thresholds.astype(np.float32)
    return np.where(near <= thresholds, near, np.nextafter(near, np.float32(-np.inf)))


@njit(cache=True, nogil=True)
def _sums(
    rows: np.ndarray, splits: np.ndarray, leaves: np.ndarray, roots: np.ndarray, firsts: np.ndarray
) -> np.ndarray:
    """Pass all rows of a batch by every split. That is more work, but it runs in vectors."""
    sums = np.zeros(len(rows))
    columns, node = np.zeros((rows.shape[1], LANES), np.float32), np.empty(LANES, np.int32)
    for start in range(0, len(rows), LANES):
        batch, total = rows[start : start + LANES], sums[start : start + LANES]
        for n in range(len(batch)):
            for feature in range(len(columns)):
                columns[feature, n] = batch[n, feature]
        for tree in range(len(roots)):
            node[:] = roots[tree]
            for at in range(firsts[tree], firsts[tree + 1]):
                split, here = splits[at], np.int32(at)
                values, threshold = columns[split.feature], split.threshold
                left, right = split.left, split.right
                for n in range(LANES):
                    branch = left if values[n] <= threshold else right
                    # An `if` would become a masked store, which is four times as slow.
                    node[n] ^= np.int32(-np.int32(node[n] == here) & (branch ^ here))
            for n in range(len(batch)):
                total[n] += leaves[np.uint32(~node[n])]
    return sums
