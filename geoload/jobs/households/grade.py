"""Grade correspondence analysis: order a table's rows and columns, and group neighbours."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from geoload.core.errors import InputError

Axis = Literal["rows", "columns"]

SEARCH_ROWS = 1000
"""The restarts run on a sample of this many rows. The best order is then refined on all."""

MOST_SWEEPS = 100
MOST_CUTS = 500
"""On a longer axis, clusters are cut only at this many evenly spaced places."""

CURVE_CLUSTERS = 10
LEAST_GAIN = 0.03
"""One more cluster has to add this share of the whole table's rho*."""


@dataclass(frozen=True, eq=False)
class Grades:
    """A table in the order that makes its rows and columns depend most on each other.

    Attributes
    ----------
    rows, columns
        The table's labels, in that order.
    rho
        Spearman's rho* in that order.
    shares
        The scaled table in the order given, divided by its total.
    """

    rows: pd.Index
    columns: pd.Index
    rho: float
    shares: pd.DataFrame

    def over_representation(self, ordered: bool) -> pd.DataFrame:
        """Divide each cell by what its row and column totals predict; 1 where that is nothing."""
        table = self.shares.loc[self.rows, self.columns] if ordered else self.shares
        shares = table.to_numpy()
        fair = np.outer(shares.sum(axis=1), shares.sum(axis=0))
        ratios = np.divide(shares, fair, out=np.ones_like(fair), where=fair > 0)
        return pd.DataFrame(ratios, table.index, table.columns)

    def rho_curve(self, axis: Axis) -> pd.Series:
        """Return the highest rho* left when `axis` is merged into 1, 2, ... adjacent groups."""
        rhos, _ = self._partitions(axis, CURVE_CLUSTERS)
        return pd.Series(rhos, pd.RangeIndex(1, len(rhos) + 1, name="clusters"), name="rho")

    def clusters(self, axis: Axis, number: int | None = None) -> pd.Series:
        """Label the adjacent groups that keep the most rho*, from 1, in the order found.

        Without `number`, groups are added until the next would gain under 3% of rho*.
        There are never more groups than members.
        """
        if number is not None and number < 1:
            raise InputError(f"{number} grade clusters were asked for. Ask for 1 or more.")
        rhos, ends = self._partitions(axis, number or CURVE_CLUSTERS)
        if number is None:
            gains = np.append(np.diff(rhos), 0)
            ends = ends[: 1 + int(np.argmax(gains <= LEAST_GAIN * self.rho + 1e-12))]
        labels = self.rows if axis == "rows" else self.columns
        groups = 1 + np.searchsorted(ends[-1], np.arange(len(labels)), side="right")
        return pd.Series(groups, labels, name="cluster")

    def _partitions(self, axis: Axis, most: int) -> tuple[list[float], list[list[int]]]:
        """Find the best cuts for up to `most` groups, by dynamic programming."""
        if axis not in ("rows", "columns"):
            raise InputError(f'The axis is "{axis}". Pass "rows" or "columns".')
        shares = self.shares.loc[self.rows, self.columns].to_numpy()
        shares = shares if axis == "rows" else shares.T
        places = min(len(shares), max(MOST_CUTS, most))
        cuts = np.linspace(0, len(shares), places + 1).round().astype(int)
        mass = np.append(0, shares.sum(axis=1).cumsum())[cuts]
        pull = np.append(0, (shares @ _centred_grades(shares.sum(axis=0))).cumsum())[cuts]
        # What a group from one cut (row) to another (column) adds to rho*.
        adds = 3 * (mass[:, np.newaxis] + mass - 1) * (pull - pull[:, np.newaxis])
        adds[np.tril_indices_from(adds)] = -np.inf
        best, paths = adds[0], [[int(cut)] for cut in cuts]
        rhos, ends = [0.0], [paths[-1]]
        for _ in range(1, min(most, places)):
            totals = best[:, np.newaxis] + adds
            best, before = totals.max(axis=0), totals.argmax(axis=0)
            paths = [[*paths[at], int(cut)] for at, cut in zip(before, cuts, strict=True)]
            rhos.append(float(best[-1]))
            ends.append(paths[-1])
        return rhos, ends


