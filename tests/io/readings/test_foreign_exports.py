"""Synthetic exports in the manner of several countries, each with the same known day."""

import numpy as np
import pandas as pd
import pytest

from geoload.core.errors import InputError
from geoload.io import read_readings

HOURS = pd.date_range("2024-05-20", periods=24, freq="h")
KW = np.arange(24) * 7 % 11 + 1


def written(folder, header, row, order=1):
    rows = [
        row.format(t=t, end=t + HOURS.freq, hour=t.hour + 1, n=kw, more=kw + 2)
        for t, kw in zip(HOURS, KW, strict=True)
    ]
    path = folder / "home.csv"
    path.write_text("\n".join([header, *rows[::order]]), encoding="utf-8")
    return path


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Fecha;Hora;Consumo_kWh", "{t:%Y/%m/%d};{hour:02}:00;{n}"),
        (
            "Data;kWh;Rodzaj",
            "{t:%Y-%m-%d} {hour}:00;{more};pobór\n{t:%Y-%m-%d} {hour}:00;2;oddanie",
        ),
        ("Data;Ora fine;Prelievo (kWh)", "{end:%d/%m/%Y;%H:%M};{n}"),
        ("Målepunkt id;Til dato;Mængde;Måleenhed", "571000000000000001;{end};{n};KWH"),
        ("Zeit;1-1:1.29.0 kWh;1-1:2.29.0 kWh", "{t};{more};2"),
        ("Datum;Förbrukning (kWh);Produktion (kWh)", "{t};{more};2"),
        ("Read Value,Read Type,End Time", "{more},Import (kW),{end}\n2,Export (kW),{end}"),
        (
            "PRM;Date de debut;Date de fin;Etape;Unite\n1;20/05/2024;21/05/2024;Brut;W\n"
            "Horodate;Valeur",
            "{t};{n}000",
        ),
    ],
)
def test_each_hour_gets_its_load(tmp_path, header, row, order):
    kw = read_readings(written(tmp_path, header, row, order)).to_frame()
    assert list(kw.index) == list(HOURS)
    np.testing.assert_allclose(kw, KW[:, None], rtol=1e-6)


@pytest.mark.parametrize(
    ("header", "row", "options", "message"),
    [
        ("time,実績(万kW)", "{t},{n}", {"unit": "kW"}, "unit that geoload does not read"),
        ("time,value,contract", "{t},{n},5 kW", {}, "has no unit"),
        ("from,read at,kWh", "2024-05-20,{t},{n}", {}, "--time-column"),
    ],
)
def test_a_doubtful_export_is_refused_with_its_cause(tmp_path, header, row, options, message):
    with pytest.raises(InputError, match=message):
        read_readings(written(tmp_path, header, row), **options)
