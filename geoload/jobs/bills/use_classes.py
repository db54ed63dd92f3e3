"""Principal components of the months, and classes in order of use."""

from dataclasses import dataclass

import pandas as pd
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

STATISTICS = ("mean", "std", "min", "q1", "median", "q3", "max")


@dataclass(frozen=True, eq=False)
class Components:
    """Customers' `scores` on the kept components; all `loadings` and shares of variance."""

    scores: pd.DataFrame
    loadings: pd.DataFrame
    explained: pd.Series


def principal_components(kwh: pd.DataFrame, keep: int = 2) -> Components:
    """Standardize each month, and turn the months into uncorrelated components."""
    pca = PCA(svd_solver="full")
    scores = pca.fit_transform(StandardScaler().fit_transform(kwh))
    names = [f"pc{number + 1}" for number in range(pca.n_components_)]
    return Components(
        pd.DataFrame(scores, kwh.index, names).iloc[:, :keep],
        pd.DataFrame(pca.components_, names, kwh.columns),
        pd.Series(pca.explained_variance_ratio_, names),
    )


def low_to_high(labels: pd.Series, kwh: pd.DataFrame) -> pd.Series:
    """Number the clusters from 1, in the order of their mean use."""
    return labels.map(kwh.mean(axis=1).groupby(labels).mean().rank(method="first")).astype(int)


def class_names(k: int) -> dict[int, str]:
    """Name the classes 1 to k."""
    words = {2: ["low", "high"], 3: ["low", "medium", "high"]}
    return dict(enumerate(words.get(k, [f"level {n + 1} of {k}" for n in range(k)]), 1))


def kwh_statistics(described: pd.DataFrame) -> pd.DataFrame:
    """Give the columns of pandas's `describe` the names that they have in a result."""
    table = described.rename(columns={"25%": "q1", "50%": "median", "75%": "q3"})
    return table[list(STATISTICS)].add_suffix("_kwh")


def describe_classes(classes: pd.Series, kwh: pd.DataFrame) -> pd.DataFrame:
    """Give each class the statistics of its customers' mean bills, and its seasonal curve."""
    table = kwh_statistics(kwh.mean(axis=1).groupby(classes).describe())
    table = table.join(kwh.groupby(classes).mean())
    table.insert(0, "customers", classes.value_counts())
    table.insert(0, "name", pd.Series(class_names(len(table))))
    return table.rename_axis("class")
