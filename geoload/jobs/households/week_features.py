"""The 91 features of single weeks. `week` is always kW by (week, day from Monday, half hour)."""

import numpy as np

from geoload.jobs.households.smoothing import loess, stl_remainder

Columns = dict[str, np.ndarray]

DAYS = {"": slice(0, 7), "weekday_": slice(0, 5), "weekend_": slice(5, 7)}
WINDOWS = {
    "night": slice(2, 12),
    "morning": slice(12, 20),
    "noon": slice(20, 28),
    "afternoon": slice(28, 36),
    "evening": slice(36, 44),
}
NINE_SLOTS = {
    name: slice(window.start, window.start + 9)
    for name, window in WINDOWS.items()
    if name != "afternoon"
}
RATIO_CAP = 10
LAGS = range(7)
NOISE = 1e-9
"""Differences below this are rounding error: they make no peak and no denominator."""

NEED_HALF_HOURS = [
    *(f"{window}_over_min_kwh" for window in NINE_SLOTS),
    *(f"{pair}_over_min" for pair in ("evening_to_noon", "morning_to_noon", "noon_to_night")),
    *("smoothed_max_kw", "total_change_kw", "small_change_kw", "large_change_kw"),
    *("day_to_day_gap_kw", "day_to_day_loose_gap_kw", "peaks", "small_peaks"),
    *("wide_peaks", "wide_peak_slots", "top_three_spread_slots"),
]


def week_features(week: np.ndarray) -> Columns:
    """Return each feature's value in each week; NaN where it is undefined."""
    levels = _levels(week)
    others = (_over_minimum, _statistics, _correlations, _timing, _peaks, _base_load)
    return levels | _ratios(levels) | {k: v for part in others for k, v in part(week).items()}


