"""The compiled recursions of soft-DTW and DTW.

Each kernel aligns one series with `LANES` others at once. They lie side by side in a *bundle* of
shape (length, LANES). Row i may be matched with the columns from i - before to i + after.

A kernel keeps only the latest cell of each diagonal. Cell (i, j) takes the place of its corner
(i - 1, j - 1), and the cell above it is on the next diagonal.
"""

import math
from collections.abc import Callable

import numpy as np
from numba import njit

from geoload.cluster.simd import (
    LANES,
    Lanes,
    full,
    linear_exp2,
    linear_log2,
    load,
    multiply_add,
    rint,
    store,
)

_FAR = 1e300
_FITTED_COST = 1.001  # The slack is for centres that rounding puts just outside 0 to 1.

_compile = njit(cache=True, nogil=True, error_model="numpy")
_helper = njit(error_model="numpy")


def _fit(function: Callable, low: float, high: float) -> np.ndarray:
    """Return the coefficients of a close polynomial of degree 8, the highest first."""
    # Chebyshev's nodes, stretched to reach the ends: a cost of 0 then weighs 1 without error.
    nodes = np.polynomial.chebyshev.chebpts1(9)
    nodes = np.interp(nodes, nodes[[0, -1]], [low, high])
    return np.polyfit(nodes, function(nodes), 8)


# A call to exp would not be vectorized. The relative errors here are 4e-11 and 2e-12. To save a
# multiplication, the first one's leading coefficient goes into the argument, as its unit.
_roots = np.sort_complex(np.roots(_fit(lambda cost: np.exp(-cost), 0.0, _FITTED_COST)))
_COST_UNIT = _roots.prod().real ** (-1 / 8)
_EXP_MINUS = tuple(tuple(np.poly(half * _COST_UNIT).real[1:]) for half in (_roots[:4], _roots[4:]))
_HALVING = (*_fit(lambda power: 2**-power, -0.5, 0.5)[:-1], 1.0)

_TIDY_EVERY, _NEGLIGIBLE = 128, -700.0
"""Within so many rows and columns, a wide cell's factor stays between 2**-130 and 2**460. So a
term that lies further below another than the second power of 2 is lost in their sum anyway."""


def fits_plain(spread: float, gamma: float, length: int) -> bool:
    """Tell whether one float can hold K = exp(-R / gamma) for values within `spread`.

    K must stay a normal float: it is at least the weight of one shortest path, and at most the
    number of paths, which is below 5.83**length. The polynomial's errors, which add up along a
    path, must stay below 1e-7 in R. Typical weeks pass for a gamma from 0.25 to 10.
    """
    cost = spread**2 / gamma
    normal = max(cost, math.log(5.83)) * length < 700
    error = 5.8e-11 * length * gamma * (4 if cost > _FITTED_COST else 1)
    return cost <= 4 * _FITTED_COST and normal and error < 1e-7


@_helper
def _aligned(rows: int) -> np.ndarray:
    """Return zeros (rows, LANES) that start a cache line, so that no vector straddles two."""
    spare = np.zeros(rows * LANES + 8)
    skip = -np.int64(spare.ctypes.data) % 64 // 8
    return spare[skip : skip + rows * LANES].reshape(rows, LANES)


@_helper
def _quartic(c: tuple, x: Lanes) -> Lanes:
    return multiply_add(multiply_add(multiply_add(x + c[0], x, c[1]), x, c[2]), x, c[3])


@_helper
def _polynomial(quartics: tuple, x: Lanes) -> Lanes:
    """Two short chains of dependent operations keep the processor busier than a long one."""
    return _quartic(quartics[0], x) * _quartic(quartics[1], x)


# Each cell returns its value, and the probabilities that it was reached from above and the left.


@_helper
def _hard_cell(up: Lanes, left: Lanes, corner: Lanes, cost: Lanes) -> tuple:
    left_wins = left < up
    from_up, from_left = (up < corner) * (1.0 - left_wins), (left < corner) * left_wins
    return cost + min(left, min(up, corner)), from_up, from_left


@_helper
def _plain_cell(up: Lanes, left: Lanes, corner: Lanes, cost: Lanes, quartered: bool) -> tuple:
    """A cost that may lie beyond the polynomial's range comes `quartered`."""
    weight = _polynomial(_EXP_MINUS, cost)
    if quartered:
        weight = (weight * weight) * (weight * weight)
    total = up + corner + left
    part = 1.0 / total
    return total * weight, up * part, left * part


@_helper
def _wide_cell(up: tuple, left: tuple, corner: tuple, cost: Lanes) -> tuple:
    """Do the plain cell's sum and product on a factor, and count the halvings apart from it."""
    whole = rint(cost)
    c, x = _HALVING, cost - whole
    weight = multiply_add(multiply_add(multiply_add(x, c[0], c[1]), x, c[2]), x, c[3])
    weight = multiply_add(multiply_add(multiply_add(weight, x, c[4]), x, c[5]), x, c[6])
    weight = multiply_add(multiply_add(weight, x, c[7]), x, c[8])
    fewest = min(left[1], min(up[1], corner[1]))
    of_up = linear_exp2(max(fewest - up[1], _NEGLIGIBLE))
    of_left = linear_exp2(max(fewest - left[1], _NEGLIGIBLE))
    total = corner[0] * linear_exp2(max(fewest - corner[1], _NEGLIGIBLE))
    total = multiply_add(left[0], of_left, multiply_add(up[0], of_up, total))
    part = 1.0 / total
    return total * weight, fewest + whole, up[0] * of_up * part, left[0] * of_left * part


