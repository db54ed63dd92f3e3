"""One shape for each meter, in few enough numbers for a whole city."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from geoload.cluster.profiles import Profiles

SAMPLED_METERS = 2000
MOST_VALUES, FEWEST_COMPONENTS = 2**23, 12
USUAL_ROWS = 0.99
"""A month that is odder than these, as when a meter stuck, yields to the meter's other months."""


@dataclass(frozen=True, eq=False)
class Shapes:
    """How each meter's week departs from the area's, as `scores` on principal components.

    A large city keeps only the first components. `rest` is the mean sum of squares of a meter
    that the others hold.
    """

    scores: pd.DataFrame
    rest: float

    @classmethod
    def of(cls, profiles: Profiles) -> Self:
        """Average each meter's rows. A month counts against the area's same month."""
        index = profiles.index
        meter, ids = pd.factorize(index.get_level_values(0), sort=True)
        month = pd.factorize(index.get_level_values(-1))[0] * (index.nlevels > 1)
        sampled = np.flatnonzero(meter % -(-len(ids) // SAMPLED_METERS) == 0)
        rows = pd.DataFrame(profiles.take(sampled))
        usual = rows.groupby(month[sampled]).mean().reindex(range(month.max() + 1))
        usual = usual.fillna(rows.mean()).to_numpy()
        departures = rows.to_numpy() - usual[month[sampled]]
        odd = max(np.quantile(np.square(departures).sum(axis=1), USUAL_ROWS), 1e-12)
        _, sums, weights = _sums(meter[sampled], departures, odd)
        sample = sums / weights[:, None]
        variances, axes = (one[..., ::-1] for one in np.linalg.eigh(sample.T @ sample))
        kept = max(FEWEST_COMPONENTS, MOST_VALUES // len(ids))
        axes = axes[:, :kept]
        scores, total = np.zeros((len(ids), axes.shape[1])), np.zeros(len(ids))
        for part in profiles.parts:
            at = part.meter_ids.to_numpy()
            own, sums, weights = _sums(meter[at], part.load().to_numpy().T - usual[month[at]], odd)
            scores[own] += sums @ axes
            total[own] += weights
        scores /= total[:, None]
        rest = float(variances[kept:].sum() / len(sample))
        return cls(pd.DataFrame(scores, ids, copy=False), rest)

    def at(self, ids: pd.Index) -> np.ndarray:
        """Return the scores of these meters, whose ids match as text. NaN where there are none."""
        scores = self.scores.set_axis(self.scores.index.astype("str"))
        return scores.reindex(ids.astype("str")).to_numpy()


def _sums(meter: np.ndarray, departures: np.ndarray, odd: float) -> tuple[np.ndarray, ...]:
    """Return the meters of some rows, with their weighted sums and the sums of their weights."""
    own, place = np.unique(meter, return_inverse=True)
    weights = odd / np.maximum(np.square(departures).sum(axis=1), odd)
    summing = sparse.csr_array((weights, (place, np.arange(len(place)))))
    return own, summing @ departures, np.bincount(place, weights)
