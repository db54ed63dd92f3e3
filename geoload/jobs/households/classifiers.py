"""k-NN, the one-layer network and the SVM, each with the settings among which it is tuned."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.ensemble import VotingClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from geoload.core.errors import count
from geoload.jobs.households.calibration import calibrate
from geoload.jobs.households.class_scores import auc

Split = tuple[np.ndarray, np.ndarray]
Candidates = dict[str, Any]
"""Unfitted scikit-learn classifiers, by their settings in words."""
Probabilities = Callable[[np.ndarray], np.ndarray]
"""Takes a row of values for each home, and gives a column for each class."""

PAPER_K = (*range(5, 100, 5), *range(100, 201, 10), 250, 300)
PAPER_STARTS = 10
ITERATIONS = 50


def _neighbours(paper: bool, homes: int, seed: int) -> Candidates:
    fitting = [k for k in (PAPER_K if paper else (5, 10, 20, 40, 80)) if k < homes] or [1]
    return {f"k = {k}": KNeighborsClassifier(k, algorithm="brute") for k in fitting}


def _networks(paper: bool, homes: int, seed: int) -> Candidates:
    def network(units: int, decay: float, start: int = 0) -> MLPClassifier:
        search = {"solver": "lbfgs", "max_iter": ITERATIONS, "random_state": seed + start}
        return MLPClassifier((units,), "logistic", alpha=decay, **search)

    if not paper:
        return {f"5 units, weight decay {decay:g}": network(5, decay) for decay in (1, 0.3, 3)}
    return {
        count(units, "unit"): VotingClassifier(
            [(str(start), network(units, 0, start)) for start in range(PAPER_STARTS)], voting="soft"
        )
        for units in range(1, 16)
    }


def _machines(paper: bool, homes: int, seed: int) -> Candidates:
    if not paper:
        linear = {f"linear, C = {c:g}": SVC(C=c, kernel="linear") for c in (0.01, 0.1)}
        return linear | {f"radial, C = {c:g}": SVC(C=c) for c in (1, 10)}
    kernels: dict[str, dict[str, Any]] = {"linear": {"kernel": "linear"}}
    for degree in (1, 2, 3):
        kernels[f"polynomial of degree {degree}"] = {"kernel": "poly", "degree": degree, "coef0": 1}
    for gamma in (0.1, 0.3, 0.5, 0.7, 0.9):
        kernels[f"radial, gamma = {gamma}"] = {"gamma": gamma}
    return {
        f"{name}, C = {c:g}": SVC(C=c, **kernel)
        for name, kernel in kernels.items()
        for c in (0.2, 0.4, 0.6, 0.8, 1)
    }


CLASSIFIERS: dict[str, Callable[[bool, int, int], Candidates]] = {
    "k-NN": _neighbours,
    "network": _networks,
    "SVM": _machines,
}


def paper_merit(training_auc: float, validation_auc: float) -> float:
    """Equation 6 of the paper: reward the validation AUC, and punish its gap to the training's.

    >>> round(paper_merit(0.9, 0.7), 3)
    0.25
    """
    return (validation_auc - abs(training_auc - validation_auc)) / 2


def tune(
    classifier: str,
    values: np.ndarray,
    truth: np.ndarray,
    splits: Sequence[Split],
    paper: bool,
    seed: int,
) -> tuple[str, Probabilities]:
    """Return the best settings over `splits`, in words, and a classifier fitted with them.

    The best has the highest validation AUC and learns from all homes. In the paper's recipe it
    has the highest `paper_merit`, and learns from the training homes alone.
    """
    candidates = CLASSIFIERS[classifier](paper, min(len(train) for train, _ in splits), seed)

    def attempt(model: Any, train: np.ndarray, check: np.ndarray) -> tuple[float, np.ndarray]:
        support = _support(model.fit(values[train], truth[train]), values[check])
        merit = auc(truth[check], support)
        if paper:
            merit = paper_merit(auc(truth[train], _support(model, values[train])), merit)
        return merit, support

    attempts = {name: [attempt(one, *s) for s in splits] for name, one in candidates.items()}
    best = max(attempts, key=lambda name: sum(merit for merit, _ in attempts[name]))
    homes = splits[0][0] if paper else slice(None)
    model = candidates[best].fit(values[homes], truth[homes])
    if not isinstance(model, SVC):
        return best, model.predict_proba
    if paper:  # Its equation 14 judges an SVM by its own margins.
        return best, lambda new: softmax(_support(model, new), axis=1)
    checked = np.concatenate([check for _, check in splits])
    margins = np.concatenate([support for _, support in attempts[best]])
    scaled = calibrate(truth[checked], margins, np.bincount(truth))
    return best, lambda new: scaled(_support(model, new))


def _support(model: Any, values: np.ndarray) -> np.ndarray:
    """Rank homes for each class. An SVM does so by its margins."""
    if not isinstance(model, SVC):
        return np.asarray(model.predict_proba(values))
    margins = model.decision_function(values)
    return np.column_stack([-margins, margins]) if margins.ndim == 1 else np.asarray(margins)
