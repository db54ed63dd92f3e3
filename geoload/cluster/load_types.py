"""Load types: cluster profiles, label every row, and sum up each type."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from geoload.cluster.assignment import Assignment, assign_meters, assign_rows
from geoload.cluster.methods import METHODS, usual_gamma
from geoload.cluster.months import Months
from geoload.cluster.number_of_types import Trials, best_number
from geoload.cluster.profiles import Profiles
from geoload.cluster.stability import meters_of, monthly_changes, stability_of
from geoload.cluster.type_names import describe
from geoload.cluster.validity import sampled_divergences, silhouette
from geoload.cluster.value_checks import (
    checked_band,
    checked_gamma,
    checked_k,
    checked_names,
    checked_whole,
)
from geoload.core import progress
from geoload.core.display import Displayed, shown_axes
from geoload.core.errors import InputError, count
from geoload.core.readings import WEEK_HOURS

USUAL_K = 3
"""For profiles that are not weeks, and so have no halves to choose a number by."""

FEWEST_FOR_RARE = 100
"""Among fewer meters, a handful is no small share, and k-means finds it by itself."""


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
        Each meter's commonest type. A tie goes to the type that its rows are closer to.
    stability
        The share of each meter's months that have its commonest type.
    changes
        Per month: `meters`, and how many of them `changed` from their commonest type. It has no
        rows where the profiles have no months.
    table
        Per type: `description`, `meters`, `weeks` (rows), and the rows' mean `rmse` and `smape`
        (in per cent, 0 to 200) to the centre.
    profiles
        What was clustered, as it was given.
    numbers_tried
        Per number tried: its usual `types` and their least `overlap` between two halves of the
        weeks, and how many of its `rounds` it `passed`. None if `k` was not chosen from the data.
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
    numbers_tried: pd.DataFrame | None = None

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
        names = [name.replace("$", r"\$") for name in names]  # Two would start a formula.
        ax = pd.DataFrame(self.means.T, self.profiles.columns, names).plot(ax=shown_axes(ax))
        if self.of_typical_weeks:
            ticks = pd.date_range("2024-01-01", periods=14, freq="12h")
            ax.set_xticks(range(0, WEEK_HOURS, 12), ticks.strftime("%H:00\n%a"))
            ax.set_xlabel("")
        return ax

    def _overview(self) -> tuple[str, dict[str, str | None]]:
        meters, words = self.table["meters"], self.table["description"]
        rows = {f"Type {n}": f"{words[n]} ({count(meters[n], 'meter')})" for n in self.table.index}
        return f"{self.k} by {self.method}, with a silhouette of {self.silhouette:.2f}", {**rows}


def cluster_profiles(
    profiles: pd.DataFrame | Profiles,
    method: str = "soft-dtw",
    k: int | None = None,
    gamma: float | None = None,
    band: int | None = 2,
    seed: int = 0,
    type_names: str | Sequence[str] | None = None,
) -> Types:
    """Group profiles into load types.

    Typical weeks that are divided by their mean are grouped by meter, with the seasons side by
    side. Any other rows are clustered one by one, as they are given. Either way the types are
    fitted on a bounded sample, and then applied to all.

    Parameters
    ----------
    profiles
        Typical weeks, indexed by meter and month, or any table of numbers with a row per meter.
    method
        "soft-dtw", "dtw", "k-shape" or "euclidean".
    k
        The number of types, up to 50. By default, the most that are distinct and return on
        another half of the weeks, or 3 for rows that do not have a week's 168 values.
    gamma
        The softness of soft-DTW, in squared units of the values. By default, 10 for weeks that are
        divided by their mean, and otherwise 1.
    band
        By how many columns (hours) soft-DTW and DTW may shift a value. None is no limit.
    seed
        Fixes the sample and the starts.
    type_names
        A name for each type, the largest first, in place of its description. It sets `k`.

    Returns
    -------
    Types
        Each meter's type in `by_meter`, and each type's centre, size and description.

    References
    ----------
    Cuturi and Blondel (2017), *Soft-DTW: a Differentiable Loss Function for Time-Series*.

    Examples
    --------
    >>> from geoload import typical_weeks
    >>> from geoload.sample import sample_street
    >>> sorted(cluster_profiles(typical_weeks(sample_street()[0])).table["description"])
    ['evening peak', 'night peak']
    >>> rows = {"a": [0, 0, 1, 1], "b": [1, 1, 0, 0], "c": [0, 0.1, 0.9, 1]}
    >>> cluster_profiles(pd.DataFrame(rows).T, k=2).by_meter.to_dict()
    {'a': 0, 'b': 1, 'c': 0}
    """
    names = checked_names(type_names)
    k, band, seed = checked_k(k, names), checked_band(band), checked_whole(seed, "--seed", least=0)
    if method not in METHODS:
        raise InputError(f'--method is "{method}", but must be one of {", ".join(METHODS)}.')
    with progress.stage("Checking profiles", 0.0, 0.1):
        checked = Profiles.of(profiles)
    gamma = usual_gamma(checked) if gamma is None else checked_gamma(gamma)
    sample = (
        Months.sample(checked, seed).without_loners(k or 1) if checked.scaling == "mean" else None
    )
    with progress.stage("Counting types", 0.1, 0.2):
        common, rare, tried = _count_types(checked, sample, k, seed)
    settings = method, common, gamma, band, seed
    with progress.stage("Finding types", 0.2, 1.0):
        found = (
            assign_meters(checked, sample, *settings, rare)
            if sample
            else assign_rows(checked, *settings)
        )
    return Types(
        **_by_falling_size(found, checked, names),
        method=method,
        k=len(found.centres),
        gamma=gamma,
        band=band,
        seed=seed,
        profiles=checked,
        numbers_tried=tried,
    )


def _count_types(
    profiles: Profiles, sample: Months | None, k: int | None, seed: int
) -> tuple[int, np.ndarray | None, pd.DataFrame | None]:
    """Return how many types to cluster, the `sample`'s rare habits, and the numbers tried."""
    may_hide_rare = sample is not None and len(sample.meters) >= FEWEST_FOR_RARE
    if profiles.length != WEEK_HOURS or (k and not may_hide_rare):
        return k or USUAL_K, None, None
    trials = Trials.of(sample or Months.sample(profiles, seed))
    common = best_number(tried := trials.table())
    if not may_hide_rare:
        return common, None, tried
    rare = trials.rare_habits(common)
    if k is None:
        return common, rare, tried
    # Whoever names the types of a first run, or gives their number, must get those types again.
    return (common, rare, None) if common + rare.max() + 1 == k else (k, None, None)


