"""The part of a report that says how well past weeks were forecast."""

from collections.abc import Iterator

import pandas as pd

from geoload.core.errors import count
from geoload.core.findings import Finding
from geoload.forecast import Forecast
from geoload.forecast.findings import SUMS
from geoload.report import Section, Table
from geoload.report.words import day

COMPANY = ["Own history", "With zone neighbours", "With random strangers"]
LEVELS = {"meter": "Meters", "type": "Types", "zone": "Zones", "area": "The whole area"}
AGAINST = {"relative_mae": ("MAE against last week", ".3f")}
COVERAGE = {"coverage": ("Within p10 to p90", ".0%")}


def evidence_findings(forecast: Forecast) -> Iterator[Finding]:
    if str(forecast.blend) != forecast.model:
        yield Finding(
            "blend", f"The forecast is made by {forecast.blend}.", **forecast.blend.shares
        )
    error = forecast.scores.set_index("model")["relative_mae"].dropna()
    if forecast.model in error:
        ratio = error[forecast.model]
        text = (
            f"On {count(len(forecast.origins), 'held-out week')}, {forecast.model} had {ratio:.2f} "
            "times the error of repeating last week"
        )
        if forecast.model != "median-days":
            text += f", and the median of like days {error['median-days']:.2f} times"
        yield Finding("forecast_error", f"{text}.", relative_mae=ratio)
    sums = forecast.scores_by_level.query("model == @forecast.model").set_index("level")
    ratios = sums["relative_mae"].reindex(SUMS).dropna()
    if len(ratios):
        told = " and ".join(f"{ratio:.2f} for {SUMS[level]}" for level, ratio in ratios.items())
        yield Finding(
            "sum_errors", f"On summed load, its error against last week's was {told}.", **ratios
        )
    if len(forecast.company):
        _, zone, strangers = forecast.company.itertuples()
        outcome = "no clear gain" if round(zone.high, 3) >= 1 else "a gain"
        yield (
            Finding(
                "neighbours",
                f"Zone neighbours changed the error of {zone.model} by {zone.mae_ratio - 1:+z.1%} "
                f"({zone.low - 1:+z.1%} to {zone.high - 1:+z.1%}), which is {outcome}. Random "
                f"strangers changed it by {strangers.mae_ratio - 1:+z.1%}.",
                mae_ratio=zone.mae_ratio,
            )
        )


def evidence_section(forecast: Forecast) -> Section:
    title = "How well past weeks were forecast"
    if not forecast.origins:
        return Section(title, ["No week was held out, so there are no scores."])
    columns = {
        "model": ("Model", ""),
        **AGAINST,
        "mae": ("MAE, kW", ",.3f"),
        "rmse": ("RMSE, kW", ",.3f"),
        "smape": ("sMAPE, %", ".1f"),
        "bias": ("Bias", "+.1%"),
        "pinball": ("Pinball, kW", ",.3f"),
        "peak_error": ("Peak error, kW", ",.3f"),
        **COVERAGE,
    }
    levels = forecast.scores_by_level[forecast.scores_by_level["model"] == forecast.model]
    by_level = {
        "level": ("Load of", ""),
        **AGAINST,
        "relative_rmse": ("RMSE against last week", ".3f"),
        "relative_peak_error": ("Peak error against last week", ".3f"),
        **COVERAGE,
    }
    by_week = {
        "week": ("Week from", ""),
        **AGAINST,
        "bias": ("Total energy missed by", "+.1%"),
        "last_bias": ("Last week's total missed by", "+.1%"),
        **COVERAGE,
    }
    return Section(
        title,
        [
            "Each model was trained on the readings before each held-out week, and scored on that "
            "week's measured hours."
            + (" auto chose from earlier weeks alone." if forecast.model == "auto" else ""),
            Table(forecast.scores, columns),
            f"The scores of {forecast.model} for summed load, and in each week:",
            Table(levels.assign(level=levels["level"].map(LEVELS)), by_level),
            Table(_weeks(forecast), by_week),
            *_company(forecast),
        ],
    )


def _weeks(forecast: Forecast) -> pd.DataFrame:
    weeks = forecast.scores_by_week.set_index(["model", "week"]).sort_index()
    own = weeks.loc[forecast.model].assign(last_bias=weeks.loc["last-week", "bias"])
    return own.assign(week=own.index.map(day))


def _company(forecast: Forecast) -> list[str | Table]:
    if forecast.company.empty:
        return ["Neighbours were not tested: that takes zones, and a model that reads them."]
    columns = {
        "reads": ("", ""),
        "model": ("Model", ""),
        "mae_ratio": ("MAE against own history", ".3f"),
        "low": ("90% interval, from", ".3f"),
        "high": ("to", ".3f"),
    }
    return [
        "Do neighbours pay? Strangers are the same meters, dealt into the zones at random. They "
        "show what any other meters tell, such as that the week was cold.",
        Table(forecast.company.assign(reads=COMPANY), columns),
    ]
