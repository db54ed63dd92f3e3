from functools import cache
from itertools import combinations, groupby, product

import numpy as np
import pandas as pd
import pytest
from statsmodels.nonparametric.smoothers_lowess import lowess
from statsmodels.tsa.seasonal import STL
from statsmodels.tsa.stattools import acf

from geoload.core.readings import Readings
from geoload.jobs.households.home_features import household_features
from geoload.prepare.cleaning import mend
from geoload.sample.survey import sample_survey
from tests.builders import home


def features(**homes):
    return household_features(Readings.from_frame(pd.DataFrame(homes)))


@cache
def known_week():
    kw = home(7, "30min")
    kw = kw + np.random.default_rng(3).gamma(1, 0.25, 336)
    kw.iloc[[100, 101]] = 0.125, 0
    return kw.astype("float32").astype(float)


def hours(kw, start, end):
    hour = kw.index.hour + kw.index.minute / 60
    return kw[(hour >= start) & (hour < end)]


def smooth(values, span):
    return lowess(values, np.arange(len(values)), frac=span, it=0, return_sorted=False)


def tops(values):
    return [i for i in range(1, len(values) - 1) if values[i - 1] < values[i] > values[i + 1]]


def levels_by_hand(kw):
    parts = {"": kw, "weekday_": kw[:240], "weekend_": kw[240:]}
    windows = {"night": (1, 6), "morning": (6, 10), "noon": (10, 14)}
    windows |= {"afternoon": (14, 18), "evening": (18, 22), "mean": (0, 24)}
    e = {}
    for p, part in parts.items():
        e |= {f"{p}{w}_kw": hours(part, *span).mean() for w, span in windows.items()}
        e |= {f"{p}min_kw": part.min(), f"{p}max_kw": part.max(), f"{p}variance": part.var()}
        for a, b in [("night", "mean"), ("morning", "noon"), ("evening", "noon")]:
            e[f"{p}{a}_to_{b}"] = e[f"{p}{a}_kw"] / e[f"{p}{b}_kw"]
    for w in ["night", "morning", "noon", "afternoon", "evening", "min", "max"]:
        e[f"{w}_weekday_to_weekend"] = e[f"weekday_{w}_kw"] / e[f"weekend_{w}_kw"]
    days = [kw[at : at + 48] for at in range(0, 240, 48)]
    over = [day - day.min() for day in days]
    nine = {"night": (1, 5.5), "morning": (6, 10.5), "noon": (10, 14.5), "evening": (18, 22.5)}
    for w, span in nine.items():
        e[f"{w}_over_min_kwh"] = hours(kw[:240] - kw.min(), *span).sum() * 0.5 / 5
    for a, b in [("evening", "noon"), ("morning", "noon"), ("noon", "night")]:
        ratios = [hours(day, *nine[a]).sum() / hours(day, *nine[b]).sum() for day in over]
        e[f"{a}_to_{b}_over_min"] = min(10, np.mean(ratios))
    return e | {
        "max_to_mean_over_min": min(10, np.mean([day.max() / day.mean() for day in over])),
        "variance_weekday_to_weekend": kw[:240].var() / kw[240:].var(),
        "mean_to_max": kw.mean() / kw.max(),
        "min_to_mean": kw.min() / kw.mean(),
        "day_minus_night_kw": hours(kw, 6, 22).mean() - hours(kw, 1, 6).mean(),
    }


