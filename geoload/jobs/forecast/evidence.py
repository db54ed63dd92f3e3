"""The part of a report that says how well past weeks were forecast."""

from collections.abc import Iterator

import pandas as pd

from geoload.core.errors import count
from geoload.core.findings import Finding
from geoload.forecast import Forecast
from geoload.forecast.findings import in_company, named_sums
from geoload.forecast.horizon import WEEK, spelt
from geoload.forecast.trial import SAVED
from geoload.report import Section, Table
from geoload.report.words import day

COMPANY = ["Own history", "With zone neighbours", "With random strangers"]
LEVELS = {"meter": "Meters", "type": "Types", "zone": "Zones"}
AGAINST = {"relative_mae": ("MAE against last week", ".3f")}
COVERAGE = {"coverage": ("Within p10 to p90", ".0%")}
SMAPE = {
    "type": ("Type", ""),
    "meters": ("Meters", ",.0f"),
    "smape_alone": (COMPANY[0], ".2f"),
    "smape_neighbours": (COMPANY[1], ".2f"),
    "smape_saved": ("Points saved", "+z.2f"),
    "smape_strangers": (COMPANY[2], ".2f"),
}


def evidence_findings(forecast: Forecast) -> Iterator[Finding]:
    if str(forecast.blend) != forecast.model:
        yield Finding(
            "blend", f"The forecast is made by {forecast.blend}.", **forecast.blend.shares
        )
    error = forecast.scores.set_index("model")["relative_mae"].dropna()
    if forecast.model in error:
        ratio = error[forecast.model]
        text = (
            f"On {_tests(forecast)}, {forecast.model} had {ratio:.2f} "
            "times the error of repeating last week"
        )
        if forecast.model != "median-days":
            text += f", and the median of like days {error['median-days']:.2f} times"
        yield Finding("forecast_error", f"{text}.", relative_mae=ratio)
    sums = forecast.scores_by_level.query("model == @forecast.model").set_index("level")
    words = named_sums(forecast.sampled)
    ratios = sums["relative_mae"].reindex(words).dropna()
    if len(ratios):
        told = " and ".join(f"{ratio:.2f} for {words[level]}" for level, ratio in ratios.items())
        yield Finding(
            "sum_errors", f"On summed load, its error against last week's was {told}.", **ratios
        )
    peaks = forecast.scores.set_index("model").reindex([forecast.model]).iloc[0]
    if pd.notna(peaks["relative_peak_mae"]):
        yield Finding(
            "peak_scores",
            f"The meters' forecast peaks had {peaks['relative_peak_mae']:.2f} times the error of "
            f"last week's, and p90 held {peaks['peak_coverage']:.0%} of the real ones.",
            **peaks[["relative_peak_mae", "peak_coverage"]],
        )
    if len(forecast.company):
        text = f"Zone neighbours {in_company(forecast.company)}"
        yield Finding("neighbours", text, mae_ratio=forecast.company["mae_ratio"][1])


def _tests(forecast: Forecast) -> str:
    sample = f" for a sample of {count(forecast.sampled, 'meter')}" if forecast.sampled else ""
    return _weeks_tested(forecast) + sample


def _weeks_tested(forecast: Forecast) -> str:
    number = len(forecast.origins)
    if forecast.model == SAVED:
        return f"{count(number, 'forecast')} since its training"
    if forecast.horizon.length == WEEK:
        return count(number, "held-out week")
    return f"{count(number, 'held-out forecast')} of {spelt(forecast.horizon.length)}"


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
        "peak_mae": ("Peak error, kW", ",.3f"),
        **COVERAGE,
    }
    levels = forecast.scores_by_level[forecast.scores_by_level["model"] == forecast.model]
    named = LEVELS | {"area": named_sums(forecast.sampled)["area"].capitalize()}
    by_level = {
        "level": ("Load of", ""),
        **AGAINST,
        "relative_rmse": ("RMSE against last week", ".3f"),
        **COVERAGE,
        "relative_peak_mae": ("Peak error against last week", ".3f"),
        "peak_coverage": ("Peaks below p90", ".0%"),
    }
    by_week = {
        "week": ("From", ""),
        **AGAINST,
        "bias": ("Total energy missed by", "+.1%"),
        "last_bias": ("Last week's total missed by", "+.1%"),
        **COVERAGE,
    }
    return Section(
        title,
        [
            f"These are the scores of {_tests(forecast)}. Each was made from earlier readings "
            "alone, and scored on what was then measured."
            + (" auto chose from earlier weeks alone." if forecast.model == "auto" else ""),
            Table(forecast.scores, columns),
            f"The scores of {forecast.model} for summed load, and in each week:",
            Table(levels.assign(level=levels["level"].map(named)), by_level),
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
    by_type = forecast.smape_by_type
    types = by_type["type"]
    return [
        "Do neighbours pay? Strangers are the same meters, dealt into the zones at random. They "
        "show what any other meters tell, such as that the week was cold.",
        Table(forecast.company.assign(reads=COMPANY), columns),
        "As in the paper's Table 7, the mean sMAPE in per cent of each type's tested meters that "
        f"lie within a zone's outline{':' if len(by_type) else '. There are none.'}",
        Table(by_type.assign(type=types.astype("str").where(types.notna(), "All")), SMAPE),
    ]
