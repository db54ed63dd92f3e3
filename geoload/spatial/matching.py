"""Which type or zone of one result is which of another. Their numbers say nothing."""

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from geoload.core.ids import one_to_one

LEAST_CORRELATION = 0.7
"""Two weeks that correlate less than this are different shapes."""


def match_shapes(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """Pair types one to one, so that their weeks correlate most. Each table has a row per type.

    Returns a row per pair: `before`, `after` and their `correlation`.

    >>> weeks = pd.DataFrame([[0, 0, 1], [1, 0, 0]])
    >>> match_shapes(weeks, weeks.iloc[::-1].reset_index(drop=True))["after"].tolist()
    [1, 0]
    """
    alike = np.nan_to_num(np.corrcoef(before, after)[: len(before), len(before) :])
    # A pair that will be dropped must not pull a good pair apart.
    rows, columns = linear_sum_assignment(alike * (alike >= LEAST_CORRELATION), maximize=True)
    pairs = pd.DataFrame(
        {
            "before": before.index[rows],
            "after": after.index[columns],
            "correlation": alike[rows, columns],
        }
    )
    return pairs[pairs["correlation"] >= LEAST_CORRELATION]


def match_members(before: pd.Series, after: pd.Series, least: float = 0.0) -> pd.DataFrame:
    """Pair groups one to one, the most overlapping first. Both series give each meter's group.

    Returns a row per pair: `before`, `after`, the meters `kept`, and `overlap`: their share of the
    meters in either group (Jaccard's index), which is `least` or more. Only meters that both
    series list count.
    """
    both = pd.concat({"before": before, "after": after}, axis=1, join="inner").astype("Int64")
    pairs = both.groupby(["before", "after"]).size().reset_index(name="kept").astype(int)
    sizes = sum(pairs[side].map(both[side].value_counts()).astype(int) for side in both)
    pairs["overlap"] = pairs["kept"] / (sizes - pairs["kept"])
    ranked = pairs[pairs["overlap"] >= least].sort_values("overlap", ascending=False, kind="stable")
    return pairs[pairs["after"] == pairs["before"].map(one_to_one(ranked))]


def renumbered(labels: pd.Series, pairs: pd.DataFrame) -> pd.Series:
    """Give labels of the later result their partners' numbers, or -1 if they have no partner."""
    partners = pairs.set_index("after")["before"]
    return labels.map(partners).astype("Int64").fillna(-1).where(labels.notna())
