"""Drop the features that say little about the load to come, or that repeat another."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd

from geoload.jobs.consumer.cases import AHEAD, Cases

BINS = 16
WEAK = "weak correlation"


@dataclass(frozen=True, eq=False)
class Relevance:
    """Each feature's `correlation` and `information` with the load, and the `shared` information.

    The first two are those of the horizon at which they are strongest.
    """

    correlation: pd.Series
    information: pd.Series
    shared: pd.DataFrame

    def judge(self, min_correlation: float, max_information: float) -> pd.DataFrame:
        """Return a row per feature, with `kept` and the `reason` for dropping it."""
        strength = self.correlation.abs()
        weak = strength < min(min_correlation, strength.max())
        reasons = pd.Series(np.where(weak, WEAK, ""), strength.index)
        ranked = self.information[~weak].sort_values(ascending=False, kind="stable").index
        shared = self.shared.loc[ranked, ranked].to_numpy()
        for place, name in enumerate(ranked[1:], 1):
            if shared[place, :place].max() > max_information:
                reasons[name] = f"repeats {ranked[shared[place, :place].argmax()]}"
        table = {"correlation": self.correlation, "information": self.information}
        return pd.DataFrame(table | {"kept": reasons == "", "reason": reasons})

    def kept(self, min_correlation: float, max_information: float) -> list[str]:
        return list(self.judge(min_correlation, max_information).query("kept").index)


def measure_relevance(cases: Cases, horizons: int = AHEAD) -> Relevance:
    """Measure correlation and normalized mutual information, for the first `horizons`."""
    names, values = cases.features.columns, cases.features.to_numpy()
    codes = [binned(column) for column in values.T]
    correlation, information = [], []
    for kw in cases.kw.T[:horizons]:
        known = ~np.isnan(kw)
        x, y = values[known] - values[known].mean(axis=0), kw[known] - kw[known].mean()
        spread = np.linalg.norm(x, axis=0) * np.linalg.norm(y)
        correlation.append(y @ x / np.where(spread > 0, spread, np.inf))
        load = binned(kw[known])
        information.append([mutual_information(code[known], load) for code in codes])
    shared = np.zeros((len(names), len(names)))
    for a, b in combinations_with_replacement(range(len(names)), 2):
        shared[a, b] = shared[b, a] = mutual_information(codes[a], codes[b])
    strongest = np.array(correlation)[np.abs(correlation).argmax(axis=0), range(len(names))]
    return Relevance(
        pd.Series(strongest, names),
        pd.Series(np.max(information, axis=0), names),
        pd.DataFrame(shared, names, names),
    )


def binned(values: np.ndarray) -> np.ndarray:
    """Number bins of about equal count. Few distinct values get a bin each."""
    distinct, codes = np.unique(values, return_inverse=True)
    if len(distinct) <= BINS:
        return codes
    return np.searchsorted(np.quantile(values, np.arange(1, BINS) / BINS), values)


def mutual_information(a: np.ndarray, b: np.ndarray) -> float:
    """Return the information that two binned series share, over the mean of their entropies."""
    # A run asks for over 2,000, and `normalized_mutual_info_score` takes 30 to 50 times as long.
    own = _entropy(a) + _entropy(b)
    return 2 * (1 - _entropy(a * BINS + b) / own) if own else 0.0


def _entropy(codes: np.ndarray) -> float:
    shares = np.bincount(codes) / len(codes)
    return float(-shares[shares > 0] @ np.log(shares[shares > 0]))
