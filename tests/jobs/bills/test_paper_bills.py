import re
import statistics

import numpy as np
import pandas as pd
import pytest
from scipy.stats import friedmanchisquare
from sklearn.metrics import silhouette_score

from geoload.io.results.glossary import explain
from geoload.jobs.bills.workflow import run_bills
from geoload.report import Picture
from geoload.sample.monthly_bills import sample_bills

BILLS = sample_bills(60).set_index("meter_id").drop(columns="planted")


@pytest.fixture(scope="module")
def study():
    return run_bills(BILLS, preset="paper")


@pytest.fixture(scope="module")
def contents(study):
    return study.contents()


def test_the_report_has_each_of_the_papers_results(contents):
    parts = [part for section in contents.sections for part in section.parts]
    captions = " ".join(part.caption for part in parts if isinstance(part, Picture))
    figures = re.findall(r"(?:Figures?|and) (\d+)\b", captions)
    assert sorted(map(int, figures)) == list(range(1, 24))
    texts = " ".join(part for part in parts if isinstance(part, str))
    assert re.findall(r"Table (\d)\.", texts) == list("123456")
    tables = {name[:-4]: table for name, table in contents.files.items() if name.endswith(".csv")}
    assert [(n, c) for n, table in tables.items() for c in table if not explain(n, c)] == []


def test_tables_1_and_2_show_the_planted_faults(contents):
    assert contents.files["minimum_bills.csv"]["Dec"].tolist() == [30, 100]
    twins = contents.files["duplicates.csv"]
    assert twins["meter_id"].tolist() == list(BILLS.index[2:4])
    assert twins["duplicate_of"].fillna("").tolist() == ["", BILLS.index[2]]
    np.testing.assert_allclose(twins.iloc[:, 2:], BILLS.iloc[2:4])


def test_table_3_agrees_with_sums_by_hand(study, contents):
    rows = [row.dropna().tolist() for _, row in BILLS.loc[study.classes.index].iterrows()]
    means = [(sum(row) + (12 - len(row)) * statistics.median(row)) / 12 for row in rows]
    gappy = [mean for mean, row in zip(means, rows, strict=True) if len(row) < 12]
    table = contents.files["imputation_statistics.csv"].set_index(["method", "subset"])
    for subset, own in {"all": means, "with gaps": gappy}.items():
        mean, spread = statistics.mean(own), statistics.stdev(own)
        quartiles = statistics.quantiles(own, method="inclusive")
        expected = [len(own), mean, spread, spread / mean, min(own), *quartiles, max(own)]
        assert table.loc["median", subset].tolist() == pytest.approx(expected)
    for subset in study.experiment.mean_bills.values():
        p = friedmanchisquare(*subset.to_numpy().T).pvalue
        assert study.analysis.imputations.friedman_p == pytest.approx(p)


def test_the_figures_show_the_clusterings_that_were_scored(study):
    analysis, experiment = study.analysis, study.experiment
    for k, cut in experiment.cuts.items():
        for method, labels in cut.labels.items():
            width = silhouette_score(analysis.components.scores, labels)
            assert analysis.clusters.sweep.loc[k, method] == pytest.approx(width)
    _, last = experiment.maps.values()
    np.testing.assert_array_equal(last.u_matrix, analysis.clusters.u_matrix)
    classes = last.cells.assign(label=analysis.clusters.labels["som"]).groupby(["row", "column"])
    assert classes["label"].nunique().max() == 1


@pytest.mark.filterwarnings("ignore:Number of distinct clusters")
def test_what_the_bills_cannot_give_is_said():
    kwh = pd.DataFrame({"Jan": [90, 300, 700] * 7, "Feb": [80, 350, 600] * 7})
    contents = run_bills(kwh.assign(meter_id=range(21)), unit="kWh", preset="paper").contents()
    texts = " ".join(p for one in contents.sections for p in one.parts if isinstance(p, str))
    for lack in ("Table 1 is empty", "Table 2 is empty", "Figures 2 and 3 are not", "4 classes"):
        assert lack in texts
