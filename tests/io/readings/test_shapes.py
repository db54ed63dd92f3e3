"""Known readings, written in every shape, unit and spelling, come back as the same kW."""

import numpy as np
import pandas as pd
import pytest

from geoload import InputError, read_readings

CHANGES = [
    ("Europe/Madrid", "2024-03-30"),
    ("Europe/Madrid", "2024-10-26"),
    ("America/Chicago", "2024-03-09"),
    ("America/Chicago", "2024-11-02"),
    ("Australia/Sydney", "2024-10-05"),
    ("Australia/Sydney", "2024-04-06"),
]
IDS = ["007", "M2", "123456789012345678"]
FACTORS = {"W": 1000, "kW": 1, "MW": 0.001}
DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d%b%Y"]


def known(zone, first, minutes, rng):
    last = pd.Timestamp(first) + pd.Timedelta(days=3)
    times = pd.date_range(first, last, freq=f"{minutes}min", tz=zone, inclusive="left")
    return pd.DataFrame(rng.integers(1, 400, (len(times), 3)) / 8, times, IDS)


def cells(values, dates):
    """A row per reading, with every way to say when it was."""
    rows = values.rename_axis(index="at", columns="meter").stack().rename("value").reset_index()
    at, step = rows["at"].dt, values.index[1] - values.index[0]
    wall = at.tz_localize(None)
    rows["date"], rows["time"] = at.strftime(dates), at.strftime("%H:%M")
    rows["stamp"] = rows["date"] + " " + rows["time"]
    rows["number"] = rows.groupby(["meter", "date"]).cumcount() + 1
    rows["by_clock"] = (wall - wall.dt.normalize()) // step
    rows["end"] = (wall + step).dt.strftime("%H:%M").replace("00:00", "24:00")
    rows["range"] = rows["time"] + "-" + rows["end"]
    rows["run"] = rows.groupby(["meter", "stamp"]).cumcount()
    return rows


def per_day(rows, order, heading):
    table = rows.pivot(index=["meter", "date"], columns=order, values="value")
    table = table.set_axis([heading(column) for column in table.columns], axis=1)
    return table.assign(Total=table.iloc[:, :3].sum(axis=1), Quality="A").reset_index()


def by_clock(rows, label, appended=False):
    repeated = rows["by_clock"][rows["run"] == 1]
    after = appended or rows["by_clock"] > repeated.max()
    rows = rows.assign(block=rows["run"] if appended else rows["run"] + 2 * after)
    return per_day(rows, ["block", "by_clock", label], lambda column: column[2])


def per_meter(rows, index):
    table = rows.pivot(index=["at", *index], columns="meter", values="value")
    return table.assign(Total=table.sum(axis=1)).reset_index().drop(columns="at")


def per_stamp(rows):
    table = rows.pivot(index="meter", columns=["at", "stamp"], values="value")
    return table.droplevel("at", axis=1).reset_index()


def numbered(rows, numbers):
    return rows[["meter", "date", "value"]].assign(period=numbers)


SHAPES = {
    "row per reading": lambda r: r[["meter", "stamp", "value"]],
    "date and time": lambda r: r[["meter", "date", "time", "value"]],
    "date and range": lambda r: r[["meter", "date", "range", "value"]],
    "date and number": lambda r: numbered(r, r["number"]),
    "shuffled numbers": lambda r: numbered(r, r["number"]).sample(frac=1, random_state=1),
    "number from 0": lambda r: numbered(r, r["number"] - 1),
    "number by the clock": lambda r: numbered(r, r["by_clock"] + 1),
    "column per meter": lambda r: per_meter(r, ["stamp"]),
    "meters by number": lambda r: per_meter(r.assign(period=r["number"]), ["date", "period"]),
    "row per meter": per_stamp,
    "day by starts": lambda r: by_clock(r, "time"),
    "day by ends": lambda r: by_clock(r, "end"),
    "day by ranges": lambda r: by_clock(r, "range"),
    "extra hour last": lambda r: by_clock(r, "time", appended=True),
    "day by numbers": lambda r: per_day(r, "number", str),
    "day by H1": lambda r: per_day(r, "number", "H{}".format),
    "day by hh_0": lambda r: per_day(r, "number", lambda number: f"hh_{number - 1}"),
}


