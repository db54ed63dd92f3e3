import numpy as np
import pandas as pd
import pytest

import geoload as gl
from geoload.core.errors import InputError
from geoload.core.readings import Readings
from geoload.jobs.maintenance.windows import Slots, best_windows, zone_weeks
from geoload.jobs.maintenance.workflow import run_maintenance
from geoload.prepare import Account
from tests.builders import home, town


def test_windows_equal_direct_sums_and_do_not_overlap():
    week = np.random.default_rng(0).uniform(1, 9, 168)
    quarters = week.repeat(4) / 4
    allowed = [day * 96 + quarter for day in range(5) for quarter in range(32, 55)]
    direct = [quarters[start : start + 10].sum() for start in allowed]
    found = best_windows(pd.DataFrame([week]), Slots.of(2.5, "Mon to Fri", "8-16"), 6)
    assert found.loc[0, ["energy_kwh", "mean_kwh", "worst_kwh"]].tolist() == pytest.approx(
        [min(direct), np.mean(direct), max(direct)]
    )
    assert np.diff(np.sort(found["week_hour"])).min() >= 2.5


def test_a_window_may_pass_the_end_of_the_week():
    week = np.full(168, 5.0)
    week[[167, 0, 1]] = 1
    found = best_windows(pd.DataFrame([week]), Slots.of(3, "sat-mon", "22-6"), 1).iloc[0]
    assert found[["start", "end", "energy_kwh"]].tolist() == ["Sunday 23:00", "Monday 02:00", 3]


def test_a_gap_is_no_quiet_hour():
    kw = pd.DataFrame({"a": home(7, "1h"), "b": home(7, "1h")})
    kw.loc["2024-01-03", "b"] = np.nan
    weeks = zone_weeks(Account.of(Readings.from_frame(kw)), pd.Series(1, kw.columns))
    assert weeks.loc[1].tolist() == pytest.approx((2 * kw["a"]).tolist())


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ((9, "all", "8-16"), "No window"),
        ((1, "t", "0-24"), "--days"),
        ((1, "mo", "8-25"), "--hours"),
    ],
)
def test_bad_limits_are_explained(given, message):
    with pytest.raises(InputError, match=message):
        Slots.of(*given)


def test_the_result_gives_the_energy_that_the_readings_show(tmp_path):
    readings, meters, river = town()
    meters = gl.read_meters(meters)
    types = pd.Series(np.arange(80) % 40 // 20, meters.index)
    zones = gl.find_zones(meters, types, barriers=[river])
    limits = {"duration": 2, "days": "tue", "hours": "19-21"}
    run_maintenance(readings, zones, **limits).save(tmp_path / "out")
    time = readings["timestamp"].dt
    hit = readings[(time.day_of_week == 1) & time.hour.isin([19, 20])]
    direct = hit["kW"].groupby(hit["meter_id"].map(zones.meters["zone"])).sum() / 4
    found = pd.read_csv(tmp_path / "out/windows.csv")
    assert found["energy_kwh"].tolist() == pytest.approx(direct.tolist(), rel=1e-5)
