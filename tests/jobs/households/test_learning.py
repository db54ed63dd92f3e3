from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.model_selection import StratifiedKFold

from geoload.jobs.households import classifiers, survey_classes
from geoload.jobs.households.calibration import calibrate
from geoload.jobs.households.class_scores import measures
from geoload.jobs.households.feature_selection import boruta, by_grades
from geoload.jobs.households.learning import learn
from geoload.jobs.households.trials import Recipe


def noise(homes, features):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(homes, features))).add_prefix("f")


@pytest.mark.parametrize("number", [2, 3])
def test_boruta_keeps_planted_features_and_drops_noise(number):
    table, truth = noise(240, 30), np.arange(240) % number
    table[["f3", "f11", "f20"]] += 1.3 * truth[:, np.newaxis]
    decision = boruta(table, truth)["decision"]
    assert set(decision.index[decision == "confirmed"]) == {"f3", "f11", "f20"}
    assert (decision == "rejected").sum() >= 24


def test_grade_selection_takes_the_best_two_of_each_group_of_like_features():
    place, truth = np.arange(200) // 50, np.arange(200) % 2
    table = noise(200, 16) / 20 + (place[:, np.newaxis] == np.arange(16) // 4)
    table += np.exp(-abs(place[:, np.newaxis] - np.arange(16) // 4))
    planted = [f"f{n}" for n in range(16) if n % 4 < 2]
    table[planted] += 0.2 * truth[:, np.newaxis]
    table[["f2", "f3"]] += 0.08 * truth[:, np.newaxis]
    assert set(by_grades(table, truth, 100, 0).query("chosen").index) == set(planted)


@pytest.mark.parametrize("number", [2, 4])
def test_measures_agree_with_scikit_learn(number):
    rng = np.random.default_rng(0)
    truth, votes = rng.integers(number, size=90), rng.multinomial(5, [1 / number] * number, 90) / 5
    named = votes.argmax(axis=1)
    matrices = metrics.multilabel_confusion_matrix(truth, named)[number == 2 :]
    tn, fp, fn, tp = matrices.reshape(-1, 4).T
    support = votes[:, 1] if number == 2 else votes
    assert measures(truth, votes) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(truth, named),
            "auc": metrics.roc_auc_score(truth, support, multi_class="ovr"),
            "sensitivity": np.mean(tp / (tp + fn)),
            "specificity": np.mean(tn / (tn + fp)),
        }
    )


def test_selection_among_many_noise_features_does_not_leak_into_the_scores(monkeypatch):
    monkeypatch.setattr("geoload.jobs.households.feature_selection.ROUNDS", 10)
    table = noise(44, 150)
    answers = pd.Series(["a", "b"] * 20, name="coin")
    learnt = learn(table, answers, table.index[40:], Recipe(repeats=1, restarts=3))
    # Chosen on all homes, the features would tell the classes apart.
    assert learnt.scores["auc"].max() < 0.72
    assert not learnt.beats_chance
    assert not learnt.survey_differs
    assert learnt.predictions["probability"].between(0.25, 0.75).all()
    lopsided = pd.DataFrame({"class": ["a"] * 200, "predicted": True})
    assert replace(learnt, predictions=lopsided).survey_differs


@pytest.mark.parametrize("seed", range(4))
def test_the_papers_svm_never_ranks_its_own_training_homes_backwards(seed):
    values, truth = np.random.default_rng(seed).normal(size=(40, 30)), np.arange(40) % 2
    split = np.arange(30), np.arange(30, 40)
    probabilities = classifiers.tune("SVM", values, truth, [split], True, 0)[1](values[:30])
    assert metrics.roc_auc_score(truth[:30], probabilities[:, 1]) > 0.9
    assert (probabilities.argmax(axis=1) == truth[:30]).mean() > 0.5


def test_an_svm_ranks_new_homes_forwards_though_a_small_surveys_folds_mislead():
    def homes(number, heated):
        truth = (np.arange(number) < heated).astype(int)
        return rng.normal(size=(number, 12)) + np.outer(truth, np.arange(12) < 2), truth

    for seed in range(25):
        rng = np.random.default_rng(seed)
        survey, (values, truth) = homes(20, 7), homes(1000, 500)
        splits = [*StratifiedKFold(3, shuffle=True, random_state=0).split(*survey)]
        probabilities = classifiers.tune("SVM", *survey, splits, False, 0)[1](values)
        assert metrics.roc_auc_score(truth, probabilities[:, 1]) > 0.5


@pytest.mark.parametrize("number", [2, 3])
def test_a_classifier_that_is_always_sure_gets_the_share_that_it_has_right(number):
    truth = np.arange(600) % number
    named = np.where(np.arange(600) < 480, truth, (truth + 1) % number)
    sure = np.eye(number)
    assert calibrate(truth, sure[named], np.bincount(truth))(sure).diagonal() == pytest.approx(
        [0.8] * number, abs=0.01
    )


def test_a_small_survey_gives_no_certainty_however_often_it_is_tested():
    truth = np.arange(60) % 2
    calibrated = calibrate(truth, np.eye(2)[truth], np.array([10, 10]))
    assert calibrated(np.eye(2)).max() == pytest.approx(11 / 12, abs=1e-3)


def test_a_classifier_without_skill_gives_the_surveys_shares():
    truth = np.repeat([0, 1], [300, 100])
    calibrated = calibrate(truth, np.eye(2)[1 - truth], np.bincount(truth))
    assert calibrated(np.eye(2))[:, 0] == pytest.approx([0.75, 0.75], abs=0.01)


def test_a_limit_belongs_to_the_class_below_and_ties_leave_no_class_empty():
    named = survey_classes.binned(pd.Series([100, 101, None]), limits=[100])
    assert named.dropna().tolist() == ["up to 100", "over 100"]
    assert set(survey_classes.binned(pd.Series([1, 2, 3, 3, 3, 3, 3]), 2)) == {"up to 2", "over 2"}


def test_a_huge_survey_is_sampled_without_losing_a_small_class():
    kept, _ = survey_classes.learnable(pd.Series(["a"] * 49_990 + ["b"] * 10), 10, 0)
    assert kept.value_counts().to_dict() == {"a": 4999, "b": 10}
