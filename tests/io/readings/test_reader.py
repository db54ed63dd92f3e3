"""Known loads are written in many ways, and the same kW must come back."""

import gzip
import json

import numpy as np
import pandas as pd
import pytest

from geoload.core import blocks
from geoload.core.errors import InputError
from geoload.io import inspect_readings, read_readings
from geoload.io.readings import long_tables, spool


def loads(start="2024-03-10", days=5, step="30min", tz=None, meters=("007", "b")):
    times = pd.date_range(
        start, periods=pd.Timedelta(days=days) // pd.Timedelta(step), freq=step, tz=tz
    )
    kw = np.random.default_rng(0).integers(1, 4000, (len(times), len(meters))) / 500
    return pd.DataFrame(
        kw, index=times.rename("timestamp"), columns=pd.Index(meters, name="meter_id")
    )


def rows(kw, name="kW", factor=1):
    return (kw * factor).melt(ignore_index=False, value_name=name).reset_index()


def assert_same(readings, kw):
    found = readings.to_frame()
    assert list(found.columns) == list(kw.columns)
    assert list(found.index) == list(kw.index)
    np.testing.assert_allclose(found, kw, rtol=1e-5)


def energy_kwh(readings):
    return readings.to_frame().astype(float).sum() * (readings.step / pd.Timedelta("1h"))


def said(readings, words):
    return any(words in note for note in readings.notes)


@pytest.fixture
def save(tmp_path):
    def write(content, name="readings.csv", encoding="utf-8"):
        text = content if isinstance(content, str) else content.to_csv(index=False)
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("unit", "factor"),
    [("W", 1e3), ("kW", 1), ("MW", 1e-3), ("Wh", 500), ("kWh", 0.5), ("MWh", 5e-4)],
)
def test_the_unit_comes_from_option_header_or_column(unit, factor):
    kw = loads()
    assert_same(read_readings(rows(kw, "value", factor), unit=unit), kw)
    assert_same(read_readings(rows(kw, f"Usage ({unit})", factor)), kw)
    assert_same(read_readings(rows(kw, "value", factor).assign(Unit=unit.upper())), kw)


@pytest.mark.parametrize(
    "spelling",
    [
        "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M:%S %p", "%d.%m.%y %H.%M", "%d%b%Y:%H:%M:%S",
        "%a, %d %B %Y %H:%M", "%b %d, %Y %I:%M%p", "%Y%m%d%H%M", "%Y/%m/%d %H:%M:%S.0000000",
    ],
)  # fmt: skip
@pytest.mark.parametrize("start", ["2024-03-10", "2024-03-01"])
def test_dates_may_be_spelt_in_any_usual_way(save, spelling, start):
    kw = loads(start)
    table = rows(kw)
    table["timestamp"] = table["timestamp"].dt.strftime(spelling)
    assert_same(read_readings(save(table)), kw)


RESAVINGS = {
    "bom and crlf": lambda t: "\ufeff" + t.to_csv(index=False, lineterminator="\r\n"),
    "decimal commas": lambda t: t.to_csv(index=False, sep=";", decimal=","),
    "tabs": lambda t: t.to_csv(index=False, sep="\t"),
    "row numbers": lambda t: t.to_csv(),
    "padding": lambda t: t.to_csv(index=False).replace(",", " , ").replace("kW", "KW"),
    "title": lambda t: "Meter export,,\nDate:,2024-04-01,\n\n" + t.to_csv(index=False),
    "units row": lambda t: t.to_csv(index=False).replace("kW\n", "value\n,,[kW]\n"),
    "totals": lambda t: t.to_csv(index=False) + "\n,,\n,Total,1234.5\n",
    "formula ids": lambda t: t.to_csv(index=False).replace(",007,", ',="007",'),
    "units in cells": lambda t: t.assign(kW=t["kW"].map("{} kW".format)).to_csv(index=False),
    "thousands": lambda t: t.assign(W=t.pop("kW").mul(1e3).map("{:,.0f}".format)).to_csv(),
    "shuffled": lambda t: t.sample(frac=1, random_state=0).to_csv(index=False),
}


@pytest.mark.parametrize("kind", RESAVINGS)
def test_a_resaved_file_reads_like_the_clean_one(save, kind):
    kw = loads()
    assert_same(read_readings(save(RESAVINGS[kind](rows(kw)))), kw)


