"""The claims of the paper on monthly bills, held against a year of London homes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.model_selection import train_test_split

from benchmarks.measure import DATA, Figure
from geoload.cluster.points import METHODS
from geoload.cluster.validity import elbow
from geoload.jobs.bills.analysis import ClassAnalysis
from geoload.jobs.bills.bill_tables import read_bills
from geoload.jobs.bills.boosting import BASELINE, TEST_SHARE
from geoload.jobs.bills.workflow import run_bills

YEAR = "2013"
SEEDS = 10
NAMES = "k-means, Ward and the map"


def figures() -> Iterator[Figure]:
    bills = read_bills(DATA / "london-homes" / "daily.parquet", unit="kWh").kwh.filter(like=YEAR)
    studies = [run_bills(bills, unit="kWh", preset="paper", seed=seed) for seed in range(SEEDS)]
    runs = [study.analysis for study in studies if study.analysis]
    yield from _preparation(runs[0])
    yield from _clustering(runs[0])
    yield from _boosting(runs)


def _each(values: pd.Series, spec: str) -> str:
    return ", ".join(format(values[method], spec) for method in METHODS)


def _verdict(holds: bool) -> str:
    return "Holds" if holds else "Does not hold"


def _preparation(run: ClassAnalysis) -> Iterator[Figure]:
    p, errors = run.imputations.friedman_p, run.imputations.table["mae_kwh"]
    yield Figure(
        "Mean, median and MICE give the same mean bills",
        "Friedman's p = 0.80",
        f"{_verdict(p > 0.05)}: p = {p:.3f}. On hidden bills MICE misses by "
        f"{errors['mice']:.0f} kWh, and the customer's mean by {errors['mean']:.0f}",
    )
    pairs = run.kwh.corr().to_numpy()[np.triu_indices(run.kwh.shape[1], 1)]
    first, second = run.components.explained.iloc[:2]
    yield Figure(
        "The months correlate, so two components hold most of the variance",
        "r from 0.81 to 0.94; 89.2% and 3.4%",
        f"r from {pairs.min():.2f} to {pairs.max():.2f}; {first:.1%} and {second:.1%}",
    )


def _clustering(run: ClassAnalysis) -> Iterator[Figure]:
    sweep = run.clusters.sweep
    bend = sweep.index[elbow(sweep["sse"].to_numpy())]
    yield Figure(
        "The elbow of k-means lies at three classes", "3", f"{_verdict(bend == 3)}: {bend}"
    )
    widths = run.clusters.silhouettes.mean()
    yield Figure(
        f"Three classes have a silhouette over 0.5, by {NAMES}",
        "0.53, 0.51, 0.51",
        f"{_verdict(widths.min() > 0.5)}: {_each(widths, '.2f')}",
    )


def _boosting(runs: list[ClassAnalysis]) -> Iterator[Figure]:
    recalls = pd.DataFrame([run.scores["recall"] for run in runs])
    peer = pd.DataFrame([run.clusters.labels.apply(_peer_recall, kwh=run.kwh) for run in runs[:3]])
    yield Figure(
        f"Boosting learns the classes of {NAMES}: weighted recall",
        "92%, 91%, 91%",
        f"{_each(recalls.mean(), '.1%')}; the commonest class: {recalls[BASELINE].mean():.1%}. "
        f"With scikit-learn's boosting, on three seeds: {_each(peer.mean(), '.1%')}",
    )
    wins = (recalls["k-means"] > recalls[["ward", "som"]].max(axis=1)).sum()
    yield Figure(
        "The classes of k-means are learnt best",
        "by one point, on one split",
        f"{_verdict(wins > SEEDS / 2)}: it leads with {wins} of {SEEDS} seeds",
    )
    high = pd.DataFrame([run.benchmark.by_class["recall"].xs(3, level="class") for run in runs])
    yield Figure(
        f"Ward misses the most high users: their recall by {NAMES}",
        "85%, 64%, 76%",
        f"{_verdict(high.mean().idxmin() == 'ward')}: {_each(high.mean(), '.0%')}",
    )


def _peer_recall(classes: pd.Series, kwh: pd.DataFrame) -> float:
    """Score the paper's own library, on the filled months as the paper does."""
    train, test, known, true = train_test_split(
        kwh, classes, test_size=TEST_SHARE, stratify=classes, random_state=0
    )
    return float(GradientBoostingClassifier(random_state=0).fit(train, known).score(test, true))
