import numpy as np
import pandas as pd
import pytest

from geoload import InputError, read_weather

PLAIN = pd.date_range("2024-10-25", periods=96, freq="h")
LONDON = pd.date_range("2024-10-25", periods=96, freq="h", tz="Europe/London")


def rising(times):
    """Weather whose temperature is the number of hours since its first stamp."""
    return pd.DataFrame({"time": times, "temp": (times - times[0]) / pd.Timedelta(hours=1)})


@pytest.mark.parametrize(
    ("step", "expected", "said"),
    [("10min", [5 / 12, 17 / 12], "coming week"), ("3h", [0, 1], "interp"), ("D", [0, 0], "daily")],
)
def test_any_step_becomes_hourly(step, expected, said):
    weather = read_weather(rising(pd.date_range(PLAIN[0], PLAIN[-1], freq=step)), PLAIN)
    np.testing.assert_allclose(weather.hourly["temp"][:2], expected)
    assert said in " ".join(weather.notes)


def test_long_gaps_and_the_missing_future_stay_unknown():
    temp = read_weather(rising(PLAIN).drop([5, *range(20, 30)]), PLAIN).hourly["temp"]
    assert temp.iloc[5] == 5
    assert np.flatnonzero(temp.isna()).tolist() == [*range(20, 30), *range(96, 96 + 168)]


@pytest.mark.parametrize(
    ("name", "written", "zone"),
    [
        ("time", LONDON.tz_convert("Asia/Tokyo"), None),
        ("time", LONDON.astype(str), None),
        ("time", LONDON.tz_localize(None), None),
        ("time", LONDON.tz_convert("America/New_York").tz_localize(None), "America/New_York"),
        ("time (UTC)", LONDON.tz_convert(None), None),
    ],
)
def test_every_clock_meets_the_readings_across_a_clock_change(name, written, zone):
    table = pd.DataFrame({name: written, "temp": range(96)})
    assert read_weather(table, LONDON, timezone=zone).hourly["temp"][LONDON].tolist() == [
        *range(96)
    ]


@pytest.mark.parametrize("zone", ["+05:30", "Asia/Kolkata", "UTC", "America/Denver"])
def test_plain_stamps_are_on_the_clock_of_the_readings(zone):
    hourly = read_weather(rising(PLAIN).set_index("time"), PLAIN.tz_localize(zone)).hourly
    assert hourly["temp"][:96].tolist() == [*range(96)]


def test_a_messy_export_of_two_stations(tmp_path):
    rows = ["Station;Datum;Zeit;Druck;Taupunkt;Lufttemperatur;Himmel;Schnee"]
    for station, warmer in (("A", 0), ("B", 2)):
        for at, time in enumerate(PLAIN):
            temp = {3: "-9999", 9: "999,9"}.get(at, f"{at + warmer},5")
            rows.append(f"{station};{time:%d.%m.%Y;%H:%M};{999 + at};{at};{temp};klar;0")
    (tmp_path / "w.csv").write_text("\n".join(rows))
    weather = read_weather(tmp_path / "w.csv", PLAIN)
    assert weather.hourly.columns.tolist() == ["Lufttemperatur", "Druck", "Taupunkt"]
    np.testing.assert_allclose(weather.hourly.iloc[:96, 0], np.arange(96) + 1.5)
    assert weather.hourly["Druck"].iloc[0] == 999
    assert all(word in " ".join(weather.notes) for word in ("2 stations", "Himmel", "Schnee"))


@pytest.mark.parametrize(
    ("table", "zone", "message"),
    [
        (rising(LONDON), None, "--timezone"),
        (rising(PLAIN), "UTC", "--timezone"),
        (rising(PLAIN), "Mars", "--weather-timezone"),
        (rising(PLAIN - pd.Timedelta(days=30)), None, "runs from 2024-09-25"),
        (rising(PLAIN).assign(temp=3), None, "no variable changes"),
        (rising(PLAIN).assign(temp="warm"), None, "no column of numbers"),
        (rising(PLAIN)[["temp"]], None, "no dates"),
        (rising(PLAIN)[:0], None, "no rows"),
    ],
)
def test_unusable_weather_is_explained(table, zone, message):
    with pytest.raises(InputError, match=message):
        read_weather(table, PLAIN, timezone=zone)


WAVE = 10 + 5 * np.sin(np.arange(96) / 4)
WARMER = {"Kew": 0, "Swansea": 2, "Birmingham": -5}


def by_rows():
    return pd.concat(
        pd.DataFrame({"station": name, "time": PLAIN, "temp": WAVE + warmer, "lon": at, "lat": 51})
        for at, (name, warmer) in enumerate(WARMER.items())
    )


@pytest.mark.parametrize("layout", ["rows", "files", "temp {}", "{}"])
def test_stations_are_told_apart_in_every_layout(layout, tmp_path):
    source = by_rows()
    if layout == "files":
        for name, rows in source.groupby("station"):
            rows[["time", "temp"]].to_csv(tmp_path / f"{name}.csv", index=False)
        source = sorted(tmp_path.iterdir())
    elif layout != "rows":
        source = source.pivot(index="time", columns="station", values="temp")
        source = source.rename(columns=layout.format)
    weather = read_weather(source, PLAIN)
    np.testing.assert_allclose(weather.hourly[:96], WAVE[:, None] - 1)
    assert weather.stations.temperature.iloc[0].tolist() == [5, 10, 12]
    if layout == "rows":
        assert weather.stations.points.x.tolist() == [2, 0, 1]
    else:
        assert weather.stations.points is None


def test_other_variables_of_a_wide_table_are_averaged_too():
    table = {"temp_a": WAVE, "temp_b": WAVE + 2, "wind_a": range(96), "wind_b": range(2, 98)}
    assert read_weather(pd.DataFrame(table, PLAIN), PLAIN).hourly.iloc[0].to_dict() == {
        "temperature": 11,
        "wind": 1,
    }


def test_other_temperatures_and_units_are_no_stations():
    table = {"temp_c": WAVE, "temp_f": WAVE * 1.8 + 32, "tempmin": WAVE - 1, "dew temp": WAVE - 2}
    weather = read_weather(pd.DataFrame(table, PLAIN), PLAIN)
    assert weather.stations is None
    np.testing.assert_allclose(weather.hourly.iloc[:96, 0], WAVE)


def test_a_cold_station_that_fails_does_not_warm_the_area():
    rows = by_rows()
    weather = read_weather(rows[(rows["station"] != "Birmingham") | (rows.index < 50)], PLAIN)
    np.testing.assert_allclose(weather.stations.temperature.iloc[:96, 0], WAVE - 5)
    np.testing.assert_allclose(weather.hourly["temp"][:96], WAVE - 1)


def test_only_the_hours_ahead_that_are_asked_for_are_missed():
    assert not read_weather(rising(PLAIN), PLAIN[:72], ahead=24).notes
    (note,) = read_weather(rising(PLAIN), PLAIN[:72], ahead=336).notes
    assert (note.code, note.data) == ("weather_unknown_ahead", {"hours": 312})
