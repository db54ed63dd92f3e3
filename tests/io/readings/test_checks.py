"""What the data itself shows, in any language."""

import numpy as np
import pandas as pd
import pytest

from geoload import InputError, inspect_readings, read_readings

HOURS = pd.date_range("2024-05-06", periods=72, freq="h")
QUARTERS = pd.date_range("2024-05-06", periods=288, freq="15min")
KWH = 0.2 + np.arange(72) % 24 / 10


def kw_of(table, **options):
    return read_readings(table, **options).to_frame()


@pytest.mark.parametrize("padding", [np.nan, 0])
@pytest.mark.parametrize(("quarter", "stamp"), [(0, "start"), (3, "start"), (0, "end"), (3, "end")])
def test_hourly_energy_in_quarter_hour_rows_keeps_its_power_and_its_hour(padding, quarter, stamp):
    kwh = np.full(288, padding, float)
    kwh[quarter::4] = KWH
    times = QUARTERS + pd.Timedelta(minutes=15 * (stamp == "end"))
    kw = kw_of(pd.DataFrame({"time": times, "kWh": kwh}), stamp=stamp)["meter"]
    assert kw.index.equals(HOURS)
    np.testing.assert_allclose(kw, KWH, rtol=1e-6)


def test_a_meter_that_turns_from_hours_to_quarters_is_right_in_both_beside_one_that_never_did():
    fine = KWH.repeat(4) / 4
    upgraded = np.where(np.arange(288) < 144, np.where(np.arange(288) % 4, np.nan, 4 * fine), fine)
    kw = kw_of(pd.DataFrame({"time": QUARTERS, "m1": upgraded, "m2": fine}), unit="kWh")
    np.testing.assert_allclose(kw, np.tile(KWH.repeat(4), (2, 1)).T, rtol=1e-6)


def test_a_days_energy_in_hourly_rows_is_not_an_hours():
    times = pd.date_range("2024-05-01", periods=30 * 24, freq="h")
    with pytest.raises(InputError, match="every 24 h"):
        read_readings(pd.DataFrame({"time": times, "kWh": np.where(times.hour, np.nan, 9.5)}))


def test_scattered_blanks_and_zeros_change_no_step():
    kwh = np.random.default_rng(0).choice([np.nan, 0, 0.25], 288)
    np.testing.assert_array_equal(
        kw_of(pd.DataFrame({"t": QUARTERS, "kWh": kwh}))["meter"], 4 * kwh
    )


@pytest.mark.parametrize("newest_first", [False, True])
def test_whole_days_from_a_quarter_past_to_midnight_are_stamped_at_the_end(newest_first):
    table = pd.DataFrame({"time": QUARTERS + pd.Timedelta(minutes=15), "kW": KWH.repeat(4)})
    table = table[:: -1 if newest_first else 1]
    assert kw_of(table).index.equals(QUARTERS)
    assert inspect_readings(table).files[0].stamp == "end"
    assert kw_of(table, stamp="start").index[0] == QUARTERS[1]


def test_whole_days_from_one_oclock_to_midnight_get_a_question():
    table = pd.DataFrame({"time": HOURS + pd.Timedelta(hours=1), "kWh": KWH})
    with pytest.raises(InputError, match=r"--stamp end.*--stamp start"):
        read_readings(table)
    assert kw_of(table, stamp="end").index.equals(HOURS)


@pytest.mark.parametrize(("milliseconds", "days"), [(40, 3), (-7, 3), (40, 100), (300, 5)])
@pytest.mark.parametrize("rounded", [False, True])
def test_a_drifting_clock_keeps_its_step(milliseconds, days, rounded):
    steps = np.arange(96 * days)
    times = HOURS[0] + pd.to_timedelta(steps * (900_000 + milliseconds), unit="ms")
    table = pd.DataFrame({"time": times.round("s") if rounded else times, "kWh": steps % 9 / 8})
    readings = read_readings(table)
    assert (readings.step, readings.times[0]) == (pd.Timedelta(minutes=15), HOURS[0])
    np.testing.assert_array_equal(readings.to_frame()["meter"], steps % 9 / 2)


def test_an_account_number_is_no_meter_but_an_empty_home_and_a_stuck_meter_are():
    homes = {"M1": np.arange(72) % 24 * 10 + 5, "M2": 0, "M5": 7, "M4": np.arange(72) % 5}
    table = pd.DataFrame({"Sopimus 1": 4410021, "time": HOURS, **homes})
    assert kw_of(table, unit="Wh").columns.tolist() == sorted(homes)


def test_several_accounts_below_each_other_are_not_taken_for_a_load():
    one = pd.DataFrame({"Sopimus": 4410021, "Hinnasto": 12, "aika": HOURS, "Lukema": KWH})
    table = pd.concat([one, one.assign(Sopimus=4410022, Lukema=2 * KWH)])
    with pytest.raises(InputError, match='--id-column "Sopimus"'):
        read_readings(table, unit="kWh")
    assert kw_of(table, unit="kWh", id_column="Sopimus").mean().tolist() == pytest.approx(
        [1.35, 2.7]
    )


@pytest.mark.parametrize("substations", [1, 40])
def test_feeders_whose_number_is_unique_only_in_their_substation_are_not_mixed(substations):
    pairs = [(f"S{n}", 0) for n in range(substations)] + [("S0", 1)]
    rows = (
        pd.DataFrame({"substation": s, "feeder_id": n, "time": HOURS, "kW": KWH}) for s, n in pairs
    )
    table = pd.concat(rows)
    with pytest.raises(InputError, match='--id-column "substation" --id-column "feeder_id"'):
        read_readings(table)
    ids = read_readings(table, id_column=["substation", "feeder_id"]).meter_ids
    assert set(ids) == {f"{substation}/{number}" for substation, number in pairs}


