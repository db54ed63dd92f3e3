"""What a planner should know before relying on a forecast, in sentences."""

from collections.abc import Iterator

import pandas as pd

from geoload.core.errors import count
from geoload.core.findings import Finding
from geoload.core.readings import HOUR
from geoload.forecast.backtest import Backtest
from geoload.forecast.blend import OWN, Blend
from geoload.forecast.history import History
from geoload.forecast.horizon import Horizon
from geoload.forecast.models.catalogue import AUTO, BASELINES

LEAST_COVERAGE = 0.7
WORSE_PEAKS = 1.1
"""A few weeks have few peaks, so a smaller loss to last week's tells nothing."""

TIE = 1 - 1e-6
"""Two ways to one sum differ by rounding."""


def named_sums(sampled: int | None) -> dict[str, str]:
    """Name the summed loads that are scored. Those of a sample are not the area's."""
    if sampled:
        return {"zone": "the sample's sums by zone", "area": "the sample's total"}
    return {"zone": "the zones", "area": "the whole area"}


def on_the_test(tested: Backtest) -> Iterator[Finding]:
    plan, weeks = tested.plan, len(tested.origins)
    yield from tested.notes
    if not weeks:
        needed = "three" if plan.horizon.weeks == 1 else "four"
        why = f"No week could be held out (a test takes {needed} weeks of readings)"
        if plan.saved:
            why = "No new readings could be set against its last forecast"
        elif tested.notes or not plan.test_weeks:
            why = "No week was held out"
        yield Finding("untested", f"{why}, so the forecast is untested.")
        return
    if plan.issued and tested.issued_meters:
        yield Finding(
            "last_forecast",
            f"The forecast that was made from {tested.origins[0]:%Y-%m-%d %H:%M} is scored as it "
            f"stood, for {count(tested.issued_meters, 'meter')}, on the readings since.",
            start=tested.origins[0],
            meters=tested.issued_meters,
        )
    if not plan.saved and weeks + len(tested.notes) < plan.test_weeks:
        yield Finding(
            "few_test_weeks",
            f"The readings allow {weeks} of the {plan.test_weeks} held-out weeks asked for.",
            weeks=weeks,
        )
    if sampled := tested.sampled:
        text = f"The scores are those of a random sample of {sampled:,} meters."
        yield Finding("sampled_scores", text, meters=sampled)


def on_the_scores(name: str, by_level: pd.DataFrame, sampled: int | None) -> Iterator[Finding]:
    """Judge meters, zones and the area apart: errors that cancel in a sum decide nothing there."""
    for level, words in ({"meter": "single meters"} | named_sums(sampled)).items():
        scores = by_level[by_level["level"] == level].set_index("model")
        if name not in scores.index:
            continue
        mae = scores["mae"]
        if mae[best := mae[list(BASELINES)].idxmin()] < mae[name] * TIE:
            text = (
                f"For {words}, {name} lost to the baseline {best}: its mean absolute error was "
                f"{_above(mae[name], mae[best])}."
            )
            yield Finding("lost_to_baseline", text, level=level, baseline=best)
        if (ratio := scores["relative_peak_mae"][name]) > WORSE_PEAKS:
            text = (
                f"For {words}, the forecast peaks had {ratio:.2f} times the error of last week's."
            )
            yield Finding("peaks_lost_to_baseline", text, level=level, relative_peak_mae=ratio)
        if (coverage := scores["coverage"][name]) < LEAST_COVERAGE:
            text = f"For {words}, p10 to p90 held only {coverage:.0%} of the hours, and not 80%."
            yield Finding("low_coverage", text, level=level, coverage=coverage)


def _above(error: float, least: float) -> str:
    """
    >>> _above(1.04, 1), _above(1.0001, 1), _above(1, 0)
    ('4.0% higher', 'under 0.1% higher', 'above zero')
    """
    if not least:
        return "above zero"
    return f"{error / least - 1:,.1%} higher" if error >= 1.001 * least else "under 0.1% higher"


