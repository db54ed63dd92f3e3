import geopandas as gpd
import numpy as np
import openpyxl
import pandas as pd
import pytest

import geoload as gl
from geoload.io.results import workbook
from tests.builders import town

FORMULAS = ["=SUM(A1)", "{=A1}", "+1", "mailto:someone", "007", "1e5"]


@pytest.fixture(scope="module")
def study():
    table, meters, river = town(days=8)
    return gl.run(table, meters, river, k=2, method="euclidean", model="last-week", test_weeks=0)


@pytest.fixture(autouse=True)
def _without_pictures(monkeypatch):
    monkeypatch.setattr("geoload.report.page.Picture.data_url", lambda _: "")


def test_a_workbook_has_the_folders_tables_with_units_and_every_column_explained(
    study, tmp_path, monkeypatch
):
    monkeypatch.setattr(workbook, "SHEET_ROWS", 80 * 168 - 1)
    findings = study.save(tmp_path / "out", format="xlsx")
    sheets = pd.read_excel(tmp_path / "out/tables.xlsx", None, dtype=object, engine="openpyxl")
    saved = gl.open_result(tmp_path / "out")
    assert set(sheets) >= {"zones", "meters", *saved.tables} - {"forecast"}
    assert list(sheets["zones"]["peak_kw (kW)"]) == pytest.approx(saved.layer("zones")["peak_kw"])
    assert list(sheets["meters"]["meter_id"]) == [f"{n:03}" for n in range(80)]
    assert sheets["area_forecast"]["timestamp"][19] == pd.Timestamp("2024-01-09 19:00")

    told, explained = sheets.pop("Findings").iloc[:, 0], sheets.pop("Columns")
    every = [(name, column) for name, sheet in sheets.items() for column in sheet]
    assert list(zip(explained["Sheet"], explained["Column"], strict=True)) == every
    assert workbook.USERS_OWN.meaning not in set(explained["Meaning"])

    assert "forecast" not in sheets
    (too_long,) = (one for one in findings + saved.summary["more_findings"] if "sheet" in one.code)
    assert too_long.data == {"files": ["forecast.parquet"]}
    assert too_long in set(told)
    assert len(saved.forecast.meters) == 80 * 168


def test_csv_has_the_zones_and_each_meters_zone_and_later_jobs_still_read_the_folder(
    study, tmp_path
):
    study.save(tmp_path / "out", format="csv")
    meters = pd.read_csv(tmp_path / "out/meters.csv", dtype={"meter_id": "str"})
    layer = gpd.read_file(tmp_path / "out/zones.gpkg", layer="meters")
    assert (
        meters[["meter_id", "zone"]].values.tolist() == layer[["meter_id", "zone"]].values.tolist()
    )
    assert list(pd.read_csv(tmp_path / "out/zones.csv")["meters"]) == [20] * 4
    assert len(pd.read_csv(tmp_path / "out/forecast.csv")) == 80 * 168
    assert len(gl.run_publish(gl.open_result(tmp_path / "out")).zones) == 4


def test_a_workbook_keeps_text_as_text_and_times_on_their_wall_clock(tmp_path):
    table = pd.DataFrame(
        {
            "=A1": FORMULAS,
            "kw": [1.5, np.nan, np.inf, -2, 0, 1],
            "zone": pd.array([1, None, 2, 3, 4, 5], "Int64"),
            "timestamp": pd.date_range("2024-07-01 18:00", periods=6, tz="Australia/Sydney"),
        }
    )
    for name in ("one.xlsx", "two.xlsx"):
        workbook.write_workbook({"forecast": table}, "=A1", ["=A1"], tmp_path / name)
    assert (tmp_path / "one.xlsx").read_bytes() == (tmp_path / "two.xlsx").read_bytes()
    book = openpyxl.load_workbook(tmp_path / "one.xlsx")
    cells = [cell for sheet in book for row in sheet for cell in row]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)
    text, kw, zone, time = zip(*book["forecast"].values, strict=True)
    assert text == ("=A1", *FORMULAS)
    assert kw == ("kw (kW)", 1.5, None, None, -2, 0, 1)
    assert (zone[1:3], time[1]) == ((1, None), pd.Timestamp("2024-07-01 18:00"))
