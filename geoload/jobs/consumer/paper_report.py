"""The report's evidence under `--preset paper`, in the paper's order and with its numbers."""

import pandas as pd

from geoload.jobs.consumer import plots
from geoload.jobs.consumer.paper_tables import SPANS, PaperTables
from geoload.report import Picture, Section, Table
from geoload.report.words import day

PLOTTED = 380
"""The length of the paper's test, in half-hours."""

MODEL = {"model": ("Model", "")}
INFORMATION = "Normalized mutual information", ".4f"
SCORES = MODEL | {
    "mape": ("MAPE, %", ".2f"),
    "r2": ("R²", ".2f"),
    "mae": ("MAE, kW", ".3f"),
    "runs": ("Runs", "d"),
}
GAINS = {
    "mape_gain": ("Fall in MAPE, %", "+.2f"),
    "r2_gain": ("Rise in R², %", "+.2f"),
    "mae_gain": ("Fall in MAE, %", "+.2f"),
}


def sections(
    paper: PaperTables, features: pd.DataFrame, thresholds: tuple[float, float]
) -> list[Section]:
    return [_selection(paper, features, *thresholds), _search(paper), _tests(paper)]


def _selection(
    paper: PaperTables, features: pd.DataFrame, min_correlation: float, max_information: float
) -> Section:
    redundancy: list[str | Table] = [
        f"Tables 7 and 8 are empty: no two features share more than {max_information:g}."
    ]
    if len(paper.redundant_pairs):
        pair = {"feature": ("Feature 1", ""), "other_feature": ("Feature 2", "")}
        paired = paper.redundant_features
        redundancy = [
            f"Table 7. Pairs that share more than {max_information:g} of their information:",
            Table(paper.redundant_pairs, pair | {"shared_information": INFORMATION}),
            "Table 8. What they share with the load. The weaker of each pair goes:",
            Table(
                paired.assign(kept=paired["kept"].map({True: "yes", False: "no"})),
                {"feature": ("Feature", ""), "information": INFORMATION, "kept": ("Kept", "")},
            ),
        ]
    return Section(
        "Feature selection",
        [
            f"Table 6. The {len(features)} features evaluated: {listed(features.index)}.",
            None if "peak" in features.index else "The paper's rush hour needs --peak-hours.",
            Picture(
                plots.correlations(features),
                "Figure 5. Correlation with the next half-hour's load. A feature needs "
                f"{min_correlation:g}, of either sign. Blue is in the selected set.",
            ),
            Picture(
                plots.information_matrix(paper.shared),
                "Figure 6. The information shared by the features that correlate enough.",
            ),
            *redundancy,
            f"Table 9. The selected set: {listed(features.index[features['kept']])}.",
        ],
    )


def listed(names: pd.Index) -> str:
    """Name features, and each run of lags by its ends.

    >>> listed(pd.Index(["lag_1", "lag_2", "lag_3", "lag_9", "hour"]))
    'lag_1 to lag_3, lag_9, hour'
    """
    lags = pd.to_numeric(names.to_series().str.removeprefix("lag_"), errors="coerce")
    runs = names.to_series().groupby(lags.diff().ne(1).cumsum())
    return ", ".join(" to ".join(run.iloc[[0, -1]].unique()) for _, run in runs)


def _search(paper: PaperTables) -> Section:
    columns = MODEL | {"hyperparameter": ("Hyperparameter", ""), "value": ("Value", ".4g")}
    text = "Table 10. The hyperparameters that validated best with the selected features:"
    return Section("Optimization", [text, Table(paper.hyperparameters, columns)])


def _tests(paper: PaperTables) -> Section:
    near, far = (paper.model_scores[paper.model_scores["horizon"] == hours] for hours in SPANS)
    first, drawn = near.iloc[0], paper.svr_test.dropna().asfreq("30min").iloc[:PLOTTED]
    start = paper.svr_test.index[0]
    gained = paper.selection_gains.query("model == 'svr'")
    blank = paper.model_scores[[*GAINS]].isna().any(axis=None)
    return Section(
        "Tests",
        [
            f"The models learn from all before {day(start)}, with the selected features, "
            "and are tested from then on. Scores are the mean of their runs. MAPE leaves out zero "
            f"load: {first['mape_left_out']:,} of {first['points']:,} half-hours. As in the paper, "
            "R² judges a model's own forecast; in scores.csv it judges the expected load.",
            "Table 11. Thirty minutes ahead:",
            Table(near, SCORES),
            "Table 12. Six hours ahead, over all twelve half-hours:",
            Table(far, SCORES),
            Picture(
                plots.against_load(drawn["actual_kw"], {"SVR": drawn["kw_p50"]}),
                f"Figure 7. SVR thirty minutes ahead, on the test's first {len(drawn)} half-hours.",
            ),
            "Table 13. SVR with the selected features, against the same SVR with all:",
            Table(gained, {"horizon": ("Horizon, hours", "g")} | GAINS),
            "Table 14. Thirty minutes ahead, against persistence, which repeats the last reading:",
            Table(near[near["model"] != "persistence"], MODEL | GAINS),
            "A cell is blank where the test's load is zero or constant, or the score that it is "
            "compared with is zero."
            if blank
            else None,
        ],
    )