def _by_falling_size(found: Assignment, profiles: Profiles, names: list[str]) -> dict[str, Any]:
    """Number the types by their meters, and return the fields of `Types` that hold them."""
    rows = found.rows
    table = rows.groupby(rows["type"].to_numpy()).agg(
        weeks=("rmse", "size"), rmse=("rmse", "mean"), smape=("smape", "mean")
    )
    table.insert(0, "meters", np.bincount(found.by_meter, minlength=len(table)))
    table = table.sort_values(["meters", "weeks"], ascending=False, kind="stable")
    order = table.index.to_numpy()
    meters = meters_of(profiles.index)[1].rename(profiles.index.names[0])
    labels = pd.Series(np.argsort(order)[rows["type"].to_numpy()], profiles.index, name="type")
    by_meter = pd.Series(np.argsort(order)[found.by_meter], meters, name="type")
    monthly = {month: weeks[order] for month, weeks in found.monthly.items()}
    table.insert(0, "description", names or describe(found.means[order], profiles.columns, monthly))
    return {
        "labels": labels,
        "centres": found.centres[order],
        "means": found.means[order],
        "by_meter": by_meter,
        "stability": stability_of(labels, by_meter),
        "changes": monthly_changes(labels, by_meter),
        "table": table.set_axis(pd.RangeIndex(len(table), name="type")),
    }