def test_a_meter_that_changes_its_customer_stays_one_meter():
    table = pd.DataFrame({"meter": "7", "customer_id": HOURS.day, "time": HOURS, "kW": KWH})
    assert read_readings(table).meter_ids.tolist() == ["7"]


@pytest.mark.parametrize(
    "name", ["Fernwärme (kWh)", "Heat MWh", "Gas usage (kWh)", "fjärrvärme_kwh"]
)
def test_heat_and_gas_are_not_taken_for_electricity(name):
    table = pd.DataFrame({"time": HOURS, name: KWH})
    with pytest.raises(InputError, match="not as electricity"):
        read_readings(table)
    assert kw_of(table.assign(**{"Power (kW)": 0.5}))["meter"].mean() == 0.5
    assert len(kw_of(table, value_column=name)) == 72


@pytest.mark.parametrize(("name", "sign"), [("Heat pump (kWh)", 1), ("Export (kWh)", -1)])
def test_a_heat_pump_draws_and_export_feeds(name, sign):
    np.testing.assert_allclose(
        kw_of(pd.DataFrame({"t": HOURS, name: KWH}))["meter"], sign * KWH, 1e-6
    )


@pytest.mark.parametrize(
    "columns",
    [
        {"date": 45418 + np.arange(72) // 24, "time": HOURS.strftime("%H:%M"), "kWh": KWH},
        {"time": HOURS, "1001 K Wh": [f"{kwh:.1f} kWh" for kwh in KWH], "1002 K Wh": 0},
    ],
)
def test_a_sheets_day_numbers_and_units_in_cells_are_read(columns):
    kw = kw_of(pd.DataFrame(columns))
    assert kw.index.equals(HOURS)
    assert kw.columns[0] in ("meter", "1001")
    np.testing.assert_allclose(kw.iloc[:, 0], KWH, rtol=1e-6)


@pytest.mark.parametrize(("unit", "value"), [("kW", 2), ("kWh", 0.5)])
def test_a_timer_that_runs_a_quarter_of_each_hour_keeps_its_quarters(unit, value):
    kw = kw_of(pd.DataFrame({"time": QUARTERS, unit: [value, 0, 0, 0] * 72}))["meter"]
    assert kw.tolist() == [2, 0, 0, 0] * 72


def test_hours_between_zeros_are_right_until_a_new_meter_reads_quarters():
    at, fine = np.arange(288), KWH.repeat(4) / 4
    kwh = np.where(at < 192, 4 * fine * (at % 4 == 0), fine)
    kw = kw_of(pd.DataFrame({"time": QUARTERS, "kWh": kwh}))["meter"]
    np.testing.assert_allclose(kw, KWH.repeat(4), rtol=1e-6)


def test_a_midnight_that_closes_its_own_date_is_the_end_of_that_day():
    times = (HOURS + pd.Timedelta(hours=1)).strftime("%H:%M")
    kw = kw_of(pd.DataFrame({"dag": HOURS.strftime("%Y-%m-%d"), "tid": times, "kWh": KWH}))
    assert kw.index.equals(HOURS)
    np.testing.assert_allclose(kw["meter"], KWH, rtol=1e-6)


def test_a_title_that_names_export_gets_a_question_and_rows_of_gas_are_left_out(tmp_path):
    table = pd.DataFrame({"time": HOURS, "kWh": KWH})
    (path := tmp_path / "7.csv").write_text("Lastgang Einspeisung\n" + table.to_csv(index=False))
    with pytest.raises(InputError, match='--export-column "kWh"'):
        read_readings(path)
    assert kw_of(path, export_column="kWh").mean().item() == pytest.approx(-1.35)
    both = pd.concat([table.assign(id="1", Sparte="Strom"), table.assign(id="2", Sparte="Gas")])
    assert read_readings(both).meter_ids.tolist() == ["1"]


def test_bare_numbers_are_a_stamp_where_the_user_says_so_on_a_clock_at_a_fixed_offset():
    table = pd.DataFrame({"a": HOURS.strftime("%Y%m%d"), "b": HOURS.strftime("%H:%M"), "kW": KWH})
    kw = kw_of(table, time_column=[1, 2], file_timezone="UTC+1", timezone="Europe/Berlin")
    assert kw.index[0] == pd.Timestamp("2024-05-06 01:00", tz="Europe/Berlin")


def test_whole_local_days_are_told_also_in_utc_and_a_moment_late():
    local = QUARTERS.tz_localize("Europe/Berlin")
    stamps = (local + pd.Timedelta(minutes=15, milliseconds=200)).tz_convert("UTC").astype(str)
    table = pd.DataFrame({"time": stamps, "kW": KWH.repeat(4)})
    assert kw_of(table, timezone="Europe/Berlin").index.equals(local)


@pytest.mark.parametrize(("unit", "in_doubt"), [("kWh", True), ("kW", False)])
def test_energy_that_is_the_same_all_hour_is_pointed_out(unit, in_doubt):
    notes = read_readings(pd.DataFrame({"time": QUARTERS, unit: KWH.repeat(4)})).notes
    assert any("4 times too high" in note for note in notes) == in_doubt
