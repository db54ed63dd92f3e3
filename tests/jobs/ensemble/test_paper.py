import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from geoload.core import progress
from geoload.core.readings import Readings
from geoload.io.results.glossary import explain
from geoload.jobs.ensemble import clusters, model_search, tree_models
from geoload.jobs.ensemble.homes import community_of
from geoload.jobs.ensemble.paper_runs import score_resolutions, searches
from geoload.jobs.ensemble.paper_scores import Scored, independent_tests
from geoload.jobs.ensemble.predictors import calendar
from geoload.jobs.ensemble.settings import EnsembleSettings
from geoload.jobs.ensemble.workflow import run_ensemble
from tests.builders import home

TREES = {"lightgbm": [{"n_estimators": 3}], "random-forest": [{"n_estimators": 3}]}


def street():
    kw = pd.DataFrame({str(n): home(22, "30min", peak_hour=(19, 2)[n % 2]) for n in range(8)})
    kw.iloc[:, :3] *= 1.1  # By day, size parts the homes; by hour, their habit.
    return kw * np.random.default_rng(0).uniform(0.8, 1.2, kw.shape)


@pytest.fixture(scope="module")
def study():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tree_models, "QUICK", TREES)
        patch.setattr(clusters, "SHORTLIST", 3)
        options = {"trials": 1, "splits": 2, "runs": 2, "max_k": 2}
        return run_ensemble(Readings.from_frame(street()), preset="paper", **options)


def searches_of(kw):
    read = community_of(Readings.from_frame(kw), True, [])[0]
    hourly = read.averaged(pd.Timedelta("1h") // (kw.index[1] - kw.index[0]))
    dates = calendar(hourly.kw.index, np.zeros(len(hourly.kw)), True)
    parts = pd.DataFrame(index=kw.columns)
    return searches(read, model_search.ModelSearch(hourly, parts, dates, 1, 10, 0))


def test_the_report_has_each_table_and_figure_or_says_why_not(study):
    contents = study.contents()
    parts = [part for section in contents.sections for part in section.parts]
    said = " ".join(
        part if isinstance(part, str) else getattr(part, "caption", "") for part in parts
    )
    wanted = [f"Table {n}." for n in (2, 4, 5, 6, 7, 8)] + [
        f"Figure {n}." for n in (2, 3, 4, 5, 7, 8)
    ]
    wanted += ["Figure 6 needs 3 clusters", "too short to forecast a week", "no whole month"]
    assert [words for words in wanted if words not in said] == []
    columns = [
        (name, c) for name in study.experiment.tables() for c in contents.files[f"{name}.csv"]
    ]
    assert [column for column in columns if not explain(*column)] == []


def test_every_condition_and_resolution_is_scored_on_the_whole_total(study):
    total, experiment = street().sum(axis=1), study.experiment
    naive = experiment.resolution_scores.query("model == 'persistence'").set_index("resolution")
    for name, step in {"30 min": "30min", "hour": "1h"}.items():
        steps = total.resample(step).mean().diff()["2024-01-16 09:00":]
        assert naive.loc[name, ["mae", "points"]].tolist() == pytest.approx(
            [steps.abs().mean(), len(steps)], rel=1e-5
        )
    scores = experiment.condition_scores.set_index(["model", "condition"])
    assert scores.loc["persistence", "mae"].tolist() == [naive.loc["hour", "mae"]] * 4
    assert len(experiment.twins) == 1
    assert scores.loc["random-forest", "mae"].nunique() == 3
    # A cluster that was left out, or counted twice, would miss by half the load.
    assert scores.loc["random-forest", "mae"].between(0.01, 0.1 * total.mean()).all()
    assert (scores.loc["random-forest", "mae_sd"] > 0).all()


def test_one_clusters_error_flatters_even_persistence(study):
    steps = street().resample("1h").mean().diff()["2024-01-16 09:00":]
    parts = steps.T.groupby(study.homes.set_index("meter_id")["cluster"]).sum().T
    seeming = 1 - parts.abs().mean().mean() / steps.sum(axis=1).abs().mean()
    naive = study.experiment.one_cluster.set_index("model").loc["persistence"]
    assert naive[["mae_saved", "mae_seeming"]].tolist() == pytest.approx([0, seeming], abs=1e-5)


def test_the_papers_23_months_are_forecast_and_no_test_period_holds_training_time(monkeypatch):
    monkeypatch.setattr(tree_models, "QUICK", {"decision-tree": [{"max_depth": 4}]})
    times = pd.date_range("2022-07-17 23:00", "2024-06-05 15:00", freq="h")
    found = searches_of(
        pd.DataFrame(np.outer(1 + np.arange(len(times)) / 720, [1] * 4), times, [*"abcd"])
    )
    starts = {name: one.community.kw.index[one.tested[0]] for name, one in found.items()}
    assert min(starts.values()) == starts["hour"]
    assert starts["day"] == starts["hour"].ceil("D")
    month = score_resolutions({"month": found["month"]}, np.array([0, 0, 1, 1]), 1, "K2")[0][
        "month"
    ]
    # Four homes gain 1 kW a month each, which a tree learns and persistence misses.
    maes = [month[name].summary()["mae"] for name in ("persistence", "ensemble")]
    assert maes == pytest.approx([4, 0], abs=1e-3)


def test_the_preset_searches_the_grids_of_table_three():
    trials = EnsembleSettings.of(readings="any.csv", preset="paper").trials
    sizes = [len(tree_models.candidates(model, trials, 0)) for model in tree_models.PAPER]
    assert sizes == [5**5, 5 * 5, 4 * 3 * 3, 3 * 4 * 6 * 5, 5 * 4]


@pytest.mark.parametrize("model", [*tree_models.BOOSTERS, "random-forest"])
def test_one_fit_scores_fewer_trees_as_their_own_fit_would(model):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 2))
    examples = x, 5 * np.sign(x[:, 0]) + rng.normal(size=200)
    few, many = (tree_models.QUICK[model][0] | {"n_estimators": n} for n in (3, 9))
    alone, larger = (tree_models.Tuned(model, p, x).fit(examples, 0) for p in (few, many))
    np.testing.assert_allclose(tree_models._first_trees(larger, x, 3), alone.predict(x), atol=1e-6)
    apart = [tree_models.tune(model, [one], examples, 2, 0).mae for one in (few, many)]
    assert tree_models.tune(model, [few, many], examples, 2, 0).mae == min(apart)


