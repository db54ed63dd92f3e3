"""From a type per meter and month to a type per meter, and how steady it is."""

import numpy as np
import pandas as pd


def commonest_types(labels: pd.Series, errors: np.ndarray, k: int) -> tuple[pd.Series, pd.Series]:
    """Return each meter's commonest type, and the share of its rows that have it.

    Of types that are equally common, the one whose rows have the least `errors` wins.
    """
    meter, meters = _meters_of(labels.index)
    cell = meter * k + labels.to_numpy()
    months, misfit = (
        np.bincount(cell, weights, len(meters) * k).reshape(-1, k) for weights in (None, errors)
    )
    most = months.max(axis=1)
    types = np.where(months == most[:, None], misfit, np.inf).argmin(axis=1)
    meters = meters.rename(labels.index.names[0])
    stability = pd.Series(most / months.sum(axis=1), meters, name="stability")
    return pd.Series(types, meters, name="type"), stability


def monthly_changes(labels: pd.Series, by_meter: pd.Series) -> pd.DataFrame:
    """Count each month's meters, and those outside their commonest type. Empty without months."""
    if labels.index.nlevels == 1:
        return pd.DataFrame(
            index=pd.Index([], name="month"), columns=["meters", "changed"], dtype=int
        )
    meter, meters = _meters_of(labels.index)
    changed = labels != by_meter.reindex(meters).to_numpy()[meter]
    return changed.groupby(level=1).agg(meters="size", changed="sum").rename_axis("month")


def _meters_of(index: pd.Index) -> tuple[np.ndarray, pd.Index]:
    """Number each row's meter, without spelling its id out for every month."""
    if not isinstance(index, pd.MultiIndex):
        return index.factorize()
    meter, codes = pd.factorize(index.codes[0])
    return meter, index.levels[0][codes]