def shapes_by_hand(kw):
    days, wd = kw.reshape(7, 48), kw[:240]
    work, changes = days[:5], abs(np.diff(kw))
    runs = [n for high, run in groupby(kw > max(kw) / 2) if (n := len(list(run))) > 1 and high]
    gaps = [
        [[abs(work[d, t] - work[d + 1, t + s]) for t in range(1, 47)] for s in (-1, 0, 1)]
        for d in range(4)
    ]
    z = [(day - day.mean()) / day.std() for day in work]
    curve = np.sort(wd) / max(wd)
    slope = np.array([60 * (curve[i + 2] - curve[i]) for i in range(238)])
    base = next(n for n, rise in enumerate(slope[19:], 1) if rise > 1)
    base_kw = sorted(wd)[base + 20 - 1]
    steady = tops(-smooth(slope, 0.2))[0]
    stl = STL(kw, period=48, seasonal=49, trend=337, seasonal_deg=0).fit(inner_iter=2)
    return {
        "lower_quartile_kw": np.percentile(kw, 25),
        "median_kw": np.median(kw),
        "upper_quartile_kw": np.percentile(kw, 75),
        "daily_min_kw": np.mean([min(day) for day in days]),
        "daily_max_kw": np.mean([max(day) for day in days]),
        "smoothed_max_kw": np.mean([max(np.convolve(d, [0.25, 0.5, 0.25], "valid")) for d in work]),
        "zero_slots": 1,
        "total_change_kw": sum(changes),
        "small_change_kw": np.percentile(changes, 20),
        "large_change_kw": np.percentile(changes, 60),
        "day_to_day_gap_kw": np.mean([min(map(sum, pair)) for pair in gaps]),
        "day_to_day_loose_gap_kw": np.mean([sum(map(min, *pair)) for pair in gaps]),
        "remainder_variance": np.var(stl.resid, ddof=1),
        "weekday_correlation": np.corrcoef(work).mean(),
        "weekend_correlation": np.corrcoef(days[5:]).mean(),
        "weekday_weekend_correlation": np.corrcoef(sum(work), sum(days[5:]))[0, 1],
        "autocorrelation": acf(kw, nlags=6).mean(),
        "weekday_autocorrelation": np.mean(
            [a[k:] @ b[: 48 - k] / 48 for a, b, k in product(z, z, range(7))]
        ),
        "slots_above_base": np.mean([sum(day > 2 * min(day) + 0.1) for day in work]),
        "slots_above_1kw": sum(kw > 1),
        "slots_above_2kw": sum(kw > 2),
        "slots_above_mean": sum(kw > kw.mean()),
        "slot_of_max": list(kw).index(max(kw)) + 1,
        "slot_of_min": 102,
        "top_three_spread_slots": np.mean(
            [sum(abs(a - b) for a, b in combinations(day.argsort()[-3:], 2)) for day in work]
        ),
        "peaks": len(tops(smooth(wd, 0.02))),
        "small_peaks": len(tops(smooth(wd, 0.02))),
        "big_peaks": len(tops(smooth(wd, 0.05))),
        "wide_peaks": len(runs),
        "wide_peak_slots": np.mean(runs),
        "base_slots": base,
        "base_share": base_kw / max(wd),
        "base_kw": base_kw,
        "steady_slots": steady,
        "steady_share": curve[steady - 1],
        "first_slot_above_base": np.mean([list(d[9:] > base_kw).index(True) + 1 for d in work]),
    }


@pytest.mark.parametrize("lift", [0, 1])
def test_each_of_the_91_features_equals_its_direct_calculation(lift):
    kw = known_week() + lift
    expected = levels_by_hand(kw) | shapes_by_hand(kw.to_numpy()) | {"zero_slots": 1 - lift}
    assert len(expected) == 91
    assert features(a=kw).table.loc["a"].to_dict() == pytest.approx(expected, rel=1e-4)


def test_only_complete_weeks_are_averaged_and_other_homes_get_a_reason():
    kw = home(25, start="2023-12-28")
    kw[:"2023-12-31"] *= 9
    kw["2024-01-08":"2024-01-14"] *= 3
    kw["2024-01-02 03:00":"2024-01-02 05:00"] = np.nan
    kw["2024-01-16":"2024-01-16"] = np.nan
    found = features(a=kw, short=kw[:"2024-01-05"])
    assert found.table["mean_kw"].to_dict() == pytest.approx({"a": 2 * (3 * 2 + 21 * 0.3) / 24})
    assert found.excluded["meter_id"].tolist() == ["short"]
    assert "no complete week" in found.excluded["reason"][0]
    assert features(a=home(3)).table.shape == (0, 91)


@pytest.mark.parametrize("start", ["2024-03-25", "2024-10-21"])
@pytest.mark.parametrize("step", ["10min", "20min", "1h"])
def test_windows_follow_the_wall_clock_at_any_step(start, step):
    row = features(a=home(14, step, start, "Europe/Zurich")).table.loc["a"]
    assert row[["evening_kw", "night_kw"]].tolist() == pytest.approx([(3 * 2 + 0.3) / 4, 0.3])


def test_hourly_readings_leave_half_hour_features_blank_and_say_so():
    found = features(a=home(step="1h"))
    assert np.isnan(found.table.loc["a", "total_change_kw"])
    assert f"{found.table.loc['a'].isna().sum()} half-hour" in found.notes[0]


def test_idle_constant_and_exporting_homes_have_no_infinite_feature():
    table = features(idle=home() * 0, constant=home() * 0 + 0.7, exporting=-home()).table
    assert not np.isinf(table).any().any()
    assert table["peaks"][["idle", "constant"]].tolist() == [0, 0]
    assert table.loc["idle", "zero_slots"] == 336


def test_mending_removes_a_spike():
    kw = home()
    kw.iloc[200] = 9999
    table = household_features(mend(Readings.from_frame(kw.to_frame("a")))).table
    assert table.loc["a", "max_kw"] == 2


def test_the_sample_survey_shows_its_heating_at_night():
    readings, labels = sample_survey()
    kw = readings.pivot(index="timestamp", columns="meter_id", values="kW")
    table = household_features(Readings.from_frame(kw)).table
    night = table["night_kw"].groupby(labels.set_index("meter_id")["heating"]).mean()
    assert len(labels) < len(table)
    assert night["electric"] > 5 * night["other"]