# Each shape meets one spring and one autumn, in the zones by turns.
@pytest.mark.parametrize(
    ("shape", "change"),
    [(shape, at % 3 * 2 + autumn) for at, shape in enumerate(SHAPES) for autumn in (0, 1)],
)
def test_known_readings_come_back_as_the_same_kw(tmp_path, shape, change):
    rng = np.random.default_rng([list(SHAPES).index(shape), change])
    zone, first = CHANGES[change]
    minutes, power = rng.choice([15, 30, 60]), str(rng.choice(list(FACTORS)))
    unit = power + rng.choice(["", "h"])
    kw = known(zone, first, minutes, rng)
    values = kw * FACTORS[power] * (minutes / 60 if unit != power else 1)
    table = SHAPES[shape](cells(values, str(rng.choice(DATES))))
    options = {"unit": unit} if rng.random() < 0.5 else {}
    if not options:
        table.insert(1, "unit", unit)
    separator, decimal = [(",", "."), (";", ","), ("\t", "."), ("|", ",")][rng.integers(4)]
    text = table.to_csv(
        index=False,
        sep=separator,
        decimal=decimal,
        float_format="%.9f",
        na_rep=str(rng.choice(["", "n/a", "-"])),
    )
    path = tmp_path / "readings.csv"
    path.write_text(rng.choice(["", "\ufeff", "Meter report\n\n"]) + text, "utf-8")

    found = read_readings(path, timezone=zone, **options).to_frame()

    assert found.index.equals(kw.index.as_unit(found.index.unit))
    assert sorted(found.columns) == sorted(IDS)
    np.testing.assert_allclose(found[IDS], kw, rtol=1e-5)


def hours(date, numbers):
    return pd.DataFrame({"date": date, "hour": numbers, "kWh": [(7 * n) % 26 for n in numbers]})


def test_a_25th_hour_listed_in_its_place_is_the_repeated_one():
    table = hours("2024-11-03", [1, 2, 25, *range(3, 25)])
    found = read_readings(table, timezone="America/Los_Angeles").to_frame()
    assert found["meter"].tolist() == table["kWh"].tolist()


@pytest.mark.parametrize(("date", "last"), [("2024-10-27", 25), ("2024-03-31", 23)])
def test_a_long_or_short_day_asks_for_the_time_zone(date, last):
    before = str((pd.Timestamp(date) - pd.Timedelta(days=1)).date())
    table = pd.concat([hours(before, range(1, 25)), hours(date, range(1, last + 1))])
    with pytest.raises(InputError, match="--timezone"):
        read_readings(table)


def test_a_frame_with_a_column_per_meter_keeps_its_clock():
    kw = known("Europe/Madrid", "2024-10-26", 30, np.random.default_rng(0))
    found = read_readings(kw.assign(temperature=9.5), unit="kW").to_frame()
    assert found.index.equals(kw.index.as_unit(found.index.unit))
    np.testing.assert_allclose(found[sorted(found.columns)], kw[sorted(IDS)])


def two_columns(tmp_path, header):
    path = tmp_path / "home.csv"
    path.write_text(f"time,{header}\n2024-05-01 00:00,1,2\n2024-05-01 01:00,3,1\n")
    return path


@pytest.mark.parametrize(
    "header", ["T1,T2", "L1,L2", "import,export", "peak,offpeak", "1.8.1,1.8.2", "odber,dodavka"]
)
def test_one_meters_quantities_are_never_two_meters(tmp_path, header):
    try:
        outcome = read_readings(two_columns(tmp_path, header), unit="kW").to_frame().columns
    except InputError as error:
        outcome = ["home"] if "--value-column" in str(error) else error
    assert list(outcome) == ["home"]


def test_a_star_says_that_each_column_is_a_meter(tmp_path):
    found = read_readings(two_columns(tmp_path, "T1,T2"), unit="kW", value_column="*")
    assert found.to_frame().to_dict("list") == {"T1": [1, 3], "T2": [2, 1]}


def test_each_meters_heading_gives_its_unit(tmp_path):
    found = read_readings(two_columns(tmp_path, "M1 (kW),M2 (MW)"))
    assert found.to_frame().to_dict("list") == {"M1": [1, 3], "M2": [2000, 1000]}


def test_a_days_export_row_is_netted_and_a_row_of_totals_is_no_meter():
    table = pd.DataFrame([[3.0] * 24, [1.0] * 24, [4.0] * 24], columns=range(1, 25))
    table = table.assign(
        meter=["7", "7", "Total"], date="2024-05-01", direction=["import", "export", ""]
    )
    assert read_readings(table, unit="kWh").to_frame().to_dict("list") == {"7": [2.0] * 24}


@pytest.mark.parametrize("total", ["Total", "Summe", "Som", "Totalt", "Total général"])
def test_a_column_of_totals_is_no_meter_in_any_language(total):
    times = pd.date_range("2024-05-01", periods=4, freq="h")
    table = pd.DataFrame({"SOM 11": 1.0, "SOM 12": 2.0, total: 3.0}, times)
    assert read_readings(table, unit="kW").meter_ids.tolist() == ["SOM 11", "SOM 12"]
