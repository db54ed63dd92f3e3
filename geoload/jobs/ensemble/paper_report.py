"""The paper's tables and figures, as sections of the report."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from geoload.core.errors import count
from geoload.core.findings import Finding
from geoload.jobs.ensemble import paper_plots, plots
from geoload.jobs.ensemble.paper_experiment import SHOWN_K, Experiment
from geoload.jobs.ensemble.paper_plots import TITLES
from geoload.jobs.ensemble.paper_runs import PERSISTENCE, UNCLUSTERED
from geoload.jobs.ensemble.resolutions import MINUTES
from geoload.report import Picture, Section, Table
from geoload.report.words import day

Part = str | Table | Picture

VOTES = "Each index votes for one k per resolution."
MARKS = {"runs": "*", "days": "†"}
MODEL = {"model": ("Model", "")}
SIZES = (
    {"resolution": ("Resolution", ""), "k": ("k", ""), "cluster": ("Cluster", "")}
    | {f"run_{run}": (f"{run}", ",") for run in range(1, 11)}
    | {"size_mean": ("Mean", ",.1f"), "size_sd": ("SD", ",.1f"), "size_cv": ("CV", ".3f")}
)
TUNING = MODEL | {
    "trials": ("Settings tried", ","),
    "validation_mae": ("Validation MAE, kW", ",.3f"),
    "parameters": ("Selected", ""),
}
ONE_CLUSTER = MODEL | {
    "mae": ("MAE of K0, kW", ",.3f"),
    "clustered_mae": ("Same total, kW", ",.3f"),
    "mae_saved": ("Really saved", ".1%"),
    "cluster_mae": ("One cluster, kW", ",.3f"),
    "mae_seeming": ("Seems saved: MAE", ".1%"),
    "mse_seeming": ("MSE", ".1%"),
    "rmse_seeming": ("RMSE", ".1%"),
}


def savings(experiment: Experiment) -> pd.Series:
    """Return the real and the seeming savings, as means over the models."""
    return experiment.one_cluster.set_index("model").drop(PERSISTENCE).mean()


def findings(experiment: Experiment) -> list[Finding]:
    saved, seeming = savings(experiment)[["mae_saved", "mae_seeming"]]
    text = (
        f"Over all models, clusters {'lower' if saved > 0 else 'raise'} the next hour's MAE of the "
        f"total by {abs(saved):.1%}. One cluster's error, set against the whole community's, would "
        f"suggest a saving of {seeming:.0%}; the paper reports 55.6%."
    )
    return [Finding("clustering_gain", text, saved=saved, seeming=seeming)]


def sections(experiment: Experiment) -> list[Section]:
    spread = (
        "Figure 2. The homes' load at each resolution: quartiles, the 5th and 95th percentiles, "
        "and the mean as a diamond."
    )
    load: list[Part] = [
        Picture(paper_plots.boxes(experiment.load_spread), spread),
        Picture(paper_plots.mean_load(experiment.mean_kw), "Figure 3. The mean load per home."),
        *(
            f"The readings hold no whole {name}."
            for name in MINUTES
            if name not in experiment.mean_kw
        ),
    ]
    tuning = experiment.condition_tuning.query("resolution == 'hour' and condition == @UNCLUSTERED")
    settings: list[Part] = [
        "The search for the hourly total without clusters. Where --trials is below the size of a "
        "model's grid, two quick settings come first and then a sample of it. A booster's "
        "n_estimators is where it stopped. condition_tuning.csv has every cluster and resolution.",
        Table(tuning, TUNING),
    ]
    one_cluster: list[Part] = [
        "This is not a fair comparison, and is shown only to explain the paper's 55.6%. Its Tables "
        "5 to 7 seem to set the error of one cluster against that of the whole site. A part of the "
        "load has a smaller error whatever the model: even persistence, which clusters cannot "
        f'change, seems to gain. "One cluster" is the mean over those of {experiment.chosen}.',
        Table(experiment.one_cluster, ONE_CLUSTER),
    ]
    return [
        Section("The paper's Figures 2 and 3: the load at each resolution", load),
        Section("The paper's Table 2 and Figures 4 to 6: clustering", _clustering(experiment)),
        Section("The paper's Table 3: settings", settings),
        Section("The paper's Tables 4 to 8: models and conditions", _conditions(experiment)),
        Section("One cluster against the whole: not like for like", one_cluster),
        Section("The paper's Figures 7 and 8: ensembles", _ensembles(experiment)),
        Section("One step ahead at the paper's resolutions", _resolutions(experiment)),
    ]


def _clustering(experiment: Experiment) -> list[Part]:
    sweep = experiment.sweep
    parts: list[Part] = [
        Picture(plots.indices(sweep.table), f"Figure 4. {VOTES}"),
        "Table 2. The homes in each cluster in ten runs of k-means. A CV from 0.5 is unstable. "
        "Like the paper, it shows two and three clusters; clusterings.csv has every number.",
        Table(experiment.cluster_sizes, SIZES),
        *(
            f"Nothing is clustered per {name}: the training part is shorter, or all use is equal."
            for name in MINUTES
            if name not in sweep.components
        ),
    ]
    for number, k in enumerate(SHOWN_K, 5):
        caption = (
            f"Figure {number}. The homes on two principal components, coloured by {k} clusters."
        )
        lacking = f"Figure {number} needs {k} clusters: --max-k or the number of homes is too low."
        drawn = (sweep.table["k"] == k).any()
        parts.append(Picture(paper_plots.components(sweep, k), caption) if drawn else lacking)
    return parts


def _conditions(experiment: Experiment) -> list[Part]:
    scores, tests = experiment.condition_scores, experiment.condition_tests
    by_models, by_conditions = (tests[tests["among"] == name] for name in ("models", "conditions"))
    control, within = (
        scores[scores["condition"] == UNCLUSTERED],
        by_models.query("under == @UNCLUSTERED"),
    )
    columns = {
        title: _cells(control, score, _marks(within, score, _best(control, score)))
        | _anova(within, score)
        for score, title in TITLES.items()
    }
    parts: list[Part] = [
        "Each cell scores the next hour of the same total, as mean ± SD over "
        f"{count(scores['runs'].max(), 'run')} with different seeds. K0 has no clusters, and K2 "
        "week has two, by weekly use. * marks p < 0.05 in Tukey's test over the runs, as in the "
        "paper. Runs share their test hours, so that shows only a gap beyond the seeds' noise. † "
        "marks the same over the test's days, which says more. An SD or a p is left "
        "out where there is one run, and a p where no run differs.",
        " ".join(f"{a} has the same clusters as {b}." for a, b in experiment.twins.items()),
        "Table 4. The models without clusters. Marks compare with the best model.",
        _wide(columns),
    ]
    for number, (score, title) in enumerate(TITLES.items(), 5):
        columns = {}
        rows = dict([*by_conditions.groupby("under")])
        marks = {str(model): _marks(rows[model], score, UNCLUSTERED) for model in rows}
        for name, column in scores.groupby("condition", sort=False):
            marked = {model: marks[model].get(str(name), "") for model in marks}
            anova = _anova(by_models[by_models["under"] == name], score)
            columns[str(name)] = _cells(column, score, marked) | anova
        for model in rows:
            for heading, p in _anova(rows[model], score).items():
                columns.setdefault(heading, {})[str(model)] = p
        parts += [
            f"Table {number}. {title}, under each condition. Marks compare with K0.",
            _wide(columns),
        ]
    return parts


def _ensembles(experiment: Experiment) -> list[Part]:
    scores, tests = (
        experiment.ensemble_scores,
        experiment.condition_tests.query("among == 'pairings'"),
    )
    control = scores[scores["model"].isin(tests["against"])]
    marks = {score: _marks(tests, score, _best(control, score)) for score in TITLES}
    profile = (
        f"Figure 7. {day(experiment.day_profile['timestamp'].iloc[0])}, forecast from midnight by "
        "feeding each hour to the next. Dashed lines have no clusters."
    )
    bars = (
        f"Figure 8. The pairings of {experiment.chosen} that led the test (blue) and the models "
        "without clusters: mean and SD over the runs. * marks p < 0.05 against the best of those "
        "models in an independent t-test over the runs, and † in a t-test paired by day. "
        "Picking the leaders on the test flatters them a little."
    )
    return [
        "CB is CatBoost, LGBM LightGBM, XGB XGBoost, RF the random forest and DT the decision "
        "tree. A pairing names each cluster's model, from the smallest cluster.",
        Picture(paper_plots.day_profile(experiment.day_profile), profile),
        Picture(paper_plots.ensembles(scores, marks), bars),
    ]


def _resolutions(experiment: Experiment) -> list[Part]:
    columns = {
        str(name): _cells(rows, "mae", {}) | {"Periods tested": f"{rows['points'].iloc[0]:,}"}
        for name, rows in experiment.resolution_scores.groupby("resolution", sort=False)
    }
    return [
        "The MAE of the total's mean kW in the next period, with the clusters of "
        f"{experiment.chosen}. Each resolution has its own search, and persistence repeats the "
        "last period. resolution_scores.csv adds MSE, RMSE and R².",
        _wide(columns),
        *experiment.notes,
    ]


def _best(scores: pd.DataFrame, score: str) -> str:
    models = scores[scores["model"] != PERSISTENCE]
    return models.sort_values(score, ascending=score != "r2")["model"].iloc[0]


def _marks(tests: pd.DataFrame, score: str, reference: str) -> dict[str, str]:
    """Mark whatever differs from `reference`."""
    clear, marks = tests[(tests["score"] == score) & (tests["p"] < 0.05)], dict[str, str]()
    for over, *pair in clear[["over", "first", "against"]].to_numpy():
        if reference in pair:
            other = pair[pair[0] == reference]
            marks[other] = marks.get(other, "") + MARKS[over]
    return marks


def _anova(tests: pd.DataFrame, score: str) -> dict[str, str]:
    rows = tests[(tests["score"] == score) & (tests["test"] == "anova")].set_index("over")["p"]
    return {
        f"ANOVA p, {over}": "" if np.isnan(p) else "< 0.001" if p < 0.001 else f"{p:.3f}"
        for over, p in rows.items()
    }


def _cells(scores: pd.DataFrame, score: str, marks: Mapping[str, str]) -> dict[str, str]:
    """Write each model's mean ± SD, with four digits for the column's usual size."""
    size = scores[score].abs().median()
    decimals = 3 - np.floor(np.log10(size)) if size > 0 and score != "r2" else 3
    spec, cells = f",.{int(np.clip(decimals, 0, 6))}f", {}
    for model, *figures in scores[["model", score, f"{score}_sd"]].to_numpy():
        known = [format(figure, spec) for figure in figures if pd.notna(figure)]
        cells[model] = " ± ".join(known) + marks.get(model, "")
    return cells


def _wide(columns: Mapping[str, Mapping[str, str]]) -> Table:
    """Lay out columns of text, with a row per model. Text keeps the unit of its heading."""
    rows = pd.DataFrame(columns).reindex([*next(iter(columns.values()))])
    return Table(rows.reset_index(names="model"), MODEL | {name: (name, "") for name in columns})