def grade_analysis(table: pd.DataFrame, restarts: int = 100, seed: int = 0) -> Grades:
    """Scale each column to 0..1, and order rows and columns for the highest Spearman's rho*.

    A missing value counts as its column's mean. Constant and empty columns weigh nothing, and
    stand in the middle. Rows with larger totals tend to come last.

    Parameters
    ----------
    table
        Numbers in any units, such as a row per home and a column per feature.
    restarts
        How many random orders the search starts from.
    seed
        The same table and seed give the same orders.

    Returns
    -------
    Grades
        Both orders and their rho*. Its `clusters` groups adjacent rows or columns.

    References
    ----------
    *Revealing Household Characteristics from Electricity Meter Data with Grade Analysis and
    Machine Learning Algorithms*.

    Examples
    --------
    >>> kw = pd.DataFrame({"night": [9, 1, 8, 2], "noon": [1, 9, 2, 7]}, list("abcd"))
    >>> groups = grade_analysis(kw).clusters("rows", 2)
    >>> sorted(sorted(homes) for homes in groups.groupby(groups).groups.values())
    [['a', 'c'], ['b', 'd']]
    """
    if table.empty or restarts < 1:
        raise InputError("Grade analysis needs at least one row, one column and one restart.")
    if table.index.has_duplicates or table.columns.has_duplicates:
        raise InputError("Two rows or columns of the table share a name. Give each its own.")
    shares, rng = scaled(table), np.random.default_rng(seed)
    shares /= shares.sum() or 1
    sample = shares
    if len(shares) > SEARCH_ROWS:
        sample = shares[rng.choice(len(shares), SEARCH_ROWS, replace=False)]
        sample /= sample.sum() or 1
    starts = rng.random((restarts, shares.shape[1])).argsort(axis=1)
    *_, best = _climb(sample, starts)
    rho, rows, columns = _climb(shares, best[np.newaxis])
    # Both orders reversed give the same rho*, so one direction is fixed.
    if shares.sum(axis=1)[rows] @ np.linspace(-1, 1, len(rows)) < 0:
        rows, columns = rows[::-1], columns[::-1]
    labelled = pd.DataFrame(shares, table.index, table.columns)
    return Grades(table.index[rows], table.columns[columns], rho, labelled)


def scaled(table: pd.DataFrame) -> np.ndarray:
    """Scale each column to 0..1. A gap gets the column's mean, and a constant column is 0."""
    values = table.to_numpy(dtype=float, na_value=np.nan)
    known = np.isfinite(values)
    means = np.where(known, values, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    values = np.where(known, values, means)
    span = np.ptp(values, axis=0)
    # Rounding error in a constant column must not be stretched into a signal.
    varies = span > 1e-12 * np.abs(means)
    values -= values.min(axis=0)
    values /= np.where(varies, span, np.inf)
    return values


def _centred_grades(mass: np.ndarray) -> np.ndarray:
    """Return 2S - 1, where S is the share up to the middle of each member."""
    return 2 * mass.cumsum(axis=-1) - mass - 1


def _scores(mass: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """Return each member's centred grade under each of `orders`."""
    scores = np.empty(orders.shape)
    np.put_along_axis(scores, orders, _centred_grades(mass[orders]), axis=1)
    return scores


def _climb(shares: np.ndarray, columns: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """Sort rows and columns in turn from all starts at once; return the best rho* and orders."""
    row_mass, column_mass = shares.sum(axis=1), shares.sum(axis=0)
    per_row, per_column = (np.where(mass > 0, mass, 1) for mass in (row_mass, column_mass))
    best = (-np.inf, np.arange(len(shares)), columns[0])
    scores, reached = _scores(column_mass, columns), np.full(len(columns), -np.inf)
    for _ in range(MOST_SWEEPS):
        rows = (scores @ shares.T / per_row).argsort(axis=1)
        pull = _scores(row_mass, rows) @ shares
        columns = (pull / per_column).argsort(axis=1)
        scores = _scores(column_mass, columns)
        rho = 3 * (pull * scores).sum(axis=1)
        if rho[top := rho.argmax()] > best[0]:
            best = (float(rho[top]), rows[top], columns[top])
        rising = rho > reached + 1e-12
        if not rising.any():
            break
        scores, reached = scores[rising], rho[rising]
    return best
