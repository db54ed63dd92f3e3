"""LightGBM's trees, asked for many rows at once. Its own `predict` takes row after row."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numba import njit

from geoload.forecast.arrays import plain

if TYPE_CHECKING:
    from lightgbm import Booster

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
    def of(cls, booster: "Booster") -> Self:
        splits: list[tuple] = []
        leaves: list[float] = []

        def add(node: dict[str, Any]) -> int:
            if "leaf_value" in node:
                leaves.append(node["leaf_value"])
                return ~(len(leaves) - 1)
            at = len(splits)
            splits.append(())
            branches = add(node["left_child"]), add(node["right_child"])
            splits[at] = node["split_feature"], _rounded_down(node["threshold"]), *branches
            return at

        trees = booster.dump_model()["tree_info"]
        roots, ends = zip(*((add(t["tree_structure"]), len(splits)) for t in trees), strict=True)
        return cls(
            np.array(splits, SPLIT), np.array(leaves, float), np.array(roots), np.r_[0, ends]
        )

    def predict(self, table: np.ndarray) -> np.ndarray:
        """Sum the trees for float32 features without NaN, which lie along the last axis."""
        rows = plain(table).reshape(-1, table.shape[-1])
        sums = _sums(rows, self.splits, self.leaves, self.roots, self.firsts)
        return sums.reshape(table.shape[:-1])


def _rounded_down(threshold: float) -> np.float32:
    """Return the float32 that parts float32 values as `threshold` does."""
    near = np.float32(threshold)
    return near if float(near) <= threshold else np.nextafter(near, np.float32(-np.inf))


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
