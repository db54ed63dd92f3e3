"""Whether one forecast's lead over another could be chance."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import fft, stats

MEMORY_HOURS = 48
"""Errors stay alike for this long beyond the hours that two forecasts share."""


def diebold_mariano(first: np.ndarray, second: np.ndarray, horizon: int = 1) -> tuple[float, float]:
    """Test two series of hourly losses. Return the statistic, below 0 if `first` is lower, and p.

    The variance is the equal-weighted cosine estimate of Lazarus, Lewis, Stock and Watson (2018):
    each slow cosine of the gap gives one degree of freedom. Both are NaN if the gap never varies.
    """
    gap = np.asarray(first, float) - second
    if len(gap) < 3 or np.ptp(gap) == 0:
        return np.nan, np.nan
    cosines = max(2, int(min(0.4 * len(gap) ** (2 / 3), len(gap) / (MEMORY_HOURS + horizon))))
    level, *slowest = fft.dct(gap, norm="ortho")[: cosines + 1]
    statistic = float(level / np.sqrt(np.mean(np.square(slowest))))
    return statistic, float(2 * stats.t.sf(abs(statistic), cosines))


def group_tests(daily: pd.DataFrame, post_hoc: bool = False) -> pd.DataFrame:
    """Compare models (columns) by their errors on the same days (rows).

    The tests are a repeated-measures ANOVA, and paired t-tests against the first model. With
    `post_hoc`, every pair gets a t-test and Tukey's test, with days as blocks.
    """
    names, errors, (days, models) = list(daily), daily.to_numpy(), daily.shape
    means, freedom = errors.mean(axis=0), (days - 1) * (models - 1)
    residuals = errors - means - errors.mean(axis=1, keepdims=True) + errors.mean()
    noise = np.square(residuals).sum() / freedom / days or np.nan
    f = means.var(ddof=1) / noise
    rows: list[tuple] = [("anova", "all", "", f, stats.f.sf(f, models - 1, freedom))]
    for a, b in combinations(range(models), 2):
        if post_hoc or a == 0:
            varies = np.ptp(errors[:, a] - errors[:, b]) > 0
            test = stats.ttest_rel(errors[:, a], errors[:, b]) if varies else (np.nan, np.nan)
            rows.append(("t-test", names[a], names[b], *test))
        if post_hoc:
            lead = means[a] - means[b]
            p = stats.studentized_range.sf(abs(lead) / np.sqrt(noise), models, freedom)
            rows.append(("tukey", names[a], names[b], lead, p))
    return pd.DataFrame(rows, columns=["test", "model", "against", "statistic", "p"])
