import json

import pandas as pd
import pytest

from geoload.core.errors import InputError
from geoload.io import read_readings
from geoload.io.formats.survey_tables import read_labels
from geoload.jobs.households.workflow import run_households
from geoload.sample.survey import sample_survey


@pytest.fixture(scope="module")
def survey():
    readings, labels = sample_survey()
    return readings[readings["timestamp"] < "2024-01-15"], labels


@pytest.fixture(scope="module")
def saved(survey, tmp_path_factory):
    """Hourly readings, a dead meter, a class of two, an unknown meter and 30 hidden answers."""
    readings, labels = survey
    readings = readings[readings["timestamp"].dt.minute == 0]
    readings = readings.assign(kW=readings["kW"].mask(readings["meter_id"] == "H119", 0))
    kwh = readings.groupby("meter_id")["kW"].sum()
    given = labels.head(60).assign(kwh=lambda table: table["meter_id"].map(kwh))
    given.loc[[0, 1], "heating"] = "wood"
    given.loc[60, ["meter_id", "heating"]] = ["stranger", "other"]
    out = tmp_path_factory.mktemp("households") / "out"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("geoload.jobs.households.feature_selection.ROUNDS", 4)
        study = run_households(readings, given, ["heating", "kwh"], bins=3, repeats=1, restarts=5)
    study.save(out)
    return out


def test_hidden_answers_are_predicted(saved, survey):
    predictions = pd.read_csv(saved / "predictions.csv").query("target == 'heating'")
    assert predictions["meter_id"].tolist() == [f"H{n:03}" for n in range(60, 119)]
    checked = predictions.merge(survey[1])
    assert (checked["predicted"] == checked["heating"]).mean() >= 0.9
    sums = pd.read_csv(saved / "probabilities.csv").groupby(["target", "meter_id"])["probability"]
    assert sums.sum().to_numpy() == pytest.approx(1)


def test_nine_pairings_stand_beside_the_majority_class(saved):
    scores = pd.read_csv(saved / "scores.csv").set_index(["target", "model"]).loc["kwh"]
    assert len(scores) == 10
    assert scores.loc["majority class", ["auc", "accuracy"]].tolist() == pytest.approx([0.5, 1 / 3])
    assert scores["auc"].iloc[0] > 0.85
    summary = json.loads((saved / "summary.json").read_text())
    assert list(summary["targets"]["kwh"]["classes"].values()) == [20, 20, 20]
    assert "slightly flattering" in (saved / "report.html").read_text(encoding="utf-8")


def test_every_meter_set_aside_has_its_reason(saved):
    rare = 'heating "wood" has 2 homes, and a class needs 10'
    assert pd.read_csv(saved / "excluded.csv", index_col=0)["reason"].to_dict() == {
        "stranger": "in the labels, but not in the readings",
        "H119": "reads zero throughout",
        "H000": rare,
        "H001": rare,
    }
    assert pd.read_csv(saved / "features.csv").shape == (119, 2 + 91)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"heating": "gas"}, {}, r'two classes of 10 homes or more.*"gas" \(90\)'),
        ({"heating": ["oil"] * 2 + ["gas"] * 88}, {}, r'"oil" \(2\)'),
        ({"heating": None}, {}, "no answer"),
        ({"heating": range(90)}, {}, "90 different answers.*--bins"),
        ({"meter_id": range(90)}, {}, "None of the 90 meter ids"),
        ({}, {"bins": 3}, "No target holds numbers"),
        ({}, {"bin_limits": "low high"}, "--bin-limits"),
    ],
)
def test_a_survey_that_cannot_be_learnt_is_refused(survey, change, options, message):
    with pytest.raises(InputError, match=message):
        run_households(survey[0], survey[1].assign(**change), "heating", **options)


def test_readings_without_a_complete_week_are_refused(survey):
    short = read_readings(survey[0].query("timestamp < '2024-01-12'"))
    with pytest.raises(InputError, match="complete week"):
        run_households(short, survey[1], "heating")


def test_a_withheld_answer_is_no_class():
    answers = ["gas", "Don't know", "do not know", "Prefer not to say", "none", None]
    labels = read_labels(pd.DataFrame({"id": list("abcdef"), "fuel": answers}), ["fuel"])
    assert labels.text["fuel"].dropna().to_dict() == {"a": "gas", "e": "none"}