def test_date_and_end_time_in_two_columns_with_24_00(save):
    kw = loads()
    table = rows(kw)
    start = table.pop("timestamp")
    table["Date"] = start.dt.strftime("%d/%m/%Y")
    table["End time"] = (
        (start + pd.Timedelta("30min")).dt.strftime("%H:%M").replace("00:00", "24:00")
    )
    assert_same(read_readings(save(table)), kw)


def test_files_of_every_format_in_a_folder_or_pattern_are_joined(tmp_path):
    kw = loads()
    table = rows(kw)
    table[:200].to_parquet(tmp_path / "a[1].parquet")
    table[150:300].to_csv(tmp_path / "b[1].csv", index=False)
    table[300:].to_csv(tmp_path / "c.tsv.gz", sep="\t", index=False)
    assert_same(read_readings(tmp_path), kw)
    assert said(read_readings(f"{tmp_path}/*"), "50 rows only once")


def test_daily_files_show_their_date_order_together(save):
    kw = loads("2024-03-01", days=3)
    days = [rows(day).to_csv(date_format="%m/%d/%Y %H:%M") for _, day in kw.resample("D")]
    files = [save(text, f"{at}.csv") for at, text in enumerate(days)]
    assert_same(read_readings(files), kw)
    with pytest.raises(InputError, match="--date-order"):
        read_readings(files[0])
    assert_same(read_readings(files[0], date_order="mdy"), kw[:48])


def test_a_file_without_ids_is_one_meter_and_tariff_columns_add_up(save):
    kw = loads(meters=["flat 3"])
    load, night = kw["flat 3"], kw.index.hour < 7
    table = pd.DataFrame({"day kW": load.mask(night), "night kW": load.where(night)})
    path = save(table.reset_index(), "flat 3.csv")
    assert_same(read_readings(path, value_column=["day kW", "night kW"]), kw)


@pytest.mark.parametrize("start", ["2024-03-29", "2024-10-25"])
@pytest.mark.parametrize("newest_first", [False, True])
@pytest.mark.parametrize("stamps", ["start", "end by new clock", "end by old clock"])
def test_local_stamps_survive_both_clock_changes(start, newest_first, stamps):
    kw = loads(start, tz="Europe/Zurich")
    table, step = rows(kw, "kWh", 0.5), pd.Timedelta("30min")
    time = table["timestamp"]
    table["timestamp"] = {
        "start": time.dt.tz_localize(None),
        "end by new clock": (time + step).dt.tz_localize(None),
        "end by old clock": time.dt.tz_localize(None) + step,
    }[stamps]
    table = table[::-1] if newest_first else table
    assert_same(read_readings(table, timezone="Europe/Zurich", stamp=stamps.split()[0]), kw)


@pytest.mark.parametrize("zone", ["Europe/Zurich", "Asia/Kolkata", "Australia/Adelaide", "UTC"])
def test_stamps_with_offsets_keep_their_local_clock(save, zone):
    kw = loads("2024-03-29", days=12, tz=zone)
    for source in (rows(kw), save(rows(kw))):
        readings = read_readings(source)
        assert_same(readings, kw)
        assert list(readings.times.hour) == list(kw.index.hour)


def test_utc_hours_are_split_so_that_local_hours_start_intervals():
    kw = loads(step="1h", tz="UTC")
    table = rows(kw.tz_localize(None)).rename(columns={"timestamp": "Time (UTC)"})
    readings = read_readings(table, timezone="Asia/Kolkata")
    assert str(readings.times[0]) == "2024-03-10 05:30:00+05:30"
    np.testing.assert_allclose(readings.to_frame(), kw.to_numpy().repeat(2, axis=0), rtol=1e-6)


def test_a_plain_clock_averages_its_repeated_hour_and_says_so():
    kw = loads("2024-10-25", tz="Europe/Zurich").tz_localize(None)
    readings = read_readings(rows(kw))
    assert_same(readings, kw.groupby(level=0).mean())
    assert said(readings, "--timezone")


def test_values_in_the_skipped_hour_are_counted_out():
    readings = read_readings(rows(loads("2024-03-29")), timezone="Europe/Zurich")
    assert said(readings, "4 readings stamped in the hour")


@pytest.mark.parametrize("step", ["10s", "1min", "7min", "9min", "20min", "45min", "1h"])
@pytest.mark.parametrize("start", ["2024-03-10", "2024-03-10 00:07"])
def test_any_step_lands_on_the_hour_with_its_energy(step, start):
    kwh = loads(start, days=2, step=step)
    readings = read_readings(rows(kwh, "kWh"))
    assert not pd.Timedelta("1h") % readings.step
    assert readings.times[0] == readings.times[0].floor(readings.step)
    np.testing.assert_allclose(energy_kwh(readings), kwh.sum(), rtol=1e-5)


