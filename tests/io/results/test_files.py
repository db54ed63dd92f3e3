import pandas as pd

from geoload.io.results.files import write_file


def test_a_spreadsheet_runs_no_id_as_a_formula(tmp_path):
    ids = ["=SUM(A1)", "@cmd", "+x", " =1", "-12", "007", "a=b", None]
    write_file(pd.DataFrame({"meter_id": ids, "kw": -1.5}), tmp_path / "table.csv")
    written = pd.read_csv(tmp_path / "table.csv", dtype="str", keep_default_na=False)
    assert list(written["meter_id"]) == [
        "'=SUM(A1)",
        "'@cmd",
        "'+x",
        "' =1",
        "-12",
        "007",
        "a=b",
        "",
    ]
    assert set(written["kw"]) == {"-1.5"}
