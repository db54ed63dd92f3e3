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
