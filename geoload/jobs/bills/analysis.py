"""How the classes were found, and the parts of the report that show it."""

from dataclasses import dataclass

import pandas as pd

from geoload.cluster.points import PointClusters
from geoload.core.errors import count
from geoload.jobs.bills import plots
from geoload.jobs.bills.boosting import NAMES, Benchmark
from geoload.jobs.bills.imputation import Imputations
from geoload.jobs.bills.use_classes import STATISTICS, Components, kwh_statistics
from geoload.report import Picture, Section, Table

KWH = {f"{name}_kwh": (name.capitalize(), ",.0f") for name in STATISTICS}
SHARES = {name: (name.capitalize(), ".1%") for name in ("precision", "recall", "f1")}
METHOD = {"method": ("Method", "")}
CLASS = {"class": ("Class", "")}
CUSTOMERS = {"customers": ("Customers", ",")}
HELD_OUT = (
    "Boosting learnt each method's classes from 70% of the customers, and was scored on "
    "the rest. Too high a class is the customer's risk, and too low a one the utility's."
)
SILHOUETTES = (
    "Above: customers and the classes' centres. Below: silhouettes of up to 2,000 "
    "customers, with their mean. One below 0 lies nearer to another class."
)


@dataclass(frozen=True, eq=False)
class ClassAnalysis:
    """How the classes were found. `kwh` has its gaps filled."""

    kwh: pd.DataFrame
    imputations: Imputations
    components: Components
    clusters: PointClusters
    benchmark: Benchmark

    @property
    def scores(self) -> pd.DataFrame:
        """Each method's silhouette, and how well boosting learnt its classes."""
        return self.benchmark.scores.assign(silhouette=self.clusters.silhouettes.mean())

    @property
    def loadings(self) -> pd.DataFrame:
        """A row per component, with the variance that it explains."""
        parts = self.components
        return parts.loadings.assign(explained=parts.explained).reset_index(names="component")

    @property
    def confusions(self) -> pd.DataFrame:
        """Held-out customers by method and class, with a column for where they were placed."""
        counts = pd.concat(self.benchmark.confusions, names=NAMES)
        return counts.fillna(0).astype(int).add_prefix("placed_in_")


def method_sections(analysis: ClassAnalysis, k_given: bool) -> list[Section]:
    clusters = analysis.clusters
    spread = Picture(plots.months(analysis.kwh), "Bills beyond the whiskers are not drawn.")
    by_month = kwh_statistics(analysis.kwh.describe().T).reset_index(names="month")
    months: list[str | Table | Picture] = [
        spread,
        Table(by_month, {"month": ("kWh", "")} | KWH),
        *hidden_bills(analysis.imputations),
        friedman(analysis.imputations),
    ]
    clustering: list[str | Table | Picture] = [
        f"{why_k(clusters.k, k_given)} {variance_held(analysis.components)}",
        loadings_table(analysis),
        Picture(plots.choice_of_k(clusters.sweep, clusters.k), "The upright line marks k."),
        Picture(
            plots.methods(analysis.components.scores, clusters.labels, clusters.silhouettes),
            SILHOUETTES,
        ),
        Picture(
            plots.tree_and_map(clusters.tree, clusters.u_matrix),
            "Long branches, and dark cells of the self-organizing map, part unlike customers.",
        ),
    ]
    by_class = Table(
        analysis.confusions.join(analysis.benchmark.by_class).reset_index(),
        METHOD | CLASS | count_columns(*analysis.confusions) | SHARES,
    )
    return [
        Section("Months", months),
        Section("Clustering", clustering),
        Section("Benchmark by gradient boosting", [HELD_OUT, scores_table(analysis), by_class]),
    ]


def hidden_bills(found: Imputations) -> tuple[str, Table]:
    errors = {"mae_kwh": ("Mean error, kWh", ",.1f"), "rmse_kwh": ("RMSE, kWh", ",.1f")}
    return (
        f"To compare ways of filling gaps, {count(found.hidden, 'known bill')} were hidden.",
        Table(found.table.reset_index(), METHOD | errors | {"mean_kwh": ("Mean bill", ",.1f")}),
    )


def friedman(found: Imputations) -> str:
    if pd.isna(found.friedman_p):
        return "Too few customers have gaps for the Friedman test."
    return (
        f"Friedman's test on the mean bills of customers with gaps gives p = "
        f"{found.friedman_p:.3f}: the methods differ by "
        f"{'more' if found.friedman_p <= 0.05 else 'no more'} than chance explains."
    )


def why_k(k: int, given: bool) -> str:
    return f"k = {k} {'was given' if given else 'is the elbow of k-means'}."


def variance_held(parts: Components) -> str:
    return (
        f"The {parts.scores.shape[1]} components that were clustered hold "
        f"{parts.explained[parts.scores.columns].sum():.1%} of the variance."
    )


def loadings_table(analysis: ClassAnalysis) -> Table:
    return Table(
        analysis.loadings.head(max(analysis.components.scores.shape[1], 4)),
        {"component": ("Loadings", ""), "explained": ("Variance", ".1%")}
        | {month: (month, ".2f") for month in analysis.kwh.columns},
    )


def scores_table(analysis: ClassAnalysis) -> Table:
    overall = {"silhouette": ("Silhouette", ".2f"), "accuracy": ("Accuracy", ".1%")}
    errors = count_columns("too_high", "too_low")
    return Table(analysis.scores.reset_index(), METHOD | overall | SHARES | errors)


def count_columns(*names: object) -> dict[str, tuple[str, str]]:
    return {name: (name.replace("_", " ").capitalize(), ",") for name in map(str, names)}
