"""The type of every row and meter. Each row is clustered on its own, or each meter as a whole."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numba import njit

from geoload.cluster.methods import Model, divergences, fit_model
from geoload.cluster.months import Months, months_of_rows
from geoload.cluster.profiles import Profiles
from geoload.cluster.stability import commonest_types, meters_of
from geoload.core import progress
from geoload.core.workers import map_blocks

MARGIN = 0.2
"""A month leaves its meter's type if another is nearer by this share of the two types' divergence.

That is three fifths of the way to the other, so a meter on the border does not flicker.
"""

ALIKE = 0.25
"""Two types cannot be told apart in a month with less than this share of their usual divergence.

A coin would otherwise decide between a type with heating and one without, all through the summer.
"""

WIDEST_BAND = 12
"""With a wider band, aligning four seasons end to end is slow and mixes them up."""

Divergences = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class Assignment:
    """`rows` has each row's `type`, `rmse` and `smape`. `by_meter` is in the order of `meters_of`.

    `monthly` has each type's week by the month's number in the year, where seasons were followed.
    """

    rows: pd.DataFrame
    by_meter: np.ndarray
    centres: np.ndarray
    means: np.ndarray
    monthly: dict[int, np.ndarray]


def assign_rows(
    profiles: Profiles, method: str, k: int, gamma: float, band: int | None, seed: int
) -> Assignment:
    """Cluster the rows, and give each meter its commonest type, as the paper does."""
    with progress.stage("Finding types", 0.0, 0.5):
        model = fit_model(profiles, method, k, gamma, band, seed)
    with progress.stage("Assigning types", 0.5, 1.0):
        rows, means = _measure(
            profiles, model.centres, model.fitted_labels(profiles.fingerprints), model
        )
    by_meter = commonest_types(profiles.index, rows["type"].to_numpy(), rows["rmse"].to_numpy(), k)
    return Assignment(rows, by_meter, model.centres, means, {})


def assign_meters(
    profiles: Profiles,
    sample: Months,
    method: str,
    k: int,
    gamma: float,
    band: int | None,
    seed: int,
    rare: np.ndarray | None = None,
) -> Assignment:
    """Cluster meters by their seasons, and judge each month by the types' weeks of that month.

    `rare` numbers the sample's meters by rare habits, which get types beyond the `k`, or is -1.
    """
    rare = np.full(len(sample.meters), -1) if rare is None else rare
    between = partial(divergences, method=method, gamma=gamma, band=band)
    with progress.stage("Finding types", 0.0, 0.5):
        centres, common = fit_meters(sample.only(rare < 0), method, k, gamma, band, seed)
    fitted = k + rare
    fitted[rare < 0] = common
    if rare.max() >= 0:
        centres, fitted = _with_rare_types(sample.usual, centres, fitted, between)
    k = len(centres)
    monthly = sample.type_weeks(fitted, k)
    meter, month = meters_of(profiles.index)[0], months_of_rows(profiles.index)[0]
    with progress.stage("Assigning types", 0.5, 0.9):
        measure = partial(_block_divergences, between, monthly, month)
        apart = np.concatenate([*map_blocks(measure, profiles.parts, "Assigning types")])
    nearest = np.argmin([np.bincount(meter, column) for column in apart.T], axis=0)
    nearest[sample.meters] = fitted
    labels = _monthly_labels(apart, nearest[meter], month, _margins(monthly, between))
    by_meter = commonest_types(profiles.index, labels, labels != nearest[meter], k)
    with progress.stage("Assigning types", 0.9, 1.0):
        rows, means = _measure(profiles, centres, labels)
    by_month = {int(n): monthly[sample.calendar == n].mean(axis=0) for n in set(sample.calendar)}
    return Assignment(rows, by_meter, centres, means, by_month)


def fit_meters(
    sample: Months, method: str, k: int, gamma: float, band: int | None, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return each type's centre over the year, and the type of each meter of the sample."""
    seasonal = method == "euclidean" or (
        method != "k-shape" and band is not None and band <= WIDEST_BAND
    )
    weeks = sample.by_season() if seasonal else sample.usual[:, None]
    values = weeks.reshape(len(weeks), -1)
    meters = Profiles.of(pd.DataFrame(values))
    model = fit_model(meters, method, k, gamma, band, seed)
    centres = model.centres.reshape(k, *weeks.shape[1:]).mean(axis=1)
    return centres, model.label(values, model.fitted_labels(meters.fingerprints))