def on_the_choice(tested: Backtest, blend: Blend, history: History) -> Iterator[Finding]:
    if tested.plan.name == AUTO:
        yield from tested.candidates.notes
        yield from tested.standings.notes()
        *others, last = tested.candidates.fallback
        fallback = f"the mean of {', '.join(others)} and {last}" if others else last
        if not tested.standings.weeks:
            yield Finding(
                "auto_fallback",
                f"With no past week to choose on, auto took {fallback}.",
                model=fallback,
            )
        elif len(tested.standings.weeks) == len(tested.origins):
            yield (
                Finding(
                    "auto_first_week",
                    "auto had nothing to choose on before the first held-out week, so its score "
                    f"for that week is that of {fallback}.",
                )
            )
    if blend.reads_neighbours and not history.has_neighbours:
        yield Finding(
            "no_neighbours", "No meters share a zone, so each is forecast from its own history."
        )
    if len(tested.behind):
        yield _on_stale_meters(tested, blend, len(history.readings.meter_ids))


def _on_stale_meters(tested: Backtest, blend: Blend, meters: int) -> Finding:
    stale, company = len(tested.behind), tested.company_if_stale()
    sample = tested.candidates.meters
    among = f" in a sample of {sample:,}" if meters > sample else ""
    days = count(round(tested.behind.median() / 24), "day")
    text = (
        f"The last readings of {count(stale, 'meter')}{among} have not arrived, typically {days}."
    )
    if len(company):
        text += (
            " With as much hidden from other meters before the held-out weeks, their zone "
            f"neighbours' fresher readings {in_company(company)}"
        )
    elif blend.reads_neighbours:
        text += " What their neighbours' fresher readings gain was not tested."
    if not blend.reads_neighbours:
        text += " This forecast reads no neighbours; --model lstm does."
    ratios = dict(zip(("mae_ratio", "strangers"), company["mae_ratio"][1:], strict=False))
    return Finding("stale_meters", text, meters=stale, **ratios)


def in_company(company: pd.DataFrame) -> str:
    """Say what neighbours did to a model's error on own history, and then what strangers did."""
    _, zone, strangers = company.itertuples()
    outcome = "no clear gain" if round(zone.high, 3) >= 1 else "a gain"
    return (
        f"changed the error of {zone.model} by {zone.mae_ratio - 1:+z.1%} "
        f"({zone.low - 1:+z.1%} to {zone.high - 1:+z.1%}), which is {outcome}. Random "
        f"strangers changed it by {strangers.mae_ratio - 1:+z.1%}."
    )


def reads_weather(blend: Blend) -> bool:
    return not {name.removesuffix(OWN) for name in blend.shares} <= {*BASELINES, "paper-lstm"}


def on_the_weather(history: History, blend: Blend, tested: Backtest) -> Iterator[Finding]:
    if history.weather is None:
        return
    if not reads_weather(blend):
        yield Finding("weather_unused", f"{blend} does not read the weather.")
        return
    hours = Horizon(tested.plan.horizon.hours * HOUR).times(history.readings.end)
    if (known := int(history.weather_known(hours).sum())) < len(hours):
        last = history.weather.iloc[:, 0].loc[: hours[-1]].last_valid_index()
        ends = f"ends at {last:%Y-%m-%d %H:%M}, and " if last and last < hours[-1] else ""
        alike = ", and so were the same hours of held-out weeks" if tested.origins else ""
        yield Finding(
            "weather_partial",
            f"The weather table {ends}covers {count(known, 'hour')} of the coming {len(hours)}. "
            f"The others are forecast without weather{alike}. Add a weather forecast up to "
            f"{hours[-1]:%Y-%m-%d %H:%M}.",
            hours=known,
        )
    if known and len(tested.origins) > bool(tested.issued_meters):
        yield (
            Finding(
                "weather_observed",
                "The held-out weeks were forecast with their observed weather. A weather forecast "
                "is less exact, so expect a larger error.",
            )
        )


def on_the_meters(silent: int, newcomers: int) -> Iterator[Finding]:
    if silent:
        text = (
            f"The last readings of {count(silent, 'meter')} are lost. Their forecast rests on "
            "their earlier habits and on how the others have changed since."
        )
        yield Finding("lost_readings", text, meters=silent)
    if newcomers:
        text = f"Forecast from its zone, with under a day read: {count(newcomers, 'meter')}."
        yield Finding("newcomers", text, meters=newcomers)
