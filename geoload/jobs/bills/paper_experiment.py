"""What the paper works out beside the classes themselves, for `--preset paper`."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from minisom import MiniSom
from scipy.spatial import KDTree

from geoload.cluster.points import SOM_ROWS, PointClusters, cluster_points, train_map
from geoload.core import progress
from geoload.jobs.bills.analysis import ClassAnalysis
from geoload.jobs.bills.imputation import METHODS, impute
from geoload.jobs.bills.screening import Screened, by_calendar_month, first_twins
from geoload.jobs.bills.use_classes import describe_classes, kwh_statistics, low_to_high

CUTS = (2, 3, 4)
"""The numbers of classes that the paper draws."""
WITH_GAPS, ALL = "with gaps", "all"
EXAMPLES = 4


class MapState(NamedTuple):
    """A self-organizing map's U-matrix, and the cell (row, column) nearest to each customer."""

    u_matrix: np.ndarray
    cells: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Experiment:
    """The paper's tables, and what its figures draw.

    Attributes
    ----------
    minimum_bills, duplicates
        Tables 1 and 2: the bills of customers that were left out, and of those that they repeat.
    mean_bills
        Each customer's mean bill under each imputation, by `subset`.
    fillings
        Per imputation, the filled bills of a few customers with gaps.
    repeating
        The customers that have two equal bills, to the whole kWh.
    cuts
        The three clusterings for each number of classes.
    maps
        The self-organizing map after its first step and its last.
    """

    minimum_bills: pd.DataFrame
    duplicates: pd.DataFrame
    mean_bills: dict[str, pd.DataFrame]
    fillings: dict[str, pd.DataFrame]
    repeating: pd.Index
    cuts: dict[int, PointClusters]
    maps: dict[str, MapState]

    @property
    def imputation_statistics(self) -> pd.DataFrame:
        """Table 3: the customers' mean bills, by imputation and subset."""
        rows = {
            (method, subset): means[method].describe()
            for method in METHODS
            for subset, means in self.mean_bills.items()
        }
        described = pd.DataFrame(rows).T.rename_axis(["method", "subset"])
        table = kwh_statistics(described)
        table.insert(0, "customers", described["count"].astype(int))
        table.insert(3, "cv", table["std_kwh"] / table["mean_kwh"])
        return table.reset_index()


def run_experiment(
    bills: pd.DataFrame, screened: Screened, analysis: ClassAnalysis, seed: int = 0
) -> Experiment:
    """Add to the `analysis` of the `screened` bills. `bills` still has those left out."""
    billed, scores = screened.kwh, analysis.components.scores
    gaps = billed.isna().sum(axis=1)
    # From the most gaps to the fewest, since the methods differ most where much is missing.
    ranked = gaps[gaps > 0].sort_values(ascending=False, kind="stable").index
    examples = ranked[np.linspace(0, len(ranked) - 1, min(EXAMPLES, len(ranked))).astype(int)]
    means, fillings = pd.DataFrame(), {}
    with progress.stage("Comparing ways to fill gaps", 0, 0.2):
        for method in progress.track(METHODS, "Comparing ways to fill gaps"):
            filled = impute(billed, method, seed)
            means[method], fillings[method] = filled.mean(axis=1), filled.loc[examples]
    cuts = {analysis.clusters.k: analysis.clusters}
    distinct = len(scores.round(6).drop_duplicates())
    others = [k for k in CUTS if k not in cuts and k <= distinct]
    for at, k in enumerate(others):
        share = 0.7 / len(others)
        with progress.stage(f"Finding {k} classes", 0.2 + at * share, 0.2 + (at + 1) * share):
            found = cluster_points(scores, k, seed)
        cuts[k] = replace(found, labels=found.labels.apply(low_to_high, kwh=analysis.kwh))
    progress.report("Following the self-organizing map", 0.9)
    equal = np.diff(np.sort(billed.round().to_numpy(), axis=1), axis=1) == 0
    return Experiment(
        *_left_out(bills, screened.excluded),
        mean_bills={WITH_GAPS: means[gaps > 0], ALL: means},
        fillings=fillings,
        repeating=billed.index[equal.any(axis=1)],
        cuts=dict(sorted(cuts.items())),
        maps=_map_states(scores, seed),
    )


def minutes(customers: int) -> float:
    """Estimate a run's time. Most steps learn from a bounded sample, so it grows slowly."""
    return 0.25 + customers / 900_000


def classes_by_method(analysis: ClassAnalysis) -> pd.DataFrame:
    """Describe the classes of all three methods."""
    labels = analysis.clusters.labels
    tables = {method: describe_classes(labels[method], analysis.kwh) for method in labels}
    return pd.concat(tables, names=["method"]).reset_index()


def _left_out(bills: pd.DataFrame, excluded: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    ids, codes = pd.Index(excluded["meter_id"]), excluded["code"].to_numpy()
    copied = first_twins(bills).loc[ids[codes == "duplicate"]]
    kept = pd.Series(copied.unique(), copied.unique(), dtype="str")
    groups = pd.concat([kept, copied]).sort_values(kind="stable")
    duplicates = by_calendar_month(bills.loc[groups.index])
    duplicates.insert(0, "duplicate_of", copied)
    minimum = by_calendar_month(bills.loc[ids[codes == "minimum_bill"]])
    return minimum.reset_index(names="meter_id"), duplicates.reset_index(names="meter_id")


def _map_states(scores: pd.DataFrame, seed: int) -> dict[str, MapState]:
    """Train the map of `cluster_points` again, on the same sample, to see its cells."""
    sample = scores.iloc[np.random.default_rng(seed).permutation(len(scores))[:SOM_ROWS]]
    values = sample.to_numpy(float)
    last = train_map(values, seed)
    side, _, width = last.get_weights().shape
    first = MiniSom(side, side, width, sigma=side / 4, random_seed=seed)
    first.random_weights_init(values)
    first.train(values, 1)

    def state(som: MiniSom) -> MapState:
        nearest = KDTree(som.get_weights().reshape(-1, width)).query(values)[1]
        cells = pd.DataFrame(np.column_stack(np.divmod(nearest, side)), sample.index)
        return MapState(som.distance_map(scaling="mean"), cells.set_axis(["row", "column"], axis=1))

    return {"After the first step": state(first), "After the last step": state(last)}