@pytest.mark.parametrize("seconds", [(-20, 20), (0, 59)])
def test_jittered_stamps_return_to_their_step(seconds):
    kw = loads(step="15min")
    table = rows(kw, "kWh", 0.25)
    table["timestamp"] += pd.to_timedelta(
        np.random.default_rng(1).integers(*seconds, len(table)), "s"
    )
    assert_same(read_readings(table), kw)


@pytest.mark.parametrize("stamp", ["start", "end"])
@pytest.mark.parametrize("joined", [False, True])
def test_energy_is_divided_by_its_own_interval(stamp, joined):
    def steady(start, step, meter):
        times = loads(start, 2, step).index + (pd.Timedelta(step) * int(stamp == "end"))
        kwh = 2 * pd.Timedelta(step) / pd.Timedelta("1h")
        return pd.DataFrame({"meter": meter, "time": times, "kWh": kwh}).drop([20, 21, 23])

    files = [
        steady("2024-01-01", "1h", "a"), steady("2024-01-03", "15min", "a"),
        steady("2024-01-05", "30min", "a"), steady("2024-01-01", "10min", "b"),
    ]  # fmt: skip
    readings = read_readings(pd.concat(files) if joined else files, stamp=stamp)
    np.testing.assert_allclose(readings.to_frame().stack().dropna(), 2, rtol=1e-6)
    np.testing.assert_allclose(energy_kwh(readings), [2 * (144 - 5.25), 2 * 47.5], rtol=1e-6)


def test_daily_totals_within_an_hourly_series_are_not_read_as_hours():
    hourly = loads(step="1h")
    readings = read_readings(rows(pd.concat([hourly, loads("2024-03-15", 20, "24h")]), "kWh"))
    assert_same(readings, hourly)
    assert said(readings, "40 rows")


def test_conflicting_rows_are_resolved_whatever_their_order():
    kw = loads()
    table = rows(kw)
    table = pd.concat(
        [table, table[30:31], table[30:31].assign(kW=100), table[30:31].assign(kW=None)]
    )
    kw.iloc[30, 0] = (kw.iloc[30, 0] + 100) / 2
    for order in (table, table[::-1]):
        readings = read_readings(order)
        assert_same(readings, kw)
        assert said(readings, "1 row gave another value")


@pytest.mark.parametrize("stray", ["0001-01-01", "1970-01-01", "2099-12-31", "9999-12-31 23:59"])
@pytest.mark.parametrize("zone", [None, "America/Chicago"])
def test_a_stray_stamp_does_not_stretch_the_grid(save, stray, zone):
    kw = loads("2024-05-01")
    readings = read_readings(save(rows(kw).to_csv(index=False) + f"{stray},b,1\n"), timezone=zone)
    assert_same(readings, kw.tz_localize(zone))
    assert said(readings, "1 row")


def test_blank_meters_stay_and_unreadable_cells_are_counted(save):
    kw = loads().assign(b=np.nan)
    table = rows(kw).astype({"kW": object}).fillna("NULL")
    table.loc[3, "kW"], kw.iloc[3, 0] = "broken", np.nan
    readings = read_readings(save(table))
    assert_same(readings, kw)
    assert said(readings, '1 row of 480 had no readable value (such as "broken")')


def test_the_result_does_not_depend_on_batches_buckets_or_blocks(monkeypatch):
    monkeypatch.setattr(long_tables, "BATCH_ROWS", 500)
    monkeypatch.setattr(spool, "SORTED_ROWS", 700)
    monkeypatch.setattr(blocks, "BLOCK_VALUES", 500)
    kw = loads(meters=list("abcdefg"))
    readings = read_readings(rows(kw[kw.columns[::-1]]).sort_values("timestamp"))
    assert len(readings.parts) == 4
    assert_same(readings, kw)


@pytest.mark.parametrize("order", ["meter_id", "timestamp"])
@pytest.mark.parametrize("group_rows", [100, 2**17])
def test_regular_and_irregular_meters_keep_their_own_readings(monkeypatch, order, group_rows):
    monkeypatch.setattr(long_tables, "BATCH_ROWS", 500)
    monkeypatch.setattr(spool, "GROUP_ROWS", group_rows)
    kw = loads(meters=list("abcdefg"))
    kw.iloc[50:53, 1] = kw.iloc[:30, 2] = kw.iloc[-30:, 5] = np.nan
    table = rows(kw).dropna()
    table = pd.concat([table, table[table["meter_id"] == "d"].head(3)])
    readings = read_readings(
        table.sort_values(order, ascending=order == "timestamp", kind="stable")
    )
    assert_same(readings, kw)
    assert said(readings, "Counted 3 rows only once")


