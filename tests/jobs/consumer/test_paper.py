from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.metrics import mean_absolute_percentage_error, r2_score

from geoload.core import progress
from geoload.io.results.glossary import explain
from geoload.jobs.consumer import paper_models, paper_report, paper_training
from geoload.jobs.consumer.candidate_scores import gains
from geoload.jobs.consumer.cases import Cases
from geoload.jobs.consumer.paper_tables import redundant_pairs
from geoload.jobs.consumer.workflow import run_consumer
from tests.jobs.consumer.test_workflow import noisy, readings

KW = noisy(14)


@pytest.fixture(scope="module", autouse=True)
def _brief_training():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(paper_models, "MLP_STEPS", (3, 3))
        patch.setattr(paper_models, "LSTM_STEPS", (3, 3))
        patch.setattr(paper_training, "MOST_RUNS", 2)
        yield


@pytest.fixture(scope="module")
def study():
    return run_consumer(readings(KW), preset="paper", trials=1, peak_hours="19-22")


def parts(features, kw):
    times = pd.date_range("2024-01-01", periods=400, freq="30min")
    cases = Cases(pd.DataFrame(features, times), np.repeat(kw[:, None], 12, axis=1))
    spans = slice(200), slice(200, 300), slice(300), slice(300, None)
    return paper_training.Parts(*map(cases.rows, spans))


def test_the_features_are_the_papers_and_are_judged_by_the_next_half_hour(study):
    assert len(study.features) == 25 + 3 + 10
    assert study.thresholds[1] == 0.6
    training = KW.iloc[: 25 + int(0.6 * (len(KW) - 24)) - 12]
    expected = training.iloc[25:].corr(training.shift(13))
    assert study.features.loc["lag_13", "correlation"] == pytest.approx(expected, abs=1e-5)


def test_the_scores_agree_with_scikit_learn(study):
    scores = study.paper.model_scores.set_index(["horizon", "model"])
    svr = study.paper.svr_test["kw_p50"].iloc[:-1]
    true = KW[svr.index]
    assert scores.loc[(0.5, "svr"), ["mape", "r2"]].tolist() == pytest.approx(
        [100 * mean_absolute_percentage_error(true, svr), r2_score(true, svr)], rel=0.01
    )
    ahead = pd.concat([KW.shift(-at)[svr.index] for at in range(12)])
    last = KW.shift()[ahead.index][ahead.notna().to_numpy()]
    assert scores.loc[(6, "persistence"), "r2"] == pytest.approx(r2_score(ahead.dropna(), last))
    assert (scores.drop("persistence", level="model")["runs"] == 2).all()


def test_the_gain_of_selection_is_against_the_same_model_with_all_features(study):
    plain, selected = study.scores.query("model == 'svr' and horizon == 0.5")["mape"]
    gained = study.paper.selection_gains.set_index(["horizon", "model"]).loc[0.5, "svr"]
    assert gained["mape_gain"] == pytest.approx(100 * (1 - selected / plain))


def test_gains_give_the_papers_table_14_from_its_table_11():
    # SVR's row of Table 14 gives persistence's scores, from which those of MLP and LSTM follow.
    scores = pd.DataFrame({"mape": [10.62, 9.62], "r2": [0.62, 0.68]})
    naive = pd.DataFrame({"mape": [8.88 / (1 - 0.198)] * 2, "r2": [0.72 / 1.3631] * 2})
    expected = np.array([[4.08, 17.38], [13.11, 28.74]])
    assert gains(scores, naive).to_numpy() == pytest.approx(expected, abs=0.01)


def test_redundant_pairs_are_listed_once_and_the_closest_first():
    shared = pd.DataFrame([[1, 0.7, 0.6], [0.7, 1, 0.9], [0.6, 0.9, 1]], [*"abc"], [*"abc"])
    assert redundant_pairs(shared, 0.6).to_numpy().tolist() == [["b", "c", 0.9], ["a", "b", 0.7]]


def test_the_result_has_every_table_and_figure(study, tmp_path):
    study.save(tmp_path / "out")
    page = (tmp_path / "out/report.html").read_text("utf-8")
    wanted = [*(f"Table {n}." for n in range(6, 15)), *(f"Figure {n}." for n in (5, 6, 7))]
    assert [name for name in wanted if name not in page] == []
    for path in (tmp_path / "out").glob("*.csv"):
        assert all(explain(path.stem, column) for column in pd.read_csv(path)), path.name


def test_empty_tables_are_explained(study):
    paper = replace(study.paper, redundant_pairs=study.paper.redundant_pairs[:0])
    selection = paper_report.sections(paper, study.features, (0.1, 1))[0]
    assert "Tables 7 and 8 are empty: no two features share more than 1." in selection.parts


def test_the_test_is_forecast_from_all_before_it_and_validation_only_from_training(monkeypatch):
    # The flag is first raised in validation, where it adds 5 kW.
    monkeypatch.setattr(paper_training, "PAPER", {"svr": paper_models.PAPER["svr"]})
    flag = (np.arange(400) >= 200) * 1.0
    noise = np.random.default_rng(0).random(400)
    split = parts({"flag": flag, "hour": noise}, 1 + 5 * flag + noise)
    _, svr = paper_training.tune_all(split, ["flag", "hour"], 1, 0)
    held_out = Cases(
        pd.concat([split.validation.features, split.test.features]), np.ones((200, 12))
    )
    forecast = svr.runs[0](held_out)
    assert forecast[:100].max() < 2.5
    assert forecast[100:].mean() == pytest.approx(6.5, abs=0.3)


@pytest.mark.parametrize("name", ["mlp", "lstm"])
def test_the_networks_learn_both_horizons_also_without_lags(name, monkeypatch):
    monkeypatch.setattr(paper_models, f"{name.upper()}_STEPS", (150, 150))
    hour = np.random.default_rng(0).random(400)
    split = parts({"hour": hour}, 1 + hour)
    params = {"layers": 1, "neurons" if name == "mlp" else "loops": 7}
    forecast = paper_models.PAPER[name].fit(split.training, params, 0, [0, 11])(split.test)
    assert np.abs(forecast - split.test.kw[:, :2]).mean(axis=0).max() < 0.05


def test_the_search_shows_each_trial_and_finds_the_same_on_two_threads():
    lag = np.random.default_rng(0).random(400)
    split, found, said, before = parts({"lag_1": lag}, 1 + lag), [], [], pa.cpu_count()
    try:
        for threads in (1, 2):
            pa.set_cpu_count(threads)
            with progress.listen(lambda *told: said.append(told)):
                found.append(paper_training.search("lstm", split, 4, 0))
    finally:
        pa.set_cpu_count(before)
    assert found[0] == found[1]
    assert said[:4] == [("Trying 4 settings of lstm", done / 4) for done in range(4)]


def test_a_long_search_says_so_before_it_starts():
    def stop(label, share):
        if isinstance(label, progress.Notice) and "This will take" in label:
            raise InterruptedError(label)
        assert not label.startswith("Trying")

    with progress.listen(stop), pytest.raises(InterruptedError, match="Fewer --trials"):
        run_consumer(readings(noisy(28)), preset="paper", trials=1000)
