"""How well heating is learnt from Swiss homes, and that shuffled answers are not."""

import time
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from benchmarks.measure import DATA, Figure
from geoload.io.formats.survey_tables import read_labels
from geoload.jobs.households.learning import learn
from geoload.jobs.households.survey_classes import learnable
from geoload.jobs.households.trials import Recipe
from geoload.jobs.households.workflow import run_households

TARGET = "heating_type"
SHUFFLES = 3


def figures() -> Iterator[Figure]:
    """Run the default on swiss-homes, then again with its answers dealt out at random."""
    readings, labels = (DATA / "swiss-homes" / name for name in ("readings.parquet", "labels.csv"))
    start = time.process_time()
    study = run_households(readings, labels, TARGET, unit="kWh")
    yield Figure("Time of the whole run", f"{time.process_time() - start:.0f} s")
    scores, table = study.scores, study.features
    best = scores.iloc[0]
    yield Figure(
        "Best AUC of nine pairings",
        f"{best['auc']:.2f}",
        f"the worst pairing: {scores['auc'].iloc[-2]:.2f}",
    )
    yield Figure(
        "Its accuracy",
        f"{best['accuracy']:.0%}",
        f"the commonest class: {scores['accuracy'].iloc[-1]:.0%}",
    )
    answers, _ = learnable(read_labels(labels, [TARGET]).text[TARGET].reindex(table.index), 10, 0)
    yield from _calibration(table, answers)
    shuffled = [answers.sample(frac=1, random_state=seed) for seed in range(SHUFFLES)]
    runs = [
        learn(table, dealt.set_axis(answers.index), table.index[:0], Recipe(repeats=1))
        for dealt in shuffled
    ]
    mean = float(np.mean([run.scores["auc"].iloc[:-1] for run in runs]))
    yield Figure(
        f"With labels shuffled {SHUFFLES} times: mean AUC, and each shuffle's best",
        f"{mean:.2f}; " + ", ".join(f"{run.best['auc']:.2f}" for run in runs),
    )
    called = sum(run.beats_chance for run in runs)
    yield Figure("Shuffles whose best is called better than chance", f"{called} of {SHUFFLES}")


def _calibration(table: pd.DataFrame, answers: pd.Series) -> Iterator[Figure]:
    """Predict each fifth of the survey from the rest, which also chooses and calibrates."""
    parts = []
    for seen, unseen in StratifiedKFold(shuffle=True, random_state=0).split(answers, answers):
        learnt = learn(table, answers.iloc[seen], answers.index[unseen], Recipe(repeats=1))
        parts.append(learnt.predictions)
    rows = pd.concat(parts).query("`class` == 'heat pump'").set_index("meter_id")
    rows["real"] = answers == "heat pump"
    brier, guess = ((rows["probability"] - rows["real"]) ** 2).mean(), rows["real"].var(ddof=0)
    yield Figure(
        "Brier score on homes that neither model nor calibration saw",
        f"{brier:.3f}",
        f"the survey's share for all: {guess:.3f}",
    )
    thirds = rows.groupby(pd.qcut(rows["probability"], 3))[["probability", "real"]].mean()
    yield Figure(
        "Their mean probability of a heat pump, by thirds",
        ", ".join(f"{said:.0%}" for said in thirds["probability"]),
        "the share that have one: " + ", ".join(f"{real:.0%}" for real in thirds["real"]),
    )
