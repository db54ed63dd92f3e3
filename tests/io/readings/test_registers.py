import numpy as np
import pandas as pd
import pytest

from geoload.core.errors import InputError
from geoload.io import inspect_readings, read_readings

KWH = np.random.default_rng(0).integers(1, 400, 200) / 1000


def register(start=123456.789, zone=None, first="2024-05-01"):
    times = pd.date_range(first, periods=len(KWH) + 1, freq="15min", tz=zone).tz_localize(None)
    return pd.DataFrame({"meter": "a", "time": times, "kWh": start + np.append(0, KWH.cumsum())})


def read(source, **options):
    readings = read_readings(source, cumulative=True, **options)
    return readings.to_frame()["a"].to_numpy() / 4, " ".join(readings.notes)


def test_totals_keep_their_precision_across_files_whatever_the_stamp_option():
    table = register()
    kwh, _ = read([table[90:][::-1], table[:90], table[50:60]], stamp="end")
    np.testing.assert_allclose(kwh, KWH, rtol=1e-5)


def test_the_repeated_autumn_hour_is_differenced_in_order():
    kwh, _ = read(register(zone="Europe/London", first="2024-10-26"), timezone="Europe/London")
    np.testing.assert_allclose(kwh, KWH, rtol=1e-5)


@pytest.mark.parametrize("shift", [-123456.789, -100_000, 5000])
def test_a_reset_or_swap_loses_one_step(shift):
    table = register()
    table.loc[100:, "kWh"] += shift
    kwh, notes = read(table)
    np.testing.assert_allclose(kwh, np.where(np.arange(200) == 99, np.nan, KWH), rtol=1e-5)
    assert "1 step blank" in notes


@pytest.mark.parametrize(("start", "wrong"), [(123456.789, 0), (1, 0), (1, 999999), (1, 40)])
@pytest.mark.parametrize("rows", [[20], [20, 21, 22], [20, 60]])
def test_a_glitch_makes_no_peak_and_keeps_the_energy(start, wrong, rows):
    table = register(start)
    table.loc[rows, "kWh"] = wrong
    kwh, notes = read(table)
    assert kwh.max() < 0.4
    assert kwh.sum() == pytest.approx(KWH.sum(), rel=1e-5)
    assert f"Left out {len(rows)} stamp" in notes


def test_a_short_gap_keeps_its_energy_and_a_long_one_is_reported():
    kwh, notes = read(register().drop([11, 12, 13, *range(101, 140)]))
    expected = KWH.copy()
    expected[10:14], expected[100:140] = KWH[10:14].mean(), np.nan
    np.testing.assert_allclose(kwh, expected, rtol=1e-5)
    assert "1 gap of over 3 h" in notes


def test_irregular_stamps_give_the_steady_load():
    minutes = np.random.default_rng(0).uniform(4, 25, 200).cumsum().round(1)
    times = pd.Timestamp("2024-05-01") + pd.to_timedelta(minutes, "min")
    table = pd.DataFrame({"time": times.round("s"), "kWh": 9000 + 2 * minutes / 60})
    np.testing.assert_allclose(read_readings(table, cumulative=True).to_frame(), 2, rtol=1e-4)


def test_tariff_registers_are_added_although_a_cell_is_blank():
    table = register().assign(night=5000 + 0.1 * np.arange(201), unused=np.nan)
    table.loc[50, "night"] = np.nan
    kwh, _ = read(table, unit="kWh", value_column=["kWh", "night", "unused"])
    np.testing.assert_allclose(kwh, KWH + 0.1, rtol=1e-5)


@pytest.mark.parametrize(
    ("table", "cumulative", "message"),
    [
        (register(), False, "Pass --cumulative"),
        (register().rename(columns={"kWh": "kW"}), True, "counts energy"),
        (register().rename(columns={"kWh": "value"}).assign(unit="W"), True, "counts energy"),
        (register()[1:].assign(kWh=KWH), True, "Drop --cumulative"),
        (register()[::24], True, "every 6 h"),
        (register()[:1], True, "two readings"),
        (register().assign(kWh=np.nan), True, "two readings"),
    ],
)
def test_what_is_no_register_is_refused(table, cumulative, message):
    with pytest.raises(InputError, match=message):
        inspect_readings(table, cumulative=cumulative)
