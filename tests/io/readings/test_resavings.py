"""Each table, saved in the ordinary ways, gives the numbers that were written."""

import gzip
import tracemalloc
import zipfile

import numpy as np
import pandas as pd
import pytest

from geoload.io.formats.map_layers import read_meters
from geoload.io.formats.survey_tables import read_labels
from geoload.io.readings.reader import read_readings
from geoload.io.readings.weather import read_weather
from geoload.jobs.bills.bill_tables import read_bills

IDS = ["007", "0123", "123456789012345678"]
HOURS = pd.date_range("2024-05-12", periods=48, freq="h")
MONTHS = pd.date_range("2023-01-01", periods=3, freq="MS")
VALUES = np.random.default_rng(0).uniform(1, 1900, 48).round(2)
NINE = VALUES[:9].reshape(3, 3)
LON = [8.541, 8.5423, 8.55]

# Each has a table, a reader, and the numbers that it must return.
TABLES = {
    "readings": (
        {"meter_id": "007", "timestamp": HOURS, "kW": VALUES},
        lambda path: read_readings(path).to_frame().loc[HOURS],
        {"007": VALUES},
    ),
    "meters": (
        {"meter_id": IDS, "lon": LON, "lat": 47.37},
        lambda path: read_meters(path).get_coordinates().T,
        {meter: [x, 47.37] for meter, x in zip(IDS, LON, strict=True)},
    ),
    "labels": (
        {"meter_id": IDS, "fuel": "gas", "area": VALUES[:3]},
        lambda path: read_labels(path, ["area"], numeric=True).numbers.T,
        dict(zip(IDS, VALUES[:3, None], strict=True)),
    ),
    "weather": (
        {"timestamp": HOURS, "sun": VALUES},
        lambda path: read_weather(path, HOURS).hourly.loc[HOURS].rename(columns=str.lower),
        {"sun": VALUES},
    ),
    "bills": (
        {"meter_id": np.repeat(IDS, 3), "month": np.tile(MONTHS, 3), "kWh": NINE.ravel()},
        lambda path: read_bills(path).kwh[["2023-01", "2023-02", "2023-03"]].T,
        dict(zip(IDS, NINE, strict=True)),
    ),
    "bills by month": (
        {"meter_id": IDS, **dict(zip(MONTHS.strftime("%Y-%m"), NINE.T, strict=True))},
        lambda path: read_bills(path, unit="kWh").kwh.T,
        dict(zip(IDS, NINE, strict=True)),
    ),
}


def spelt(table, kind, spell):
    return table.assign(**{name: table[name].map(spell) for name in table.select_dtypes(kind)})


def continental(table):
    table = spelt(table, "float", lambda x: f"{x:,}".translate(str.maketrans(",.", ".,")))
    return "\ufeff" + table.to_csv(index=False, sep=";", date_format="%d.%m.%Y %H:%M")


def as_a_report(table):
    totals = table.select_dtypes("float").sum().to_frame().T.assign(**{table.columns[0]: "Total"})
    table = pd.concat([spelt(table, "float", "{:,}".format), totals]).rename(columns=str.upper)
    return "Export\r\n\r\n" + table.to_csv(index=False, lineterminator="\r\n\r\n")


def from_a_spreadsheet(table):
    table = spelt(table, "str", '="{}"'.format)
    days = spelt(table, "datetime", lambda t: round(t.to_julian_date() - 2415018.5, 5))
    return days.to_csv(index=False, float_format="%.10g", lineterminator=",\n")


def padded(table):
    return table.to_csv(index=False, sep="\t", date_format="%d%b%y %I:%M %p").replace("\t", " \t ")


def check(name, path):
    _, read, wanted = TABLES[name]
    found = read(path)
    assert sorted(found) == sorted(wanted)
    np.testing.assert_allclose(found[list(wanted)], pd.DataFrame(wanted), rtol=1e-6)


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("save", [continental, as_a_report, from_a_spreadsheet, padded])
def test_a_resaved_table_gives_the_same_numbers(tmp_path, name, save):
    (tmp_path / "t.csv").write_bytes(save(pd.DataFrame(TABLES[name][0])).encode())
    check(name, tmp_path / "t.csv")


@pytest.mark.parametrize("name", TABLES)
def test_workbooks_and_packed_files_give_the_same_numbers(tmp_path, name):
    table = pd.DataFrame(TABLES[name][0])
    table.to_excel(tmp_path / "t.xlsx", index=False, startrow=2)
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(continental(table).encode()))
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("export/t.csv", continental(table))
    for path in tmp_path.iterdir():
        check(name, path)


def measured(read, table):
    tracemalloc.start()
    try:
        return read(table), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", ["readings", "weather", "bills"])
@pytest.mark.parametrize("year", [1900, 2999])
def test_one_far_stamp_allocates_no_centuries(name, year):
    table = pd.DataFrame(TABLES[name][0])
    stray = spelt(table.head(1), "datetime", lambda t: t.replace(year=year))
    clean, usual_bytes = measured(TABLES[name][1], table)
    found, peak_bytes = measured(TABLES[name][1], pd.concat([table, stray]))
    pd.testing.assert_frame_equal(found, clean)
    assert peak_bytes < usual_bytes + 3e6  # A single array of the hours since 1900 takes more.