@_compile
def forward(
    series: np.ndarray,
    bundles: np.ndarray,
    itself: bool,
    gamma: float | None,
    span: tuple[float, float] | None,
    before: int,
    after: int,
    shares: np.ndarray | None,
    out: np.ndarray,
) -> None:
    """Write the value between each of `series` and each lane to `out` (series, bundles, LANES).

    A cell holds one of three things, and numba compiles each case apart:

    - hard, without a `gamma`: R, which is squared DTW.
    - plain, with the `span` of values that pass `fits_plain`: K = exp(-R / gamma), which makes
      the soft minimum a plain sum.
    - wide, without a `span`: K as a factor and a number of halvings, which cannot underflow.

    With `itself`, each lane is aligned with itself. `shares` (2 * cells, LANES) receives the
    probabilities with which each cell was reached from above and from the left.
    """
    rows, columns = series.shape[1], bundles.shape[1]
    origin, scale, quartered = 0.0, 1.0, False
    if gamma is None:
        start, barred = 0.0, _FAR
    elif span is None:
        start, barred, rate = 1.0, 0.0, 1 / (gamma * math.log(2))
    else:
        start, barred = 1.0, 0.0
        quartered = (span[1] - span[0]) ** 2 / gamma > _FITTED_COST
        origin, scale = span[0], math.sqrt(_COST_UNIT / gamma / (4 if quartered else 1))
    diagonals, others = _aligned(before + after + 2), _aligned(columns)
    halvings = _aligned(len(diagonals))
    for b in range(len(bundles)):
        for j in range(columns):
            store(others, j, (load(bundles[b], j) - origin) * scale)
        for s in range(len(series)):
            for k in range(len(diagonals)):
                store(diagonals, k, start if k == before else barred)
                store(halvings, k, 0.0 if k == before else _FAR)
            at = 0
            for i in range(rows):
                x = load(others, i) if itself else full((series[s, i] - origin) * scale)
                left, halved = full(barred), full(_FAR)
                for j in range(max(0, i - before), min(columns, i + after + 1)):
                    k = j - i + before
                    corner, up = load(diagonals, k), load(diagonals, k + 1)
                    gap = load(others, j) - x
                    cost = gap * gap
                    if gamma is None:
                        left, from_up, from_left = _hard_cell(up, left, corner, cost)
                    elif span is None:
                        above, across = (up, load(halvings, k + 1)), (corner, load(halvings, k))
                        left, halved, from_up, from_left = _wide_cell(
                            above, (left, halved), across, cost * rate
                        )
                        if not i & _TIDY_EVERY - 1 or not j & _TIDY_EVERY - 1:
                            excess = rint(linear_log2(left))
                            left, halved = left * linear_exp2(0.0 - excess), halved - excess
                        store(halvings, k, halved)
                    else:
                        left, from_up, from_left = _plain_cell(up, left, corner, cost, quartered)
                    store(diagonals, k, left)
                    if shares is not None:
                        store(shares, at, from_up)
                        store(shares, at + 1, from_left)
                        at += 2
            for n, last in enumerate(diagonals[columns - rows + before]):
                if gamma is None:
                    out[s, b, n] = last
                elif span is None:
                    out[s, b, n] = (halvings[columns - rows + before, n] - math.log2(last)) / rate
                else:
                    out[s, b, n] = -gamma * math.log(last)


@_compile
def backward(
    shares: np.ndarray,
    bundle: np.ndarray,
    before: int,
    after: int,
    matches: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Follow `shares` back from the last cell to get the expected alignment.

    Writes to `matches` (rows, LANES) how many values of the lane each row is matched with, and to
    `sums` their sum.
    """
    rows, columns = len(matches), len(bundle)
    diagonals = _aligned(before + after + 2)
    store(diagonals, columns - rows + before, 1.0)
    at = len(shares)
    for i in range(rows - 1, -1, -1):
        left = count = total = full(0.0)
        for j in range(min(columns - 1, i + after), max(0, i - before) - 1, -1):
            k, at = j - i + before, at - 2
            visit = load(diagonals, k) + left
            # Subnormal numbers are many times slower on some processors.
            visit = visit * (full(1e-100) < visit)
            up, left = visit * load(shares, at), visit * load(shares, at + 1)
            store(diagonals, k, visit - up - left)
            store(diagonals, k + 1, load(diagonals, k + 1) + up)
            count, total = count + visit, multiply_add(visit, load(bundle, j), total)
        store(matches, i, count)
        store(sums, i, total)
