"""One shape for each meter, in few enough numbers for a whole city."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from geoload.cluster.profiles import Profiles
from geoload.cluster.stability import meters_of
from geoload.core.blocks import Block
from geoload.core.threads import in_threads

SAMPLED_METERS = 2000
MOST_VALUES, FEWEST_COMPONENTS = 2**23, 12
USUAL_ROWS, ODDEST = 0.99, 3
"""No row counts with more times the sum of squares of these: one stuck meter would outweigh all."""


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
        meter, ids = meters_of(index)
        place, ids = pd.factorize(ids, sort=True)
        meter = place[meter]
        month = pd.factorize(index.get_level_values(-1))[0] * (index.nlevels > 1)
        sampled = np.flatnonzero(meter % -(-len(ids) // SAMPLED_METERS) == 0)
        rows = pd.DataFrame(profiles.take(sampled))
        usual = rows.groupby(month[sampled]).mean().reindex(range(month.max() + 1))
        usual = usual.fillna(rows.mean()).to_numpy()
        departures = rows.to_numpy() - usual[month[sampled]]
        most = ODDEST * np.quantile(np.square(departures).sum(axis=1), USUAL_ROWS, method="lower")
        sample = pd.DataFrame(_at_most(departures, most)).groupby(meter[sampled]).mean().to_numpy()
        variances, axes = (one[..., ::-1] for one in np.linalg.eigh(sample.T @ sample))
        kept = max(FEWEST_COMPONENTS, MOST_VALUES // len(ids))
        axes, weight = axes[:, :kept].copy(), 1 / np.bincount(meter)

        def scored(part: Block) -> tuple[np.ndarray, np.ndarray]:
            at = part.meter_ids.to_numpy()
            own, place = np.unique(meter[at], return_inverse=True)
            averaging = sparse.csr_array((weight[meter[at]], (place, np.arange(len(at)))))
            departures = _at_most(part.load().to_numpy().T - usual[month[at]], most)
            return own, averaging @ (departures @ axes)

        scores = np.zeros((len(ids), axes.shape[1]))
        for own, sums in in_threads(scored, profiles.parts):
            scores[own] += sums
        rest = float(variances[kept:].sum() / len(sample))
        return cls(pd.DataFrame(scores, ids, copy=False), rest)

    def at(self, ids: pd.Index) -> np.ndarray:
        """Return the scores of these meters, whose ids match as text. NaN where there are none."""
        scores = self.scores.set_axis(self.scores.index.astype("str"))
        return scores.reindex(ids.astype("str")).to_numpy()


def _at_most(departures: np.ndarray, most: float) -> np.ndarray:
    squares = np.einsum("ij,ij->i", departures, departures)
    departures[squares > most] *= np.sqrt(most / squares[squares > most])[:, None]
    return departures
