"""The Delaunay triangles of points on a grid, by Bowyer and Watson's insertion.

scipy's Qhull takes ten times as long on a city. On whole numbers, every test here is exact.

A triangle's corners run counter-clockwise, and its nth neighbour lies opposite its nth corner.
"""

import numpy as np

from geoload.spatial.kernel import compiled

MOST_CELLS = 2**21
"""How far from the origin a coordinate may lie."""


def delaunay(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each triangle's corners, and its neighbours or -1.

    `cells` are different points in whole numbers. The last four are the corners of a square that
    holds the others, counter-clockwise.

    >>> corners, _ = delaunay(np.array([[0, 0], [-9, -9], [9, -9], [9, 9], [-9, 9]]))
    >>> sorted(np.sort(corners).tolist())
    [[0, 1, 2], [0, 1, 4], [0, 2, 3], [0, 3, 4]]
    """
    assert np.abs(cells).max() < MOST_CELLS
    first = len(cells) - 4
    order = np.append(_insertion_order(cells[:first]), first + np.arange(4)).astype(np.int32)
    corners, beside = np.zeros((2, 2 * first + 2, 3), np.int32)
    corners[:2], beside[:2] = first + np.array([[0, 1, 2], [2, 3, 0]]), [[-1, 1, -1], [-1, 0, -1]]
    _insert(cells.astype(np.int64).take(order, axis=0), corners, beside)
    return order.take(corners), beside


def _insertion_order(cells: np.ndarray) -> np.ndarray:
    """Follow a Z curve in ever finer rounds: walks stay short, and few triangles are replaced."""
    x, y = (cells + MOST_CELLS).astype(np.int64).T
    along = np.argsort(sum((x & 1 << n) << n | (y & 1 << n) << n + 1 for n in range(22)))
    place = np.arange(len(along))
    rounds = sum((place % 8**n != 0).astype(np.int8) for n in range(1, 8))
    return along[np.argsort(rounds, kind="stable")]


@compiled
def _insert(xy: np.ndarray, corners: np.ndarray, beside: np.ndarray) -> None:
    """For each point, replace the triangles whose circles hold it by a fan around it."""
    gone, gone_for = np.zeros(len(corners), np.int64), np.zeros(len(corners), np.int64) - 1
    rim, leaving = np.zeros((len(xy), 3), np.int64), np.zeros(len(xy), np.int64)
    for point in range(len(xy) - 4):
        gone[0] = _holder(xy, corners, beside, point, 2 * point + 1)
        gone_for[gone[0]], found, sides, at = point, 1, 0, 0
        while at < found:
            for n in range(3):
                other = np.int64(beside[gone[at], n])
                if other >= 0 and gone_for[other] == point:
                    continue
                if other >= 0 and _encircles(xy, corners, other, point):
                    gone[found], gone_for[other], found = other, point, found + 1
                    continue
                rim[sides, 0], rim[sides, 1] = corners[gone[at], n - 2], corners[gone[at], n - 1]
                rim[sides, 2], sides = other, sides + 1
            at += 1
        # The fan has two triangles more than it replaces.
        gone[found], gone[found + 1] = 2 * point + 2, 2 * point + 3
        for side in range(sides):
            new, start, end, other = gone[side], rim[side, 0], rim[side, 1], rim[side, 2]
            corners[new, 0], corners[new, 1], corners[new, 2] = point, start, end
            beside[new, 0], leaving[start] = other, new
            for n in range(3 if other >= 0 else 0):
                if corners[other, n - 1] == start:
                    beside[other, n] = new
        for side in range(sides):
            following = leaving[rim[side, 1]]
            beside[gone[side], 1], beside[following, 2] = following, gone[side]


@compiled
def _holder(xy: np.ndarray, corners: np.ndarray, beside: np.ndarray, point: int, at: int) -> int:
    """Walk from the triangle `at` to one that holds the point."""
    n = 0
    while n < 3:
        a, b = corners[at, n - 2], corners[at, n - 1]
        across = (xy[b, 0] - xy[a, 0]) * (xy[point, 1] - xy[a, 1])
        if across < (xy[b, 1] - xy[a, 1]) * (xy[point, 0] - xy[a, 0]):
            at, n = beside[at, n], 0
        else:
            n += 1
    return at


@compiled
def _encircles(xy: np.ndarray, corners: np.ndarray, triangle: int, point: int) -> bool:
    """Floats give the sign of a large determinant. A small one is exact in wrapping integers."""
    x, y, rough, wrapped = xy[point, 0], xy[point, 1], 0.0, np.uint64(0)
    for n in range(3):
        a, b, c = corners[triangle, n - 2], corners[triangle, n - 1], corners[triangle, n]
        area = (xy[a, 0] - x) * (xy[b, 1] - y) - (xy[a, 1] - y) * (xy[b, 0] - x)
        square = (xy[c, 0] - x) ** 2 + (xy[c, 1] - y) ** 2
        rough += float(area) * square
        wrapped += np.uint64(area) * np.uint64(square)
    return rough > 0 if abs(rough) > 1e18 else bool(np.int64(wrapped) > 0)
