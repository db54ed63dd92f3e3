"""The claims of the paper on household characteristics, held against the Swiss survey."""

from collections.abc import Iterator

import pandas as pd

from benchmarks.measure import DATA, Figure
from geoload.jobs.households.learning import MAJORITY
from geoload.jobs.households.workflow import run_households

TARGETS = {
    "heating_type": "heating",
    "household_type": "dwelling",
    "survey_WP_type": "heat pump's source",
    "survey_WP_age": "heat pump's age",
}


def figures() -> Iterator[Figure]:
    readings, labels = (DATA / "swiss-homes" / name for name in ("readings.parquet", "labels.csv"))
    study = run_households(readings, labels, list(TARGETS), unit="kWh", preset="paper")
    found = {TARGETS[target]: one for target, one in study.targets.items()}
    aucs = (
        f"{name} {one.best['auc']:.2f}{'' if one.beats_chance else ' (may be luck)'}"
        for name, one in found.items()
    )
    yield Figure(
        "Load reveals a home's properties: the best pairing's AUC",
        "up to 0.82, for family type",
        f"{', '.join(aucs)}; guessing: 0.50",
    )
    right = {name: one.scores["accuracy"] for name, one in found.items()}
    each = (f"{name} {own.iloc[0]:.0%} ({own.iloc[-1]:.0%})" for name, own in right.items())
    reached = max(own.iloc[0] for own in right.values()) >= 0.85
    yield Figure(
        "Its accuracy reaches about 90%",
        "50% to 90%, without a baseline",
        f"{'Holds' if reached else 'Does not hold'}. With the commonest class in brackets: "
        + ", ".join(each),
    )
    scores = study.scores[study.scores["classifier"] != MAJORITY]
    sets, models = (scores.groupby(by)["auc"].mean() for by in ("features", "classifier"))
    spread = scores["auc_sd"].mean()
    yield Figure(
        "Eight features do as well as all, and grade analysis chooses as well as Boruta",
        "for six of eight targets",
        f"{'Holds' if sets.max() - sets.min() < spread else 'Does not hold'}. {_listed(sets)}",
    )
    lead = models.drop("k-NN").min() - models["k-NN"]
    yield Figure(
        "The SVM and the network beat k-NN",
        "in words",
        f"{'Holds' if lead > spread else 'Not shown'}. {_listed(models)}, where a pairing's AUC "
        f"varies by {spread:.2f} between splits",
    )
    yield Figure(
        "rho* levels off at four grade clusters",
        "4",
        f"{study.clusters.nunique()} of homes, and {study.grades.clusters('columns').nunique()} "
        "of features",
    )


def _listed(aucs: pd.Series) -> str:
    ranked = aucs.sort_values(ascending=False)
    return "Mean AUC: " + ", ".join(f"{name} {auc:.2f}" for name, auc in ranked.items())
