"""Jobs show the local clock, and read readings as those of their zones were read."""

import pandas as pd
import pytest

import geoload as gl
from tests.builders import town

QUICK = {"k": 2, "method": "euclidean"}
EVENING = {"duration": 3, "hours": "19-22", "best": 1}


def moved_to(meters, crs):
    return meters.set_geometry(meters.translate(-170_000, 1_250_000)).set_crs(
        crs, allow_override=True
    )


def stamped_in_utc(table, zone):
    stamps = table["timestamp"].dt.tz_localize(zone).dt.tz_convert("UTC")
    return table.assign(timestamp=stamps.dt.strftime("%Y-%m-%dT%H:%MZ"))


@pytest.fixture(scope="module")
def sydney(tmp_path_factory):
    """A street of evening homes and one of night homes, stamped in UTC at each hour's end."""
    table, meters, _ = town(days=14)
    table = table[table["meter_id"] < "040"]
    table["timestamp"] += pd.Timedelta(hours=1)
    folder = tmp_path_factory.mktemp("sydney")
    stamped_in_utc(table, "Australia/Sydney").to_csv(folder / "readings.csv", index=False)
    study = gl.run_zones(folder / "readings.csv", moved_to(meters, 32756), stamp="end", **QUICK)
    return folder, study.save(folder / "result"), study.zones


def test_the_local_clock_comes_from_the_map(sydney):
    _, findings, zones = sydney
    assert sorted(pd.to_datetime(zones.zones["peak_time"]).dt.hour // 6) == [0, 3]
    assert "afternoon" not in findings[0]
    assert any("Australia/Sydney" in finding for finding in findings)


def test_hours_in_utc_are_split_where_the_local_hour_begins_at_half_past():
    table, meters, _ = town(days=8)
    table["timestamp"] = table["timestamp"].dt.tz_localize("UTC")
    india = meters.set_geometry(meters.translate(0, -2_500_000)).set_crs(32644, allow_override=True)
    hourly = gl.run_zones(table, india, **QUICK).repaired.readings.to_frame()["000"]
    read = table.query("meter_id == '000'").set_index("timestamp")["kW"]
    assert hourly["2024-01-03 01:00"] == pytest.approx(
        read["2024-01-02 19:00":"2024-01-02 20:00"].mean()
    )


@pytest.mark.parametrize("saved", [True, False])
def test_a_job_on_zones_reads_the_same_files_alike(sydney, saved):
    folder, _, zones = sydney
    found = gl.run_maintenance(
        folder / "readings.csv", folder / "result" if saved else zones, **EVENING
    )
    assert sorted(found.windows["energy_kwh"]) == pytest.approx([20 * 0.9, 20 * 6], rel=0.06)


def test_another_clock_is_refused(sydney):
    folder, *_ = sydney
    given = folder / "readings.csv", folder / "result"
    with pytest.raises(gl.InputError, match="drawn on the clock of Australia/Sydney"):
        gl.run_maintenance(*given, timezone="Australia/Brisbane")
    assert len(gl.run_maintenance(*given, timezone="Australia/Melbourne").windows)


def test_other_files_get_the_clock_but_a_question_about_their_stamps(sydney, tmp_path):
    folder, *_ = sydney
    table = stamped_in_utc(town(days=15)[0], "Australia/Sydney")
    table.to_csv(other := tmp_path / "readings.csv", index=False)
    with pytest.raises(gl.InputError, match="Pass --stamp end or --stamp start"):
        gl.run_maintenance(other, folder / "result")
    found = gl.run_maintenance(other, folder / "result", stamp="start", **EVENING)
    assert sorted(found.windows["energy_kwh"]) == pytest.approx([20 * 0.9, 20 * 6], rel=0.06)
