import re

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import minmax_scale

from geoload.core import progress
from geoload.core.readings import Readings
from geoload.io.results.glossary import explain
from geoload.jobs.households.paper_experiment import aggregated_week, minutes
from geoload.jobs.households.workflow import run_households
from geoload.report import Picture
from geoload.sample import sample_street


@pytest.fixture(scope="module")
def run():
    readings, _ = sample_street(weeks=1)
    survey = pd.DataFrame({"meter_id": readings.meter_ids, "feature": ["a"] * 20 + ["b"] * 20})
    said = []
    with pytest.MonkeyPatch.context() as patch, progress.listen(lambda *step: said.append(step)):
        patch.setattr("geoload.jobs.households.classifiers.PAPER_STARTS", 1)
        patch.setattr("geoload.jobs.households.classifiers.ITERATIONS", 10)
        patch.setattr("geoload.jobs.households.feature_selection.ROUNDS", 2)
        patch.setattr(progress, "LONG_MINUTES", 0)
        study = run_households(readings, survey, "feature", preset="paper", repeats=1, restarts=3)
    return study, study.contents(), said


def test_the_report_has_each_of_the_papers_results(run):
    _, contents, _ = run
    parts = [part for section in contents.sections for part in section.parts]
    captions = " ".join(part.caption for part in parts if isinstance(part, Picture))
    assert sorted(re.findall(r"(?:Figures?|and) (\d)\b", captions)) == list("123456")
    columns = [(name[:-4], column) for name, table in contents.files.items() for column in table]
    assert [column for column in columns if not explain(*column)] == []


def test_the_papers_recipe_tests_on_three_homes_in_ten(run):
    study, contents, _ = run
    assert study.targets["feature"].confusions["majority class"]["a"].sum() == 12
    assert study.targets["feature"].best["auc"] == 1
    assert study.predictions.empty
    scores = contents.files["split_scores.csv"].pivot_table("accuracy", "model", "part")
    right = scores[["training", "validation", "test"]] * [21, 7, 12]
    np.testing.assert_allclose(right, right.round())
    assert scores["test"].to_dict() == study.scores.set_index("model")["accuracy"][:9].to_dict()


def test_tables_2_and_a1_hold_the_scaled_features_and_the_best_of_each_cluster(run):
    study, contents, _ = run
    known = study.features.dropna(axis=1)
    known = known.loc[:, known.std() > 1e-9]
    table = contents.files["scaled_features.csv"]
    np.testing.assert_allclose(table[known.columns], minmax_scale(known), atol=1e-4)
    aucs = contents.files["feature_aucs.csv"]
    chosen = aucs[aucs["chosen"]]
    assert set(chosen["feature"]) == set(study.selected.query("features == 'grade'")["feature"])
    assert chosen.groupby("cluster")["auc"].max().equals(aucs.groupby("cluster")["auc"].max())


def test_a_long_run_says_so_first_and_names_each_search(run):
    labels = [label for label, _ in run[2]]
    notice = next(at for at, label in enumerate(labels) if isinstance(label, progress.Notice))
    assert notice < labels.index("Cleaning readings")
    assert len({share for label, share in run[2] if "test 1 of 1" in label}) >= 9
    assert minutes(537 * 7, [150], 3) < 10 < minutes(4182 * 75, [4182] * 8, 3)


def test_groups_of_homes_are_drawn_in_the_fullest_week():
    times = pd.date_range("2024-01-06", "2024-01-17", freq="30min")
    kw = pd.DataFrame(np.random.default_rng(0).random((len(times), 12)), times).add_prefix("h")
    week = aggregated_week(Readings.from_frame(kw), kw.columns)
    assert list(week) == [1, 10, 12]
    total = kw.loc["2024-01-08":"2024-01-14"].sum(axis=1).resample("h").sum()
    np.testing.assert_allclose(week[12], total / total.mean(), rtol=1e-5)
