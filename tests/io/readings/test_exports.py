"""Real exports give the energy of a direct sum, with only the options that they cannot supply."""

import re

import pandas as pd
import pytest

from geoload.io import inspect_readings


def london(path):
    return pd.to_numeric(pd.read_csv(path).drop_duplicates().iloc[:, 2], errors="coerce").sum(), 0


def ausgrid(path):
    mw = pd.read_csv(path).iloc[:, 4:].stack()
    return mw.clip(lower=0).sum() * 250, -mw.clip(upper=0).sum() * 250


def nem12(path):
    kwh = {}
    for cells in (line.split(",") for line in path.read_text().splitlines()):
        if cells[0] == "200":
            kind, size = cells[4][0], 1440 // int(cells[8])
        elif cells[0] == "300":
            kwh[kind] = kwh.get(kind, 0) + sum(map(float, cells[2 : 2 + size]))
    return kwh["E"], kwh.get("B", 0)


def green_button(path):
    wh = re.findall(r"(?s)<IntervalReading>.*?<value>(\d+)</value>", path.read_text())
    return sum(map(int, wh)) / 1000, 0


def fluvius(path):
    rows = pd.read_csv(path, sep=";", decimal=",")
    kwh = rows.groupby(rows["Register"].str.split().str[0])["Volume"].sum()
    return kwh["Afname"], kwh["Injectie"]


def dsmr(path):
    kwh = pd.read_csv(path, index_col=0).sum()
    return kwh.iloc[:2].sum(), kwh.iloc[2:4].sum()


def homewizard(path):
    totals = pd.read_csv(path, index_col=0)
    kwh = totals.iloc[-1] - totals.iloc[0]
    return kwh.iloc[:2].sum(), kwh.iloc[2:].sum()


EXPORTS = {
    "lcl_native.csv": (london, {}),
    "lcl_resaved_us_dates.csv": (london, {}),
    "ausgrid_substation_wide96.csv": (ausgrid, {}),
    "nem12_month_solar.csv": (nem12, {}),
    "nem12_mixed_intervals.csv": (nem12, {}),
    "greenbutton_hourly_9days.xml": (green_button, {}),
    "fluvius_15min.csv": (fluvius, {}),
    "dsmr_reader_hourly.csv": (dsmr, {"unit": "kWh"}),
    "cumulative_homewizard_15min.csv": (homewizard, {"cumulative": True}),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_a_real_export_gives_the_energy_of_a_direct_sum(real_data, name):
    path, (direct_sum, options) = real_data / "exports" / name, EXPORTS[name]
    found = inspect_readings(path, **options)
    assert (found.import_kwh, found.export_kwh) == pytest.approx(direct_sum(path), rel=1e-3)
