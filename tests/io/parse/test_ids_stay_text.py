import csv
import sqlite3
from contextlib import closing

import geopandas as gpd

import geoload as gl
from geoload.sample.monthly_bills import sample_bills
from tests.builders import town

AWKWARD = ["=1+1", "<script>alert(1)</script>", "a'b\"c", "@x'); DROP TABLE curves;--"]
IN_CSV = {"'=1+1", AWKWARD[1], AWKWARD[2], "'" + AWKWARD[3]}


def cells_by_file(folder):
    """Check that nothing in a result would run, and return the cells of its CSV files."""
    found = {}
    for path in folder.glob("*.csv"):
        with path.open(encoding="utf-8", newline="") as file:
            found[path.name] = {cell for row in csv.reader(file) for cell in row}
        assert not [cell for cell in found[path.name] if cell.startswith(("=", "@"))], path.name
    assert "<script>alert" not in (folder / "report.html").read_text(encoding="utf-8")
    return found


def test_ids_stay_text_in_zones_and_forecasts(tmp_path):
    table, meters, river = town(days=14)
    new = dict(zip(["001", "002", "003", "004"], AWKWARD, strict=True))
    # These have readings but no place, so that the lists of excluded meters name them.
    new |= {f"01{at}": name + "!" for at, name in enumerate(AWKWARD)}
    meters = meters[~meters["meter_id"].isin([*new][4:])].replace({"meter_id": new})
    gl.run(table.replace({"meter_id": new}), meters, [river], k=2, model="last-week").save(tmp_path)
    assert {name + "!" for name in IN_CSV} <= cells_by_file(tmp_path)["excluded.csv"]
    assert set(AWKWARD) <= set(gpd.read_file(tmp_path / "zones.gpkg", layer="meters")["meter_id"])
    with closing(sqlite3.connect(tmp_path / "curves.sqlite")) as database:
        assert set(AWKWARD) <= {key for (key,) in database.execute("SELECT key FROM curves")}


def test_ids_stay_text_in_bill_classes(tmp_path):
    bills = sample_bills(60)
    bills.loc[:3, "meter_id"] = AWKWARD
    gl.run_bills(bills, k=2).save(tmp_path)
    assert set.union(*cells_by_file(tmp_path).values()) >= IN_CSV
