"""From a type per meter and month to a type per meter, and how steady it is."""

import numpy as np
import pandas as pd


def commonest_types(index: pd.Index, labels: np.ndarray, errors: np.ndarray, k: int) -> np.ndarray:
    """Return each meter's commonest type. In a tie, that whose rows have the least `errors`."""
    meter, meters = meters_of(index)
    months, misfit = (
        np.bincount(meter * k + labels, weights, len(meters) * k).reshape(-1, k)
        for weights in (None, errors)
    )
    return np.where(months == months.max(axis=1)[:, None], misfit, np.inf).argmin(axis=1)


def stability_of(labels: pd.Series, by_meter: pd.Series) -> pd.Series:
    """Return the share of each meter's rows that have the meter's own type."""
    meter, _ = meters_of(labels.index)
    kept = np.bincount(meter, labels.to_numpy() == by_meter.to_numpy()[meter])
    return pd.Series(kept / np.bincount(meter), by_meter.index, name="stability")


def monthly_changes(labels: pd.Series, by_meter: pd.Series) -> pd.DataFrame:
    """Count each month's meters, and those outside their commonest type. Empty without months."""
    if labels.index.nlevels == 1:
        return pd.DataFrame(
            index=pd.Index([], name="month"), columns=["meters", "changed"], dtype=int
        )
    meter, meters = meters_of(labels.index)
    changed = labels != by_meter.reindex(meters).to_numpy()[meter]
    return changed.groupby(level=1).agg(meters="size", changed="sum").rename_axis("month")


def meters_of(index: pd.Index) -> tuple[np.ndarray, pd.Index]:
    """Number each row's meter, without spelling its id out for every month."""
    if not isinstance(index, pd.MultiIndex):
        return index.factorize()
    meter, codes = pd.factorize(index.codes[0])
    return meter, index.levels[0][codes]
