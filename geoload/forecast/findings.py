"""What a planner should know before relying on a forecast, in sentences."""

from collections.abc import Iterator

import pandas as pd

from geoload.core.errors import count
from geoload.core.readings import WEEK_HOURS
from geoload.forecast.backtest import Backtest
from geoload.forecast.blend import Blend
from geoload.forecast.history import History
from geoload.forecast.models.catalogue import AUTO, BASELINES

SUMS = {"zone": "the zones", "area": "the whole area"}
LEAST_COVERAGE = 0.7
TIE = 1 - 1e-6
"""Two ways to one sum differ by rounding."""


def on_the_test(tested: Backtest, scores: pd.DataFrame, meters: int) -> Iterator[str]:
    plan, weeks = tested.plan, len(tested.origins)
    yield from tested.notes
    if not weeks:
        if plan.saved:
            yield "No whole week of readings follows its training, so the forecast is untested."
        elif tested.notes or not plan.test_weeks:
            yield "No week was held out, so the forecast is untested."
        else:
            yield (
                "No week could be held out, so the forecast is untested. "
                "A test takes three weeks of readings."
            )
        return
    if weeks + len(tested.notes) < plan.test_weeks:
        yield f"The readings allow {weeks} of the {plan.test_weeks} held-out weeks asked for."
    if meters > tested.entrants.meters:
        yield f"The scores are those of a random sample of {tested.entrants.meters:,} meters."
    mae = scores.set_index("model")["mae"]
    if mae[best := mae[list(BASELINES)].idxmin()] < mae[plan.name]:
        yield (
            f"On the held-out weeks {plan.name} lost to the baseline {best}, with a mean absolute "
            f"error of {mae[plan.name]:.4g} kW against {mae[best]:.4g} kW."
        )


def on_the_sums(tested: Backtest, by_level: pd.DataFrame) -> Iterator[str]:
    """Judge the zones and the area apart: errors that cancel in a sum decide nothing there."""
    name = tested.plan.name
    for level, words in SUMS.items():
        scores = by_level[by_level["level"] == level].set_index("model")
        if name not in scores.index:
            continue
        mae = scores["mae"]
        if mae[best := mae[list(BASELINES)].idxmin()] < mae[name] * TIE:
            yield (
                f"For {words}, {name} lost to the baseline {best}, with a mean absolute error of "
                f"{mae[name]:,.4g} kW against {mae[best]:,.4g} kW."
            )
        if (coverage := scores["coverage"][name]) < LEAST_COVERAGE:
            yield f"For {words}, p10 to p90 held only {coverage:.0%} of the hours, and not 80%."


def on_the_choice(tested: Backtest, blend: Blend, history: History) -> Iterator[str]:
    if tested.plan.name == AUTO:
        yield from tested.entrants.notes
        (fallback,) = tested.entrants.fallback
        if not tested.weeks_known:
            yield f"With no past week to choose on, auto took {fallback}."
        elif tested.weeks_known == len(tested.origins):
            yield (
                f"auto had nothing to choose on before the first held-out week, so its score for "
                f"that week is that of {fallback}."
            )
    if blend.reads_neighbours and not history.has_neighbours:
        yield "No meters share a zone, so each is forecast from its own history."


def on_the_weather(history: History, blend: Blend, tested: Backtest) -> Iterator[str]:
    if history.weather is None:
        return
    if blend.shares.keys() <= {*BASELINES, "paper-lstm"}:
        yield f"{blend} does not read the weather."
        return
    known = int(history.weather.reindex(history.next_week).notna().any(axis=1).sum())
    if known < WEEK_HOURS and tested.origins:
        yield (
            f"The weather table covers {count(known, 'hour')} of the coming {WEEK_HOURS}. The "
            "others are forecast without weather, and so were the same hours of held-out weeks."
        )
    if known and tested.origins:
        yield (
            "The held-out weeks were forecast with their observed weather. A weather forecast is "
            "less exact, so expect a larger error."
        )
