"""How well classes are told apart. Classes are numbered from the commonest, 0, to the rarest."""

import numpy as np
from scipy.stats import rankdata
from sklearn.metrics import confusion_matrix

MEASURES = ("accuracy", "auc", "sensitivity", "specificity")


def column_auc(values: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Return for each column the chance that a member's value exceeds another home's."""
    # Tuning asks for thousands of these, and `roc_auc_score` takes 15 to 150 times as long.
    inside, outside = members.sum(), (~members).sum()
    return (rankdata(values, axis=0)[members].mean(axis=0) - (inside + 1) / 2) / outside


def auc(truth: np.ndarray, support: np.ndarray) -> float:
    """Average the AUC of each class against the rest. `support` has a column per class."""
    return float(np.mean([column_auc(own, truth == c) for c, own in enumerate(support.T)]))


def confusion(truth: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Count homes by true class (rows) and likeliest class (columns)."""
    likeliest = probabilities.argmax(axis=1)
    return confusion_matrix(truth, likeliest, labels=range(probabilities.shape[1]))


def measures(truth: np.ndarray, probabilities: np.ndarray) -> dict[str, float]:
    """Score predictions. Of two classes the rarer is the positive; more are averaged."""
    counts = confusion(truth, probabilities)
    right, real, named = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    positive = slice(1 if len(counts) == 2 else 0, None)
    return {
        "accuracy": right.sum() / len(truth),
        "auc": auc(truth, probabilities),
        "sensitivity": (right / real)[positive].mean(),
        "specificity": (1 - (named - right) / (len(truth) - real))[positive].mean(),
    }


def chance_auc(truth: np.ndarray) -> float:
    """Return an AUC that guessing seldom reaches: three Mann-Whitney deviations above a half."""
    sizes = np.bincount(truth)
    deviations = np.sqrt((len(truth) + 1) / (12 * sizes * (len(truth) - sizes)))
    return min(0.5 + 3 * float(deviations.mean()), 1.0)
