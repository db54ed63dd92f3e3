"""The paper's result tables, for the meter at hand."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from geoload.forecast.scores import point_scores
from geoload.jobs.consumer.candidate_scores import gains, with_gains
from geoload.jobs.consumer.cases import AHEAD, Cases
from geoload.jobs.consumer.feature_filter import WEAK
from geoload.jobs.consumer.tuning import Candidate, Forecast

SPANS = {0.5: 1, 6.0: AHEAD}
"""The paper's two horizons in hours, and the half-hours that each is scored on."""
SCORES = ["mape", "r2", "mae"]
GAINS = [f"{name}_gain" for name in SCORES]


@dataclass(frozen=True, eq=False)
class PaperTables:
    """What the paper's results section shows. Scores judge the models' own, unlifted forecasts.

    Attributes
    ----------
    shared
        Figure 6: the information shared by the features that correlate enough.
    redundant_pairs, redundant_features
        Tables 7 and 8.
    hyperparameters
        Table 10.
    model_scores
        Tables 11, 12 and 14.
    selection_gains
        Table 13, for every model.
    svr_test
        Figure 7: the load in the test, and SVR's first run at 30 minutes.
    """

    shared: pd.DataFrame
    redundant_pairs: pd.DataFrame
    redundant_features: pd.DataFrame
    hyperparameters: pd.DataFrame
    model_scores: pd.DataFrame
    selection_gains: pd.DataFrame
    svr_test: pd.DataFrame

    def files(self) -> dict[str, pd.DataFrame]:
        figures = ("shared", "svr_test")
        return {f"{name}.csv": rows for name, rows in vars(self).items() if name not in figures}


def paper_tables(
    features: pd.DataFrame,
    shared: pd.DataFrame,
    max_information: float,
    forecasts: Mapping[Candidate, list[Forecast]],
    test: Cases,
) -> PaperTables:
    """Make the tables from the verdict on the `features`, and the `forecasts` of the test."""
    strong = features.index[features["reason"] != WEAK]
    pairs = redundant_pairs(shared.loc[strong, strong], max_information)
    paired = features[features.index.isin(pairs[["feature", "other_feature"]].to_numpy().ravel())]
    selected = {one.name: one for one in forecasts if one.selection}
    scores = with_gains(_scores(forecasts, test.kw))
    shown = scores[scores["selection"] | (scores["model"] == "persistence")]
    svr = forecasts[selected["svr"]][0].kw_p50
    return PaperTables(
        shared.loc[strong, strong],
        pairs,
        paired[["information", "kept"]].sort_values("information", ascending=False).reset_index(),
        pd.DataFrame(
            [(name, *found) for name, one in selected.items() for found in one.params.items()],
            columns=["model", "hyperparameter", "value"],
        ),
        shown[["horizon", "model", *SCORES, *GAINS, "runs", "points", "mape_left_out"]].reset_index(
            drop=True
        ),
        selection_gains(scores),
        pd.DataFrame({"actual_kw": test.kw[:, 0], "kw_p50": svr[:, 0]}, test.features.index),
    )


def redundant_pairs(shared: pd.DataFrame, max_information: float) -> pd.DataFrame:
    """List the pairs that share more than `max_information`, the closest first."""
    pairs = pd.DataFrame(
        [(a, b, shared.at[a, b]) for a, b in combinations(shared.index, 2)],
        columns=["feature", "other_feature", "shared_information"],
    )
    close = pairs[pairs["shared_information"] > max_information]
    return close.sort_values("shared_information", ascending=False, ignore_index=True)


def _scores(forecasts: Mapping[Candidate, list[Forecast]], kw: np.ndarray) -> pd.DataFrame:
    rows = []
    for horizon, span in SPANS.items():
        for one, runs in forecasts.items():
            each = (
                point_scores(run.kw_p50[:, :span].ravel(), kw[:, :span].ravel()) for run in runs
            )
            who = {"horizon": horizon, "model": one.name, "selection": one.selection}
            rows.append(who | {"runs": len(runs)} | pd.DataFrame(each).mean().to_dict())
    return pd.DataFrame(rows)


def selection_gains(scores: pd.DataFrame) -> pd.DataFrame:
    """Return by how many per cent each model is better with selection than with all features."""
    models = scores[scores["model"] != "persistence"].set_index(["horizon", "model"])
    selected, plain = (models.loc[models["selection"] == flag, SCORES] for flag in (True, False))
    return gains(selected, plain).reset_index()
