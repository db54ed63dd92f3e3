import numpy as np
import pandas as pd
import pytest

import geoload as gl
from geoload.core import blocks
from geoload.prepare import repair
from tests.builders import home


def cleaned(min_months=0, **meters):
    return gl.clean(gl.Readings.from_frame(pd.DataFrame(meters)), min_months)


def hourly(kw):
    return cleaned(a=kw).readings.to_frame()["a"]


def reasons(result):
    return dict(zip(result.excluded["meter_id"], result.excluded["reason"], strict=True))


@pytest.mark.parametrize("step", ["5min", "15min", "30min", "1h"])
def test_hours_are_the_means_that_pandas_gives(step):
    kw = home(step=step, start="2024-01-01 00:00") * np.random.default_rng(0).uniform(0.5, 2)
    kw += np.random.default_rng(1).uniform(0, 1, len(kw))
    np.testing.assert_allclose(hourly(kw), kw.resample("h").mean(), rtol=1e-6)


def test_hours_follow_a_clock_that_is_half_an_hour_off_utc():
    kw = home(start="2024-01-01 00:30", timezone="Asia/Kolkata")
    result = hourly(kw)
    assert str(result.index[0]) == "2024-01-01 00:00:00+05:30"
    assert result["2024-01-02 18:00":"2024-01-02 19:00"].tolist() == pytest.approx([0.3, 2.0])


def test_a_gap_of_an_hour_is_interpolated():
    kw = home()
    kw["2024-01-03 09:45"], kw["2024-01-03 11:00"] = 1.0, 6.0
    kw["2024-01-03 10:00":"2024-01-03 10:45"] = np.nan
    result = cleaned(a=kw)
    assert result.readings.to_frame().loc["2024-01-03 10:00", "a"] == (2 + 3 + 4 + 5) / 4
    assert np.isnan(result.measured.to_frame().loc["2024-01-03 10:00", "a"])
    assert result.repairs.loc["a", "interpolated"] == 4


def test_a_gap_of_a_day_comes_from_the_same_wall_clock_hours_a_week_before():
    kw = home(start="2024-03-20", days=21, timezone="Europe/London")
    kw["2024-03-26 07:00":"2024-03-26 07:45"] = 5.0
    kw["2024-04-02"] = np.nan
    result = cleaned(a=kw)
    assert result.readings.to_frame().loc["2024-04-02 07:00", "a"] == 5.0
    assert result.repairs.loc["a", "from_last_week"] == 96


def test_nothing_is_invented_for_long_gaps_a_late_start_or_an_early_stop():
    kw = home(days=28)
    kw["2024-01-10":"2024-01-11 00:45"] = np.nan
    kw[:"2024-01-01 00:45"] = np.nan
    kw["2024-01-28 12:00":] = np.nan
    assert hourly(kw).isna().sum() == 25 + 1 + 12


def test_every_excluded_meter_has_its_reason():
    kw = home()
    result = cleaned(good=kw, blank=kw * np.nan, zero=kw * 0, stuck=kw * 0 + 0.7, new=kw[-300:])
    assert list(result.readings.meter_ids) == ["good"]
    assert {meter: reason.split(":")[0] for meter, reason in reasons(result).items()} == {
        "blank": "no readings",
        "zero": "all readings are zero",
        "stuck": "constant load, which has no weekly shape",
        "new": "too short a history",
    }


@pytest.mark.parametrize(
    ("days", "late_start", "message"),
    [(366, "2024-03-15", "10 of 12"), (182, "2024-02-15", "5 of 6"), (31, "2024-01-15", "1 of 1")],
)
def test_the_ten_months_rule_scales_with_the_span(days, late_start, message):
    kw = home(days=days, step="1h")
    assert message in reasons(cleaned(10, whole=kw, late=kw[late_start:])).pop("late")
    assert list(cleaned(10, whole=kw, late=kw[late_start:]).readings.meter_ids) == ["whole"]
    assert cleaned(whole=kw, late=kw[late_start:]).excluded.empty


def test_blocks_on_disk_give_the_same_result(monkeypatch):
    rng = np.random.default_rng(0)
    kw = pd.DataFrame({f"m{n}": home() * rng.uniform(1, 2, len(home())) for n in range(7)})
    kw = kw.mask(rng.random(kw.shape) < 0.1)
    whole = repair(gl.Readings.from_frame(kw))
    monkeypatch.setattr(blocks, "BLOCK_VALUES", 3000)
    monkeypatch.setattr(blocks, "MEMORY_BYTES", 0)
    split = repair(gl.Readings.from_frame(kw))
    assert len(split.readings.parts) == 4
    pd.testing.assert_frame_equal(split.readings.to_frame(), whole.readings.to_frame())
    pd.testing.assert_frame_equal(split.repairs, whole.repairs)


@pytest.mark.parametrize(
    ("lost", "kept"),
    [
        (["2022-01", "2022-12"], True),
        (["2022-06"], False),
        (["2022-11", "2022-12", "2023-01", "2023-02"], True),
        (["2023-01", "2023-02", "2023-03"], False),
        (["2024-01"], True),
    ],
)
def test_ten_complete_months_must_follow_one_another_in_each_year(lost, kept):
    hours = pd.date_range("2022-01-01", "2024-03-01", freq="h", inclusive="left")
    kw = pd.Series(1.0 + hours.hour, hours)
    found = cleaned(10, a=kw.mask(hours.strftime("%Y-%m").isin(lost)), b=kw)
    assert ("a" in found.readings.meter_ids) == kept