def _with_rare_types(
    weeks: np.ndarray, centres: np.ndarray, labels: np.ndarray, between: Divergences
) -> tuple[np.ndarray, np.ndarray]:
    """Give a centre to each label beyond the `centres`, and the meters that the trial missed."""
    common = len(centres)
    means = np.array([weeks[labels == label].mean(axis=0) for label in range(labels.max() + 1)])
    nearest = between(means, weeks).argmin(axis=0)
    moved = np.where((labels < common) & (nearest >= common), nearest, labels)
    every_type = len(np.unique(moved)) == len(means)
    return np.vstack([centres, means[common:]]), moved if every_type else labels


def _block_divergences(
    between: Divergences, monthly: np.ndarray, month_of_row: np.ndarray, block: pd.DataFrame
) -> np.ndarray:
    values, months = _values(block), month_of_row[block.columns]
    apart = np.empty((len(values), monthly.shape[1]), np.float32)
    for month in np.unique(months):
        found = between(monthly[month], values[months == month])
        apart[months == month] = (found - found.min(axis=0)).T
    return apart


def _margins(monthly: np.ndarray, between: Divergences) -> np.ndarray:
    """Return by how much another type must be nearer, as (own type, month, other type)."""
    apart = np.array([between(weeks, weeks) for weeks in monthly])
    apart = np.maximum(apart - apart.diagonal(axis1=1, axis2=2)[:, None], 0)
    usual = apart.mean(axis=0)
    margins = np.where(apart < ALIKE * usual, np.inf, MARGIN * apart)
    return margins.transpose(2, 0, 1).astype(np.float32)


def _monthly_labels(
    apart: np.ndarray, own: np.ndarray, month: np.ndarray, margins: np.ndarray
) -> np.ndarray:
    labels = own.astype(np.int8)
    for label, margin in enumerate(margins):
        rows = np.flatnonzero(own == label)
        nearest = (apart[rows] + margin[month[rows]]).argmin(axis=1)
        # A type that would lose all its weeks keeps them, so that it still has a mean.
        if (nearest == label).any():
            labels[rows] = nearest
    return labels


def _measure(
    profiles: Profiles, centres: np.ndarray, labels: np.ndarray, model: Model | None = None
) -> tuple[pd.DataFrame, np.ndarray]:
    """Return each row's type, RMSE and sMAPE, and each type's mean. A `model` fills in labels."""
    measure = partial(_measure_block, centres, labels, model)
    tables, sums = zip(*map_blocks(measure, profiles.parts, "Assigning types"), strict=True)
    table = pd.concat(tables).set_axis(profiles.index)
    return table, sum(sums) / np.bincount(table["type"])[:, None]


def _measure_block(
    centres: np.ndarray, known: np.ndarray, model: Model | None, block: pd.DataFrame
) -> tuple[pd.DataFrame, np.ndarray]:
    values, labels = _values(block), known[block.columns].astype(np.int64)
    if model is not None:
        labels = model.label(values, labels)
    sums = [values[labels == label].sum(axis=0) for label in range(len(centres))]
    errors = _errors(values, centres, labels)
    return pd.DataFrame({"type": labels, "rmse": errors[0], "smape": errors[1]}), np.array(sums)


def _values(block: pd.DataFrame) -> np.ndarray:
    return np.ascontiguousarray(block.to_numpy().T, dtype=np.float64)


@njit(cache=True, nogil=True)
def _errors(values: np.ndarray, centres: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return the RMSE and the sMAPE of each row to its centre."""
    errors = np.empty((2, len(values)))
    for row in range(len(values)):
        squares = shares = 0.0
        for value, centre in zip(values[row], centres[labels[row]]):  # noqa: B905
            squares += (value - centre) ** 2
            shares += abs(value - centre) / max(abs(value) + abs(centre), 1e-300)
        errors[:, row] = (squares / values.shape[1]) ** 0.5, 200 * shares / values.shape[1]
    return errors
