"""k-NN, the one-layer network and the SVM, each with the settings among which it is tuned."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import VotingClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from geoload.core.errors import count
from geoload.jobs.households.class_scores import auc

Split = tuple[np.ndarray, np.ndarray]
Candidates = dict[str, Any]
"""Unfitted scikit-learn classifiers, by their settings in words."""

PAPER_K = (*range(5, 100, 5), *range(100, 201, 10), 250, 300)
PAPER_STARTS = 10
ITERATIONS = 50


class MarginMachine(SVC):
    """An SVM that is judged by its own margins, as in the paper's equation 14.

    A sigmoid fitted to few homes can slope the wrong way, and then turns the ranking round.
    """

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return np.asarray(softmax(_margins(self, X), axis=1))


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
        f"{name}, C = {c:g}": MarginMachine(C=c, **kernel)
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
) -> tuple[str, Any]:
    """Return the best settings over `splits`, in words, and a classifier fitted with them.

    The best has the highest validation AUC and learns from all homes. In the paper's recipe it
    has the highest `paper_merit`, and learns from the training homes alone.
    """
    candidates = CLASSIFIERS[classifier](paper, min(len(train) for train, _ in splits), seed)

    def merit(model: Any, train: np.ndarray, check: np.ndarray) -> float:
        model.fit(values[train], truth[train])
        checked = auc(truth[check], _support(model, values[check]))
        if paper:
            return paper_merit(auc(truth[train], _support(model, values[train])), checked)
        return checked

    best = max(candidates, key=lambda name: sum(merit(candidates[name], *s) for s in splits))
    model = candidates[best]
    if type(model) is SVC:
        model = CalibratedClassifierCV(model, cv=3, ensemble=False)
    homes = splits[0][0] if paper else slice(None)
    return best, model.fit(values[homes], truth[homes])


def _support(model: Any, values: np.ndarray) -> np.ndarray:
    """Rank homes for each class. An SVM's margins do so without the cost of calibrating them."""
    return _margins(model, values) if type(model) is SVC else model.predict_proba(values)


def _margins(model: SVC, values: np.ndarray) -> np.ndarray:
    margins = model.decision_function(values)
    return np.column_stack([-margins, margins]) if margins.ndim == 1 else np.asarray(margins)