def divide(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """Divide where the denominator is positive; NaN elsewhere."""
    return top / np.where(bottom > NOISE, bottom, np.nan)


def _known_mean(values: np.ndarray) -> np.ndarray:
    return divide(np.nansum(values, axis=1), (~np.isnan(values)).sum(axis=1))


def _flat(days: np.ndarray) -> np.ndarray:
    return days.reshape(len(days), days.shape[1] * days.shape[2])


def _levels(week: np.ndarray) -> Columns:
    found = {}
    for part, days in DAYS.items():
        kw = _flat(week[:, days])
        found[f"{part}mean_kw"] = kw.mean(axis=1)
        for name, window in WINDOWS.items():
            found[f"{part}{name}_kw"] = week[:, days, window].mean(axis=(1, 2))
        found[f"{part}min_kw"], found[f"{part}max_kw"] = kw.min(axis=1), kw.max(axis=1)
        found[f"{part}variance"] = kw.var(axis=1, ddof=1)
    return found


def _ratios(levels: Columns) -> Columns:
    found = {}
    for part in DAYS:
        for top, bottom in (("night", "mean"), ("morning", "noon"), ("evening", "noon")):
            ratio = divide(levels[f"{part}{top}_kw"], levels[f"{part}{bottom}_kw"])
            found[f"{part}{top}_to_{bottom}"] = ratio
    for name in (*(f"{level}_kw" for level in (*WINDOWS, "min", "max")), "variance"):
        ratio = divide(levels[f"weekday_{name}"], levels[f"weekend_{name}"])
        found[f"{name.removesuffix('_kw')}_weekday_to_weekend"] = ratio
    return found | {
        "min_weekday_to_weekend": np.nan_to_num(found["min_weekday_to_weekend"], nan=1),
        "mean_to_max": divide(levels["mean_kw"], levels["max_kw"]),
        "min_to_mean": divide(levels["min_kw"], levels["mean_kw"]),
        "day_minus_night_kw": _daytime_kw(levels) - levels["night_kw"],
    }


def _daytime_kw(levels: Columns) -> np.ndarray:
    """Return the mean from 06:00 to 22:00, which four windows of equal length cover."""
    return np.mean([levels[f"{name}_kw"] for name in WINDOWS if name != "night"], axis=0)


def _over_minimum(week: np.ndarray) -> Columns:
    over_week = week[:, :5] - week.min(axis=(1, 2), keepdims=True)
    over_day = week[:, :5] - week[:, :5].min(axis=2, keepdims=True)
    sums = {name: over_day[..., window].sum(axis=2) for name, window in NINE_SLOTS.items()}
    ratios = {"max_to_mean": divide(over_day.max(axis=2), over_day.mean(axis=2))}
    for top, bottom in (("evening", "noon"), ("morning", "noon"), ("noon", "night")):
        # Some use against none is as high as a ratio gets, and the cap then applies.
        unbounded = (sums[top] > NOISE) & (sums[bottom] <= NOISE)
        ratios[f"{top}_to_{bottom}"] = np.where(unbounded, np.inf, divide(sums[top], sums[bottom]))
    return {
        f"{name}_over_min_kwh": over_week[..., window].sum(axis=2).mean(axis=1) / 2
        for name, window in NINE_SLOTS.items()
    } | {f"{name}_over_min": np.minimum(_known_mean(r), RATIO_CAP) for name, r in ratios.items()}


def _statistics(week: np.ndarray) -> Columns:
    kw, work = _flat(week), week[:, :5]
    quartiles = np.quantile(np.sort(kw), [0.25, 0.5, 0.75], axis=1)
    changes = np.sort(np.abs(np.diff(kw)))
    small, large = np.quantile(changes, [0.2, 0.6], axis=1)
    smoothed = (work[..., :-2] + 2 * work[..., 1:-1] + work[..., 2:]) / 4
    gaps = np.abs([work[:, :-1, 1:-1] - work[:, 1:, at : at + 46] for at in range(3)])
    return {
        "lower_quartile_kw": quartiles[0],
        "median_kw": quartiles[1],
        "upper_quartile_kw": quartiles[2],
        "daily_min_kw": week.min(axis=2).mean(axis=1),
        "daily_max_kw": week.max(axis=2).mean(axis=1),
        "smoothed_max_kw": smoothed.max(axis=2).mean(axis=1),
        "zero_slots": (kw == 0).sum(axis=1),
        "total_change_kw": changes.sum(axis=1),
        "small_change_kw": small,
        "large_change_kw": large,
        "day_to_day_gap_kw": gaps.sum(axis=3).min(axis=0).mean(axis=1),
        "day_to_day_loose_gap_kw": gaps.min(axis=0).sum(axis=2).mean(axis=1),
        "remainder_variance": (kw @ stl_remainder().T).var(axis=1, ddof=1),
    }


def _unit(curves: np.ndarray) -> np.ndarray:
    """Centre curves and give them length 1, so that a dot product is a correlation."""
    centred = curves - curves.mean(axis=-1, keepdims=True)
    return divide(centred, np.linalg.norm(centred, axis=-1, keepdims=True))


def _lagged(curves: np.ndarray) -> np.ndarray:
    length = curves.shape[1]
    return np.mean([(curves[:, k:] * curves[:, : length - k]).sum(axis=1) for k in LAGS], axis=0)


def _correlations(week: np.ndarray) -> Columns:
    days = _unit(week)
    # The mean over all pairs of days is the product of the mean day with itself.
    work, rest = days[:, :5].mean(axis=1), days[:, 5:].mean(axis=1)
    both = _unit(week[:, :5].mean(axis=1)) * _unit(week[:, 5:].mean(axis=1))
    return {
        "weekday_correlation": (work**2).sum(axis=1),
        "weekend_correlation": (rest**2).sum(axis=1),
        "weekday_weekend_correlation": both.sum(axis=1),
        "autocorrelation": _lagged(_unit(_flat(week))),
        "weekday_autocorrelation": _lagged(work),
    }


def _timing(week: np.ndarray) -> Columns:
    kw, work = _flat(week), week[:, :5]
    base = 2 * work.min(axis=2, keepdims=True) + 0.1
    top_three = np.argsort(-work, axis=2, kind="stable")[..., :3]
    return {
        "slots_above_base": (work > base).sum(axis=2).mean(axis=1),
        "slots_above_1kw": (kw > 1).sum(axis=1),
        "slots_above_2kw": (kw > 2).sum(axis=1),
        "slots_above_mean": (kw > kw.mean(axis=1, keepdims=True) + NOISE).sum(axis=1),
        "slot_of_max": kw.argmax(axis=1) + 1,
        "slot_of_min": kw.argmin(axis=1) + 1,
        "top_three_spread_slots": 2 * np.ptp(top_three, axis=2).mean(axis=1),
    }


def _tops(curves: np.ndarray) -> np.ndarray:
    """Mark the points from which a curve falls after it last rose. A plateau is one top."""
    steps = np.diff(curves)
    moves = np.abs(steps) > NOISE
    last_move = np.maximum.accumulate(moves * np.arange(steps.shape[1]), axis=1)
    rose = np.take_along_axis(steps > NOISE, last_move, axis=1)
    return np.pad(rose[:, :-1] & (steps[:, 1:] < -NOISE), ((0, 0), (1, 1)))


def _peaks(week: np.ndarray) -> Columns:
    kw, work = _flat(week), _flat(week[:, :5])
    small, big = (_tops(work @ loess(240, window).T).sum(axis=1) for window in (4, 12))
    high = np.pad(kw > kw.max(axis=1, keepdims=True) / 2, ((0, 0), (1, 1)))
    wide = high[:, 1:-1] & (high[:, :-2] | high[:, 2:])
    runs = (wide & ~high[:, :-2]).sum(axis=1)
    return {
        "peaks": small,
        "small_peaks": small,
        "big_peaks": big,
        "wide_peaks": runs,
        "wide_peak_slots": wide.sum(axis=1) / np.maximum(runs, 1),
    }


def _first(marked: np.ndarray, most: int) -> np.ndarray:
    """Return the position, from 1, of each first mark; `most` where it is later or absent."""
    return np.where(marked.any(axis=-1), np.minimum(marked.argmax(axis=-1) + 1, most), most)


def _base_load(week: np.ndarray) -> Columns:
    rising, each = np.sort(_flat(week[:, :5])), np.arange(len(week))
    curve = divide(rising, rising[:, -1:])
    slope = 60 * (curve[:, 2:] - curve[:, :-2])
    at_base = _first(slope[:, 19:] > 1, 210)
    base_kw = rising[each, at_base + 19]
    steady = _first(_tops(-slope @ loess(238, 47).T)[:, 1:], 230)
    above = week[:, :5, 9:] > base_kw[:, np.newaxis, np.newaxis]
    return {
        "base_slots": at_base,
        "base_share": curve[each, at_base + 19],
        "base_kw": base_kw,
        "steady_slots": steady,
        "steady_share": curve[each, steady - 1],
        "first_slot_above_base": _first(above, 48).mean(axis=1),
    }
