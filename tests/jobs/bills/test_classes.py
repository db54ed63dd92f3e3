import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

from benchmarks.measure import DATA
from geoload import open_result
from geoload.core.errors import InputError
from geoload.jobs.bills.bill_tables import read_bills
from geoload.jobs.bills.boosting import class_scores, overall_scores
from geoload.jobs.bills.imputation import impute
from geoload.jobs.bills.screening import screen
from geoload.jobs.bills.workflow import run_bills
from geoload.sample.monthly_bills import sample_bills

MONTHS = [f"2013-{month:02}" for month in range(1, 13)]


def reasons(screened):
    return screened.excluded.set_index("meter_id")["reason"].to_dict()


def test_tables_1_and_2_of_the_paper():
    first = [342, 362, 329, 322, 276, 298, 272, 0, 0, 0, 0, 0]
    second = [214, 226, 244, 286, 249, 225, 234, 205, 243, 238, 218, 285]
    rows = {"27": [100] * 12, "52": [30] * 12, "57": first, "58": first}
    rows |= {"328": second, "329": second, "scaled": [2 * kwh for kwh in second]}
    rows |= {"empty": [np.nan] * 12, "credit": [-5, *second[1:]], "typo": [1e6, *second[1:]]}
    rows["Total"] = [5 * kwh for kwh in second]
    screened = screen(pd.DataFrame(rows, MONTHS).T)
    assert list(screened.kwh.index) == ["57", "328", "scaled"]
    assert '"57"' in reasons(screened)["58"]
    assert "negative" in reasons(screened)["credit"]


@pytest.mark.parametrize(
    ("counts", "precision", "recall", "weighted", "risks"),
    [
        ([[63, 4, 0], [3, 29, 0], [0, 2, 11]], [0.95, 0.83, 1], [0.94, 0.91, 0.85], 0.92, (4, 5)),
        ([[55, 0, 0], [5, 38, 0], [0, 5, 9]], [0.92, 0.88, 1], [1, 0.88, 0.64], 0.91, (0, 10)),
        (
            [[65, 2, 0], [3, 24, 1], [1, 3, 13]],
            [0.94, 0.83, 0.93],
            [0.97, 0.86, 0.76],
            0.91,
            (3, 7),
        ),
    ],
)
def test_table_6_gives_tables_5_and_4(counts, precision, recall, weighted, risks):
    true, predicted = np.divmod(np.repeat(np.arange(9), np.ravel(counts)), 3)
    by_class, overall = class_scores(true, predicted, range(3)), overall_scores(true, predicted)
    assert by_class["precision"].round(2).tolist() == precision
    assert by_class["recall"].round(2).tolist() == recall
    assert round(overall["precision"], 2) == round(overall["recall"], 2) == weighted
    assert (overall["too_high"], overall["too_low"]) == risks


@pytest.mark.parametrize("day", ["MS", "ME"])
@pytest.mark.parametrize(
    "spelling", ["%Y-%m", "%b %Y", "%B %Y", "%b-%y", "%m/%Y", "%Y%m", "%Y-%m-%d", "%d/%m/%Y"]
)
def test_months_in_headers_and_in_cells(spelling, day, tmp_path):
    months = pd.date_range("2013-01-01", periods=3, freq=day).strftime(spelling)
    wide = pd.DataFrame([[210, 190, 170]], pd.Index(["007"], name="customer"), months)
    long = wide.reset_index().melt("customer", var_name="period", value_name="usage")
    for table in (wide.reset_index(), long):
        table.to_csv(tmp_path / "bills.csv", index=False)
        found = read_bills(tmp_path / "bills.csv", unit="kWh").kwh
        assert found.loc["007"].to_dict() == {"2013-01": 210, "2013-02": 190, "2013-03": 170}
        with pytest.raises(InputError, match="--unit"):
            read_bills(tmp_path / "bills.csv")


@pytest.mark.parametrize(("step", "each"), [("D", 24.0), ("30min", 0.5)])
def test_a_partly_read_month_is_no_low_bill(step, each):
    times = pd.date_range("2013-01-02", "2013-03-10", freq=step)
    found = read_bills(pd.DataFrame({"meter": "a", "time": times, "kWh": each})).kwh.loc["a"]
    np.testing.assert_allclose(found, [31 * 24, 28 * 24, np.nan])


def test_planted_faults_among_london_homes():
    if not (path := DATA / "london-homes" / "daily.parquet").exists():
        pytest.skip("needs the London homes")
    kwh = read_bills(path, unit="kWh").kwh
    home = kwh.count(axis=1).idxmax()
    kwh.loc["minimum"], kwh.loc["twin"], kwh.loc["scaled"] = 30, kwh.loc[home], 2 * kwh.loc[home]
    screened = screen(kwh)
    assert {"minimum", "twin"} <= reasons(screened).keys()
    assert {home, "scaled"} <= set(screened.kwh.index)
    assert len(screened.kwh) > 950