def both_directions():
    return pd.concat([rows(loads(days=60)).assign(flow=f, kW=n) for n, f in enumerate("AB")])


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (rows(loads(), "value"), {}, "--unit"),
        (rows(loads(), "value"), {"unit": "therms"}, "unknown"),
        (rows(loads()), {"unit": "kWh"}, "is in kW, but"),
        (rows(loads(), "value").assign(unit="Wh"), {"unit": "kWh"}, "not kWh"),
        (
            rows(loads(), "value").assign(unit="kVArh"),
            {"unit": "kWh"},
            'ignored the rows of "kVArh"',
        ),
        (rows(loads(), "value").assign(unit="GWh"), {"unit": "kWh"}, "no known unit"),
        (rows(loads()), {"timezone": "Mars/Base"}, "--timezone"),
        (rows(loads(), "energy_GWh"), {"unit": "kWh"}, "does not read"),
        (rows(loads()), {"value_column": "nope"}, "--value-column"),
        (rows(loads()).rename(columns={"timestamp": "end"}), {"stamp": "start"}, "--stamp"),
        (rows(loads(days=30, step="24h")), {}, "every 24 h"),
        (rows(loads().cumsum(), "kWh"), {}, "cumulative register"),
        (loads(meters=["north", "south"]).reset_index(), {"unit": "kW"}, "--value-column"),
        (both_directions(), {}, "import and export"),
        (rows(loads()).rename(columns={"meter_id": "thing"}), {}, "--id-column"),
        (rows(loads()).assign(timestamp="soon"), {}, "no readable stamp"),
        (rows(loads()).assign(meter_id="1.23457E+17"), {}, "rounded"),
        (rows(loads()).assign(kW="1,234"), {}, "decimals or thousands"),
        ("meter_id,timestamp,kW\na,2024-01-01 00:00,0,5\n", {}, "more cells"),
        ("meter_id,timestamp,kW\n", {}, "no rows"),
        ("", {}, "empty"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_what_would_be_misread_is_refused(save, table, options, message):
    with pytest.raises(InputError, match=message):
        read_readings(save(table), **options)


def test_damaged_files_are_refused(save, tmp_path):
    text = rows(loads(days=100)).to_csv(index=False)
    packed = gzip.compress(text.encode())
    (tmp_path / "cut.csv.gz").write_bytes(packed[: len(packed) * 3 // 4])
    open_quote = text[:-9000] + text[-9000:].replace(",b,", ',"b,', 1)
    for path in (tmp_path / "cut.csv.gz", save(text, "text.parquet"), save(open_quote)):
        with pytest.raises(InputError, match=path.name):
            read_readings(path)


def test_inspection_agrees_with_a_direct_sum(save):
    table = rows(loads() - 1, "kWh").drop(range(5, 17))
    found = inspect_readings(save(table))
    summary = json.loads(json.dumps(found.to_dict()))
    assert summary["import_kwh"] == pytest.approx(table["kWh"].clip(lower=0).sum())
    assert summary["export_kwh"] == pytest.approx(-table["kWh"].clip(upper=0).sum())
    assert (summary["meters"], summary["first"]) == (2, "2024-03-10T00:00:00")
    assert summary["missing_share"] == 12 / 480
    assert summary["files"][0]["unit_from"] == "header"
    assert "468 rows" in str(found)


@pytest.mark.parametrize(
    ("folder", "options", "to_kwh"),
    [
        ("west-london/readings", {"unit": "Wh", "stamp": "end"}, 1e-3),
        ("sydney/readings", {"unit": "MW", "stamp": "end"}, 250),
        ("sydney/readings", {"unit": "MW", "stamp": "end", "timezone": "Australia/Sydney"}, 250),
        ("swiss-homes/readings", {"unit": "kWh"}, 1),
        ("london-homes/halfhourly", {"unit": "kWh", "stamp": "end"}, 1),
    ],
)
def test_real_data_keeps_its_meters_and_energy(real_data, folder, options, to_kwh):
    path = real_data / f"{folder}.parquet"
    table, found = pd.read_parquet(path), inspect_readings(path, **options)
    assert found.meters == table["meter_id"].nunique()
    assert found.import_kwh - found.export_kwh == pytest.approx(
        table["value"].sum() * to_kwh, rel=1e-4
    )