def test_the_whole_search_says_how_long_it_takes_before_it_fits_anything():
    def stop(label, share):
        assert not label.startswith("Clustering")
        if isinstance(label, progress.Notice):
            raise InterruptedError(label)

    with progress.listen(stop), pytest.raises(InterruptedError, match=r"hours.*--trials 1"):
        run_ensemble(Readings.from_frame(street()), preset="paper")


def test_scores_over_runs_agree_with_scikit_learn():
    actual, *runs = np.random.default_rng(0).normal(size=(4, 48))
    summary = Scored.of(np.array(runs), actual, np.arange(48) // 24).summary()
    peers = {
        "mae": metrics.mean_absolute_error,
        "mse": metrics.mean_squared_error,
        "rmse": metrics.root_mean_squared_error,
        "r2": metrics.r2_score,
    }
    for name, peer in peers.items():
        scores = [peer(actual, run) for run in runs]
        assert [summary[name], summary[f"{name}_sd"]] == pytest.approx(
            [np.mean(scores), np.std(scores, ddof=1)]
        )


def test_tests_over_runs_agree_with_scipy():
    runs = np.random.default_rng(0).normal([[0], [1], [2]], size=(3, 10))
    tukey = stats.tukey_hsd(*runs).pvalue[np.triu_indices(3, 1)]
    p = independent_tests(pd.DataFrame(runs.T), post_hoc=True)["p"]
    assert p.tolist() == pytest.approx([stats.f_oneway(*runs).pvalue, *tukey])
    pair = independent_tests(pd.DataFrame(runs[:2].T), post_hoc=False).iloc[1]
    assert [pair["statistic"], pair["p"]] == pytest.approx(stats.ttest_ind(*runs[:2]))
    assert independent_tests(pd.DataFrame({"a": [0.1] * 3, "b": 0.7}), True)["p"].isna().all()