def test_planted_classes_become_zones_and_a_saved_classifier(tmp_path):
    bills = sample_bills(200).sort_values("planted")
    places = gpd.points_from_xy(np.arange(200) // 10 * 30 + 5e5, np.arange(200) % 10 * 30 + 2e5)
    meters = gpd.GeoDataFrame(bills[["meter_id"]], geometry=places, crs=27700)
    study = run_bills(bills, meters=meters)
    study.save(tmp_path / "out")
    planted = bills.set_index("meter_id")["planted"][study.classes.index]
    assert study.analysis.clusters.labels.eq(planted, axis=0).mean().min() > 0.9
    assert json.loads((tmp_path / "out/summary.json").read_text())["k"] == 3
    assert set(gpd.read_file(tmp_path / "out/zones.gpkg", layer="zones")["type"]) == {1, 2, 3}
    errors = study.analysis.imputations.table["mae_kwh"]
    assert errors.idxmin() == "mice"
    new = sample_bills(100, seed=1).drop(columns="2024-01 (kWh)")
    later = run_bills(new, classifier=tmp_path / "out/classifier.npz")
    for result in (study, open_result(tmp_path / "out")):
        assert run_bills(new, classifier=result).classes.equals(later.classes)
    later.save(tmp_path / "later")
    assert (later.classes == new.set_index("meter_id")["planted"][later.classes.index]).mean() > 0.9


def test_an_empty_month_is_left_out_and_a_class_of_one_is_kept():
    bills = sample_bills(30).assign(**{"2024-06 (kWh)": np.nan})
    bills.iloc[9, 1:13] *= 15
    study = run_bills(bills, k=2)
    assert "Jun" not in study.analysis.kwh
    assert study.classes[study.classes == 2].index.tolist() == ["synthetic-000009"]


@pytest.mark.parametrize(
    ("bills", "message"),
    [
        (sample_bills(10), "20 or more"),
        (sample_bills(30).set_index("meter_id").iloc[:, :12].cumsum(axis=1), "register"),
        (sample_bills(30).assign(**{f"2024-{m:02} (kWh)": 55 for m in range(1, 13)}), "differ"),
        (sample_bills(30).assign(**{f"2024-{m:02} (kWh)": 0 for m in range(1, 13)}), "no bill"),
    ],
)
def test_bills_without_classes_are_refused(bills, message):
    with pytest.raises(InputError, match=message):
        run_bills(bills)


def test_french_short_months_are_all_read():
    months = ["janv. 2013", "févr. 2013", "mars 2013", "avr. 2013", "juil. 2013"]
    table = pd.DataFrame([["a", 5, 4, 3, 2, 1]], columns=["customer", *months])
    found = read_bills(table, unit="kWh").kwh.loc["a"].to_dict()
    assert found == {"2013-01": 5, "2013-02": 4, "2013-03": 3, "2013-04": 2, "2013-07": 1}


def test_an_empty_month_and_conflicting_rows_are_named_for_what_they_are():
    rows = [["a", *[200] * 12], ["twice", *[150] * 12], ["twice", *[90] * 12]]
    table = pd.DataFrame(rows, columns=["customer", *MONTHS]).assign(**{"2013-06": np.nan})
    screened = screen(read_bills(table, unit="kWh").kwh)
    assert screened.notes == ("Found no bills for Jun. The classes rest on other months.",)
    assert "in conflict" in reasons(screened)["twice"]


def test_an_excluded_customer_gets_a_reason_and_no_class():
    table = pd.DataFrame(np.random.default_rng(0).uniform(150, 900, (40, 12)), columns=MONTHS)
    study = run_bills(table.assign(meter_id=range(40)), unit="kWh", k=2, exclude="7")
    assert reasons(study.screened) == {"7": "left out with --exclude"}
    assert len(study.classes) == 39


def test_a_result_serves_as_the_classifier_of_new_customers():
    first = run_bills(sample_bills(60), k=3, imputation="mean", minimum_bills=[30, 100])
    new = sample_bills(30, seed=1).set_index("meter_id")
    study = run_bills(new, classifier=first)
    assert study.classes.eq(new["planted"].loc[study.classes.index]).mean() > 0.85
    assert [finding.code for finding in study.contents().findings] == ["bill_classes"]


@pytest.mark.parametrize("seed", range(4))
def test_two_shops_do_not_spoil_the_filling_of_a_few_homes_gaps(seed):
    kwh, rng = sample_bills(50).filter(like="kWh").iloc[5:], np.random.default_rng(seed)
    kwh.iloc[:2] *= 100 * rng.lognormal(0, 0.3, (2, 12))
    ratios = (impute(kwh.mask(rng.random(kwh.shape) < 0.25)) / kwh).iloc[2:].stack().dropna()
    assert ratios.between(0.5, 2).all()
