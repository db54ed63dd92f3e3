"""Known import and export are written in many ways, and each must come back alone and netted."""

import inspect
import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

from geoload.core.errors import InputError
from geoload.io import inspect_readings, read_readings
from geoload.jobs.inspect.workflow import run_inspection

TIMES = pd.date_range("2024-10-26", periods=288, freq="15min", tz="Europe/Brussels")
DRAWN, FED = np.random.default_rng(0).integers(1, 900, (2, len(TIMES))) / 1000
NIGHT = (TIMES.hour < 7) | (TIMES.hour > 21)
ZONE = {"timezone": "Europe/Brussels"}


def table(**columns):
    return pd.DataFrame({"meter": "a", "time": TIMES.tz_localize(None), **columns})


def labelled(column, rows, **more):
    return pd.concat([table(kWh=kwh, **more).assign(**{column: k}) for k, kwh in rows.items()])


def assert_flows(source, drawn=DRAWN, fed=FED, **options):
    net = read_readings(source, **ZONE, **options).to_frame()["a"]
    np.testing.assert_allclose(net, 4 * (drawn - fed), atol=1e-5)
    found = inspect_readings(source, **ZONE, **options)
    assert (found.import_kwh, found.export_kwh) == pytest.approx((drawn.sum(), fed.sum()), 1e-5)
    return found


@pytest.mark.parametrize(
    ("drawn", "fed"),
    [
        ("Import", "Export"), ("Afname", "Injectie"), ("Netzbezug", "Einspeisung"), ("A+", "A-"),
        ("Delivered", "Received"), ("Consumo", "Vertido"), ("1-1:1.8.0", "1-1:2.8.0"), ("E1", "B1"),
        ("Consommation", "Production"),
    ],
)  # fmt: skip
def test_import_and_export_come_as_rows_or_columns(drawn, fed):
    assert_flows(labelled("register", {drawn: DRAWN, fed: FED}))
    assert_flows(table(**{f"{drawn} (kWh)": DRAWN, f"{fed} (kWh)": -FED}))


def test_tariffs_add_up_but_never_with_their_total():
    parts = {"Import peak": DRAWN / 4, "Import off-peak": DRAWN * 0.75, "Export": FED}
    for given in (parts, parts | {"Import total": DRAWN, "Gas": FED, "Net": DRAWN - FED}):
        assert_flows(labelled("type", given))
        found = assert_flows(table(**given), unit="kWh")
    assert found.files[0].columns["ignored"] == ["Import peak", "Import off-peak", "Gas", "Net"]


def test_tariffs_take_turns_and_a_blank_in_one_direction_is_no_gap():
    tariff = np.where(TIMES.hour == 18, "peak", np.where(NIGHT, "night", "day"))
    drawn = table(kWh=DRAWN, direction="import", tariff=tariff)
    fed = table(kWh=np.where(NIGHT, np.nan, FED), direction="export", tariff=tariff)
    assert assert_flows(pd.concat([drawn, fed]), fed=FED * ~NIGHT).missing_share == 0


def test_repeats_are_judged_per_channel_and_overlapping_files_count_once():
    channels = labelled("channel", {"1": DRAWN / 2, "2": DRAWN / 2}, direction="import")
    fed = table(kWh=FED, direction="export")
    found = assert_flows([channels, channels[150:200], fed, table(kWh=DRAWN)])
    assert "50 rows only once" in " ".join(found.notes)
    assert [one.import_kwh for one in found.alone[2:]] == pytest.approx([0, DRAWN.sum()])


def test_gas_and_reactive_rows_are_shown_as_ignored():
    rows = pd.concat([table(value=DRAWN + n, unit=u) for n, u in enumerate(["kWh", "m³", "kVArh"])])
    assert assert_flows(rows, fed=0 * FED).files[0].columns["ignored rows"] == ["kVArh", "m³"]


def test_registers_of_both_directions_come_as_rows_or_columns():
    kwh = {"Import T1": DRAWN * NIGHT, "Import T2": DRAWN * ~NIGHT, "Export T1": FED}
    totals = {name: 8000 + np.cumsum(one) for name, one in kwh.items()}
    for source in (labelled("register", totals), table(**totals)):
        assert_flows(source, DRAWN[1:], FED[1:], unit="kWh", cumulative=True)
        with pytest.raises(InputError, match="--cumulative"):
            read_readings(source, unit="kWh")


@pytest.mark.parametrize("length", ["minutes", "end", "end time"])
def test_a_stated_length_holds_where_rows_are_missing(length):
    ends = (TIMES + pd.Timedelta("15min")).tz_localize(None)
    cells = {"minutes": 15, "end": ends, "end time": ends.strftime("%H:%M")}[length]
    rows = table(kWh=DRAWN, **{length: cells})
    assert_flows(rows, fed=0 * FED)
    kw = read_readings(rows[:96:2]).to_frame()["a"]
    np.testing.assert_allclose(kw.dropna(), 4 * DRAWN[:96:2], rtol=1e-5)


def test_chosen_columns_override_all_guessing():
    rows = table(**{"Import kWh": FED, "Solar kWh": DRAWN, "Export kWh": FED})
    assert_flows(rows, fed=0 * FED, value_column="Solar kWh")
    assert_flows(rows, value_column=["Import kWh", "Export kWh"], drawn=FED)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (table(**{"Usage kWh": DRAWN, "Controlled load kWh": FED}), "--value-column"),
        (table(**{"Import kWh": DRAWN, "Solar kWh": FED}), "--value-column"),
        (table(**{"Peak kWh": DRAWN, "Peak Wh": DRAWN * 1000}), "--value-column"),
        (labelled("channel", {"1": DRAWN, "2": FED}), "direction"),
        (labelled("type", {"Import day": DRAWN, "Other": FED}), "not their total"),
    ],
)
def test_what_may_not_add_up_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        read_readings(source)


def test_coverage_is_drawn_in_bounded_rows(tmp_path):
    day = pd.date_range("2024-05-01", periods=48, freq="1h")
    rows = pd.MultiIndex.from_product([range(1000, 1800), day], names=["meter", "time"])
    result = run_inspection(pd.DataFrame({"kW": 1}, rows).drop(rows[6:18]), tmp_path / "c.png")
    assert result.found.coverage.shape == (400, 2)
    assert result.found.coverage.loc["1000"].tolist() == [0.75, 1]
    assert json.loads(json.dumps(result.found.to_dict()))["files"][0]["gaps"] == 1
    assert imread(tmp_path / "c.png").shape[1] == 1500
    with pytest.raises(InputError, match="no PNG"):
        run_inspection(table(kWh=DRAWN), tmp_path / "readings.csv")


def test_help_shows_the_reading_options_and_notes_have_codes():
    assert "date_order: str | None = None" in str(inspect.signature(inspect_readings))
    assert "cumulative\n" in inspect_readings.__doc__
    rows = table(kWh=DRAWN)
    notes = inspect_readings(source=pd.concat([rows, rows[:3]])).notes
    assert {note.code: note.data for note in notes}["repeated_rows"]["count"] == 3
