"""Load types: cluster profiles, label every row, and sum up each type."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from numba import njit

from geoload.cluster.methods import METHODS, Model, fit_model
from geoload.cluster.profiles import Profiles
from geoload.cluster.stability import commonest_types, monthly_changes
from geoload.cluster.type_names import describe
from geoload.cluster.validity import sampled_divergences, silhouette
from geoload.cluster.value_checks import checked_band, checked_gamma, checked_whole
from geoload.core import progress
from geoload.core.display import Displayed, shown_axes
from geoload.core.errors import InputError, count
from geoload.core.workers import map_blocks

MAX_TYPES = 50


@dataclass(frozen=True, eq=False, repr=False)
class Types(Displayed):
    """Load types, numbered from 0 by falling number of meters.

    Attributes
    ----------
    labels
        The type of each row of the profiles. Every type has a row.
    centres, means
        (k, t). `centres[label]` is that type's centre, and `means[label]` the mean of its rows.
    by_meter
        Each meter's commonest type. A tie goes to the type whose centre its rows are closer to.
    stability
        The share of each meter's months that have its commonest type.
    changes
        Per month: `meters`, and how many of them `changed` from their commonest type. It has no
        rows where the profiles have no months.
    table
        Per type: `description`, `meters`, `weeks` (rows), and the rows' mean `rmse` and `smape`
        (in per cent, 0 to 200) to the centre.
    profiles
        What was clustered.
    """

    labels: pd.Series
    centres: np.ndarray
    means: np.ndarray
    by_meter: pd.Series
    stability: pd.Series
    changes: pd.DataFrame
    table: pd.DataFrame
    method: str
    k: int
    gamma: float
    band: int | None
    seed: int
    profiles: Profiles

    @property
    def loosest(self) -> int:
        """The type with the highest RMSE."""
        return int(self.table["rmse"].to_numpy().argmax())

    @cached_property
    def silhouette(self) -> float:
        """From -1 to 1, on a sample, under the soft-DTW divergence whatever the method."""
        rows, divergences = sampled_divergences(self.profiles, self.gamma, self.band, self.seed)
        return silhouette(divergences, self.labels.to_numpy()[rows])

    @property
    def scaling(self) -> str | None:
        """The `scale` of `typical_weeks` that gave the profiles, or None for other profiles."""
        return self.profiles.scaling

    @property
    def of_typical_weeks(self) -> bool:
        """Whether the profiles are scaled typical weeks, which other readings can give again."""
        return self.scaling is not None

    def plot(self, ax: Any = None) -> Any:
        """Draw the mean profile of each type, and return the matplotlib axes."""
        names = [f"Type {n}: {words}" for n, words in self.table["description"].items()]
        return pd.DataFrame(self.means.T, self.profiles.columns, names).plot(ax=shown_axes(ax))

    def _overview(self) -> tuple[str, dict[str, str | None]]:
        meters, words = self.table["meters"], self.table["description"]
        rows = {f"Type {n}": f"{words[n]} ({count(meters[n], 'meter')})" for n in self.table.index}
        return f"{self.k} by {self.method}, with a silhouette of {self.silhouette:.2f}", {**rows}


def cluster_profiles(
    profiles: pd.DataFrame | Profiles,
    method: str = "soft-dtw",
    k: int = 3,
    gamma: float = 1.0,
    band: int | None = 2,
    seed: int = 0,
) -> Types:
    """Group profiles into `k` load types.

    The centres are fitted on a sample of up to 10,000 rows; then every row gets the nearest one.

    Parameters
    ----------
    profiles
        Typical weeks, indexed by meter and month, or any table of numbers with a row per meter.
        The values are clustered as they are given.
    method
        "soft-dtw", "dtw", "k-shape" or "euclidean".
    k
        The number of types, up to 50.
    gamma
        The softness of soft-DTW, in squared units of the values.
    band
        By how many columns (hours) soft-DTW and DTW may shift a value. None is no limit.
    seed
        Fixes the sample and the starts.

    Returns
    -------
    Types
        Each meter's type in `by_meter`, and each type's centre, size and description.

    References
    ----------
    Cuturi and Blondel (2017), *Soft-DTW: a Differentiable Loss Function for Time-Series*.

    Examples
    --------
    >>> rows = {"a": [0, 0, 1, 1], "b": [1, 1, 0, 0], "c": [0, 0.1, 0.9, 1]}
    >>> cluster_profiles(pd.DataFrame(rows).T, k=2).by_meter.to_dict()
    {'a': 0, 'b': 1, 'c': 0}
    """
    gamma, band = checked_gamma(gamma), checked_band(band)
    k, seed = checked_whole(k, "--k", least=1), checked_whole(seed, "--seed", least=0)
    if k > MAX_TYPES:
        raise InputError(f"--k is {k:,}, but the limit is {MAX_TYPES} types. Pass a smaller one.")
    if method not in METHODS:
        raise InputError(f'--method is "{method}", but must be one of {", ".join(METHODS)}.')
    with progress.stage("Checking profiles", 0.0, 0.1):
        checked = Profiles.of(profiles)
    with progress.stage("Finding types", 0.1, 0.5):
        model = fit_model(checked, method, k, gamma, band, seed)
    with progress.stage("Assigning types", 0.5, 1.0):
        rows, means = _assign(checked, model)

    by_meter, stability = commonest_types(rows["type"], rows["rmse"].to_numpy(), k)
    table = _by_falling_size(rows, by_meter)
    order = table.index.to_numpy()
    labels, by_meter = (_renumber(types, order) for types in (rows["type"], by_meter))
    table.insert(0, "description", describe(means[order], checked.columns))
    return Types(
        labels=labels,
        centres=model.centres[order],
        means=means[order],
        by_meter=by_meter,
        stability=stability,
        changes=monthly_changes(labels, by_meter),
        table=table.set_axis(pd.RangeIndex(k, name="type")),
        method=method,
        k=k,
        gamma=gamma,
        band=band,
        seed=seed,
        profiles=checked,
    )


def _assign(profiles: Profiles, model: Model) -> tuple[pd.DataFrame, np.ndarray]:
    """Return each row's type, RMSE and sMAPE, and the mean row of each type."""
    assign = partial(_assign_block, model, model.fitted_labels(profiles.fingerprints))
    tables, sums = zip(*map_blocks(assign, profiles.parts, "Assigning types"), strict=True)
    table = pd.concat(tables).set_axis(profiles.index)
    return table, sum(sums) / np.bincount(table["type"])[:, None]


def _assign_block(
    model: Model, fitted: np.ndarray, block: pd.DataFrame
) -> tuple[pd.DataFrame, np.ndarray]:
    values = np.ascontiguousarray(block.to_numpy().T, dtype=np.float64)
    labels = model.label(values, fitted[block.columns])
    sums = [values[labels == label].sum(axis=0) for label in range(len(model.centres))]
    errors = _errors(values, model.centres, labels)
    return pd.DataFrame({"type": labels, "rmse": errors[0], "smape": errors[1]}), np.array(sums)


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


def _by_falling_size(rows: pd.DataFrame, by_meter: pd.Series) -> pd.DataFrame:
    table = rows.groupby(rows["type"].to_numpy()).agg(
        weeks=("rmse", "size"), rmse=("rmse", "mean"), smape=("smape", "mean")
    )
    table.insert(0, "meters", np.bincount(by_meter, minlength=len(table)))
    return table.sort_values(["meters", "weeks"], ascending=False, kind="stable")


def _renumber(types: pd.Series, order: np.ndarray) -> pd.Series:
    return pd.Series(np.argsort(order)[types.to_numpy()], types.index, name="type")
