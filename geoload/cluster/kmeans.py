"""k-means under soft-DTW, DTW or Euclidean distance, on a sample that fits in memory."""

from dataclasses import dataclass

import numpy as np

from geoload.cluster.alignment import Bundles, Warping
from geoload.cluster.profiles import Sample
from geoload.core import progress

STARTS = 10
TRIAL_ROWS = 512
TRIAL_STEPS = 6
MAX_STEPS = 100
TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Fit:
    """Centres, the label of each row of the sample, and the sum of d(x, centre) - d(x, x)."""

    centres: np.ndarray
    labels: np.ndarray
    cost: float


def fit_kmeans(sample: Sample, k: int, warping: Warping, seed: int) -> Fit:
    """Try several starts briefly on part of the sample, and finish the best one on all of it."""
    rng = np.random.default_rng(seed)
    some = rng.permutation(len(sample.values))[: max(TRIAL_ROWS, 20 * k)]
    trial = _Problem(sample.values[some], sample.weights[some], warping)
    with progress.stage("Finding types", 0.0, 0.5):
        starts = progress.track(range(STARTS), "Finding types")
        fits = [trial.descend(trial.seed(k, rng), TRIAL_STEPS) for _ in starts]
    best = min(fits, key=lambda fit: fit.cost)
    with progress.stage("Finding types", 0.5, 1.0):
        return _Problem(sample.values, sample.weights, warping).descend(best.centres, MAX_STEPS)


def nearest(centres: np.ndarray, values: np.ndarray, warping: Warping) -> np.ndarray:
    """Return the position of the nearest centre for each row of `values`."""
    return warping.between(centres, Bundles.of(values)).argmin(axis=0)


class _Problem:
    """Distinct weighted rows, laid out once for the many passes over them."""

    def __init__(self, values: np.ndarray, weights: np.ndarray, warping: Warping) -> None:
        self.values, self.weights, self.warping = values, weights, warping
        self.bundles = Bundles.of(values)
        self.own = warping.to_itself(self.bundles)

    def seed(self, k: int, rng: np.random.Generator) -> np.ndarray:
        """Choose k rows by k-means++ on the divergence; raw soft-DTW is no distance."""
        chosen: list[int] = []
        gaps = np.ones(len(self.values))
        for _ in range(k):
            odds = self.weights * np.maximum(gaps, 1e-200)
            odds[chosen] = 0
            row = rng.choice(len(odds), p=odds / odds.sum())
            raw = self.warping.between(self.values[[row]], self.bundles)[0]
            divergence = raw - (self.own + self.own[row]) / 2
            gaps = np.minimum(gaps, divergence) if chosen else divergence
            chosen.append(row)
        return self.values[chosen]

    def descend(self, centres: np.ndarray, steps: int) -> Fit:
        """Move the centres and the labels in turn until the cost stops falling."""
        fit = self._assign(centres)
        for _ in range(steps):
            progress.report("Finding types")
            moved = [self._improve(centre, fit.labels == n) for n, centre in enumerate(fit.centres)]
            previous, fit = fit, self._assign(np.array(moved))
            if abs(previous.cost - fit.cost) <= TOLERANCE * abs(fit.cost):
                break
        return fit

    def _improve(self, centre: np.ndarray, members: np.ndarray) -> np.ndarray:
        return self.warping.improve(centre, Bundles.of(self.values[members]), self.weights[members])

    def _assign(self, centres: np.ndarray) -> Fit:
        """Give each row its nearest centre. A centre without rows moves to the worst-served row."""
        centres = centres.copy()
        excess = self.warping.between(centres, self.bundles) - self.own
        labels, costs = excess.argmin(axis=0), excess.min(axis=0)
        for empty in np.flatnonzero(np.bincount(labels, minlength=len(centres)) == 0):
            has_company = np.bincount(labels)[labels] > 1
            row = np.where(has_company, costs, -np.inf).argmax()
            centres[empty], labels[row], costs[row] = self.values[row], empty, 0.0
        return Fit(centres, labels, float((self.weights * costs).sum()))
