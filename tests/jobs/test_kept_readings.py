import pandas as pd
import pytest

from geoload import io
from geoload.io.results import cache
from geoload.jobs import kept_readings
from geoload.jobs.shared_options import WithReadings
from geoload.prepare import lost_days


def export(path, start, end, meters="ab", step="30min", zone=None, kw=1.0):
    times = pd.date_range(f"2024-{start}", f"2024-{end}", freq=step, tz=zone, inclusive="left")
    rows = (
        pd.DataFrame({"meter": meter, "time": times, "kW": kw + at + times.hour / 32})
        for at, meter in enumerate("abc")
        if meter in meters
    )
    pd.concat(rows).to_csv(path, index=False)


@pytest.fixture
def files_read(tmp_path, monkeypatch):
    monkeypatch.setenv("GEOLOAD_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(cache, "SMALLEST_INPUT_BYTES", 0)
    calls, read = [], io.read_readings
    monkeypatch.setattr(io, "read_readings", lambda one, **o: calls.append(one) or read(one, **o))
    return calls


@pytest.mark.parametrize(
    ("year", "week", "is_added"),
    [
        ({}, {}, True),
        ({}, {"meters": "bc"}, True),
        ({}, {"start": "04-10"}, True),
        ({}, {"start": "04-07 12:00"}, True),
        ({"zone": "Europe/London"}, {"zone": "Europe/London"}, True),
        ({}, {"start": "04-07 12:00", "kw": 2.0}, False),
        ({}, {"step": "15min"}, False),
        ({}, {"start": "03-10", "end": "03-25"}, False),
        ({"start": "03-25 00:30"}, {"end": "04-15 00:30"}, False),
    ],
)
def test_a_new_week_is_read_alone_if_that_gives_what_all_files_give(
    tmp_path, files_read, year, week, is_added
):
    (folder := tmp_path / "readings").mkdir()
    export(folder / "year.csv", **{"start": "03-25", "end": "04-08"} | year)
    kept_readings.read(WithReadings.of(readings=folder))
    export(folder / "week.csv", **{"start": "04-08", "end": "04-15"} | week)
    got, _ = kept_readings.read(WithReadings.of(readings=folder))
    assert (files_read[1:] == [[str(folder / "week.csv")]]) == is_added
    wanted = io.read_readings(folder)
    pd.testing.assert_frame_equal(got.to_frame(), wanted.to_frame(), check_exact=True)


@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_new_week_keeps_the_estimate_of_a_day_that_was_lost_long_before(
    tmp_path, files_read, monkeypatch, is_damaged
):
    def cleaned():
        return kept_readings.repaired(*kept_readings.read(WithReadings.of(readings=folder)))

    (folder := tmp_path / "readings").mkdir()
    export(year := folder / "year.csv", "01-01", "04-08", step="1h")
    pd.read_csv(year).drop(range(240, 264)).to_csv(year, index=False)
    cleaned()
    if is_damaged:
        next(tmp_path.rglob("estimates.parquet")).write_bytes(b"1234")
    else:
        monkeypatch.setattr(lost_days, "_estimate", None)
    export(folder / "week.csv", "04-08", "04-15", step="1h")
    lost = cleaned().readings.to_frame().loc["2024-01-11", "a"]
    assert lost.tolist() == pytest.approx([1 + hour / 32 for hour in range(24)], abs=1e-3)
