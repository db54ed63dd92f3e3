"""The ensemble paper's claims, beside its experiment on real sets with a shortened search."""

from collections.abc import Iterator

import pandas as pd

from benchmarks.measure import DATA, Figure
from geoload.jobs.ensemble.paper_experiment import Experiment
from geoload.jobs.ensemble.paper_report import savings
from geoload.jobs.ensemble.workflow import run_ensemble

SETS = {
    "swiss-homes": ("readings.parquet", "kWh", "start"),
    "london-homes": ("halfhourly.parquet", "kWh", "end"),
    "gefcom2012": ("readings.parquet", "kW", "start"),
}


def experiment_on(name: str) -> Experiment:
    file, unit, stamp = SETS[name]
    study = run_ensemble(
        DATA / name / file, unit=unit, stamp=stamp, preset="paper", trials=1, splits=3, runs=3
    )
    assert study.experiment
    return study.experiment


def figures() -> Iterator[Figure]:
    experiments = {name: experiment_on(name) for name in SETS}
    for claim, paper, measure in (
        ("Clusters lower the total's MAE, MSE and RMSE by", "55.6%, 80.1%, 59.3%", _saved),
        ("Not like for like: one cluster against the whole site", "the same figures", _seeming),
        ("Ensembles beat the models without clusters", "all four, p < 0.05", _ensembles),
        (
            "Boosting beats the forest and the tree: R² without clusters",
            "0.91 to 0.93, against 0.89 and 0.82",
            _r2,
        ),
        (
            "Only weekly and monthly use cluster stably, at k = 2 or 3",
            "2 clusters by month are best",
            _stable,
        ),
        (
            "It forecasts at five resolutions: MAE over persistence's",
            "no figure by resolution",
            _ratios,
        ),
    ):
        cell = "<br>".join(f"{name}: {measure(one)}" for name, one in experiments.items())
        yield Figure(claim, paper, cell)


def _saved(experiment: Experiment) -> str:
    saved = savings(experiment).filter(like="_saved")
    verdict = "holds" if saved["mae_saved"] > 0.4 else "does not hold"
    return f"{', '.join(f'{share:.1%}' for share in saved)}; {verdict}"


def _seeming(experiment: Experiment) -> str:
    shares = ", ".join(f"{share:.0%}" for share in savings(experiment).filter(like="_seeming"))
    naive = experiment.one_cluster.set_index("model").loc["persistence", "mae_seeming"]
    return f"{shares}; persistence's MAE seems to fall by {naive:.0%}"


def _ensembles(experiment: Experiment) -> str:
    mae = experiment.ensemble_scores.set_index("model")["mae"]
    tests = experiment.condition_tests.query("among == 'pairings' and score == 'mae'")
    best = mae[tests["against"].unique()].idxmin()
    tests = tests[tests["against"] == best]
    wins = ((tests["p"] < 0.05) & (tests["statistic"] < 0)).groupby(tests["over"]).sum()
    pairings = mae[tests["first"].unique()]
    ratios = pd.Series([pairings.min(), mae[best]]) / mae["persistence"]
    return (
        f"{wins['days']} of {len(pairings)} beat {best} by days, {wins['runs']} by runs; "
        f"MAE {ratios[0]:.3f} of persistence's, against {ratios[1]:.3f}"
    )


def _r2(experiment: Experiment) -> str:
    r2 = experiment.condition_scores.query("condition == 'K0'").set_index("model")["r2"]
    boosted = r2.filter(["catboost", "lightgbm", "xgboost"])
    return (
        f"{boosted.min():.3f} to {boosted.max():.3f}, against {r2['random-forest']:.3f} and "
        f"{r2['decision-tree']:.3f}; persistence {r2['persistence']:.3f}"
    )


def _stable(experiment: Experiment) -> str:
    stable = experiment.sweep.table.query("stable and k <= 3")["resolution"].unique()
    return f"stable by {', '.join(stable) or 'none'}; {experiment.chosen} is chosen"


def _ratios(experiment: Experiment) -> str:
    mae = experiment.resolution_scores.set_index(["model", "resolution"])["mae"]
    ratios = mae["ensemble"] / mae["persistence"]
    short = [f"{note.data['resolution']} too short" for note in experiment.notes]
    return ", ".join([*(f"{name} {ratio:.2f}" for name, ratio in ratios.items()), *short])
