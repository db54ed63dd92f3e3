"""Errors as sums, which add up over meters and weeks, and the scores made from them."""

import numpy as np
import pandas as pd

from geoload.core.readings import HOUR
from geoload.forecast.interface import QUANTILES, Prediction
from geoload.forecast.peaks import Peaks

SUMS = [
    *("hours", "absolute", "squared", "relative", "pinball", "covered"),
    *("expected", "actual", "highest", "peak", "peak_covered", "peaks"),
]
YARDSTICK = "last-week"
RESAMPLES = 1000

KNOWN_FOR_A_PEAK = 0.9
"""The share of its intervals that must be measured for a forecast's peak to be scored."""

COMPANY = ("smape_alone", "smape_neighbours", "smape_strangers")

DailyErrors = dict[str, pd.DataFrame]
"""Each model's absolute errors in one week, with a row per meter and a column per day."""


def error_sums(
    prediction: Prediction, peaks: Peaks, actual: np.ndarray, step: pd.Timedelta
) -> pd.DataFrame:
    """Sum each row's errors over the hours in which `actual` is not NaN.

    Each error judges the figure that is meant to minimize it: absolute errors the median, and
    squared error, bias and peak error the expected value.
    """
    known = ~np.isnan(actual)
    kw, p10, p50, p90, true = (np.where(known, part, 0.0) for part in (*prediction, actual))
    absolute, level = np.abs(p50 - true), (np.abs(p50) + np.abs(true)) / 2
    misses = (true - p10, true - p50, true - p90)
    pinball = sum(miss * (q - (miss < 0)) for q, miss in zip(QUANTILES, misses, strict=True)) / 3
    hourly = [
        known,
        absolute,
        np.square(kw - true),
        absolute / np.where(level > 0, level, 1),
        pinball,
        known & (p10 <= true) & (true <= p90),
        kw,
        true,
    ]
    sums = [np.sum(part, axis=1, dtype=float) * (step / HOUR) for part in hourly]
    highest, peak = (np.max(part, axis=1, where=known, initial=-1e30) for part in (kw, true))
    of_peak = [np.abs(highest - peak), np.abs(peaks.peak_p50 - peak), peak <= peaks.peak_p90, 1]
    whole = known.mean(axis=1) >= KNOWN_FOR_A_PEAK
    columns = [*sums, *(np.where(whole, part, 0) for part in of_peak)]
    return pd.DataFrame(np.column_stack(columns), columns=SUMS)


def score_table(sums: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Turn rows of sums into a row of scores for each model and each value of the columns `by`."""
    total = sums.groupby([*by, "model"], sort=False)[SUMS].sum().astype(float).query("hours > 0")
    hours = total["hours"]
    scores = pd.DataFrame(
        {
            "mae": total["absolute"] / hours,
            "rmse": np.sqrt(total["squared"] / hours),
            "smape": 100 * total["relative"] / hours,
            "bias": (total["expected"] - total["actual"])
            / total["actual"].abs().replace(0, np.nan),
            "pinball": total["pinball"] / hours,
            "coverage": total["covered"] / hours,
            "peak_error": total["highest"] / total["peaks"],
            "peak_mae": total["peak"] / total["peaks"],
        }
    )
    is_yardstick = pd.Series(scores.index.get_level_values("model") == YARDSTICK, scores.index)
    groups = [scores.index.get_level_values(name) for name in by] or np.zeros(len(scores))
    yardstick = scores.abs().where(is_yardstick, axis=0).groupby(groups).transform("max")
    # The rule to beat takes last week's peak as it is.
    yardstick["peak_mae"] = yardstick["peak_error"]
    relative = (scores.abs() / yardstick.replace(0, np.nan)).add_prefix("relative_")
    scores["peak_coverage"] = total["peak_covered"] / total["peaks"]
    return scores.join(relative).assign(hours=np.ceil(hours).astype(int)).reset_index()


def smape_by_type(sums: pd.DataFrame, models: pd.Series, types: pd.Series) -> pd.DataFrame:
    """Average the meters' sMAPE by type, as Table 7 of the paper does. The last row has all.

    `models` names a model alone, with neighbours and with strangers, or is empty.
    """
    columns = ["type", "meters", *COMPANY, "smape_saved"]
    if models.empty or sums.empty:
        return pd.DataFrame(columns=columns)
    total = sums.groupby(["id", "model"])[["relative", "hours"]].sum().astype(float)
    smape = (100 * total["relative"] / total["hours"]).unstack()[models].set_axis(COMPANY, axis=1)
    by_type = smape.groupby(types.reindex(smape.index).astype("Int64").rename("type"))
    rows = by_type.mean().assign(meters=by_type.size()).reset_index()
    table = pd.concat([rows, smape.mean().to_frame().T.assign(meters=len(smape))])
    table["smape_saved"] = table["smape_alone"] - table["smape_neighbours"]
    return table[columns].reset_index(drop=True)


def point_scores(predicted: np.ndarray, actual: np.ndarray) -> dict[str, float]:
    """Score one series of forecasts where `actual` is known. MAPE leaves out zero load.

    >>> scores = point_scores(np.array([1.0, 2, 3, 9]), np.array([0, 2, 4, np.nan]))
    >>> [round(scores[name], 3) for name in ("mae", "mape", "mape_left_out", "r2")]
    [0.667, 12.5, 1, 0.75]
    """
    true = np.asarray(actual, float)
    miss, true = (np.asarray(predicted, float) - true)[~np.isnan(true)], true[~np.isnan(true)]
    mse, loaded = float(np.mean(miss**2)), true != 0
    return {
        "mae": float(np.abs(miss).mean()),
        "mse": mse,
        "rmse": mse**0.5,
        "mape": float(100 * np.abs(miss[loaded] / true[loaded]).mean()) if loaded.any() else np.nan,
        "mape_left_out": int((~loaded).sum()),
        "r2": float(1 - mse / true.var()) if true.var() > 0 else np.nan,
        "points": len(true),
    }


def ratios_to_first(weeks: list[DailyErrors], seed: int) -> pd.DataFrame:
    """Divide each model's error by the first's, with a 90% interval.

    Meters and days are both resampled, since a cold day moves all meters and an odd meter is odd on
    all days.
    """
    if not weeks:
        return pd.DataFrame(columns=["model", "mae_ratio", "low", "high"])
    daily = {name: pd.concat([week[name] for week in weeks], axis=1) for name in weeks[0]}
    errors = np.stack([table.fillna(0).to_numpy(float) for table in daily.values()])
    rng = np.random.default_rng(seed)
    meters, days = (rng.multinomial(n, np.full(n, 1 / n), RESAMPLES) for n in errors.shape[1:])
    drawn, whole = ((meters @ errors) * days).sum(axis=2), errors.sum(axis=(1, 2))
    tiny = np.finfo(np.float32).tiny  # So that no error against no error is a tie.
    low, high = np.quantile((drawn + tiny) / (drawn[0] + tiny), [0.05, 0.95], axis=1)
    ratio = (whole + tiny) / (whole[0] + tiny)
    return pd.DataFrame({"model": list(daily), "mae_ratio": ratio, "low": low, "high": high})
