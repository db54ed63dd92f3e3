"""The coming week for every meter and zone, beside the scores of past weeks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from typing import Any

import pandas as pd

from geoload.core import progress
from geoload.core.display import Displayed, shown_axes
from geoload.core.errors import InputError, count
from geoload.core.excluded import exclude, exclude_each, exclude_where, first_reasons
from geoload.core.findings import Finding
from geoload.core.ids import is_among
from geoload.core.quantities import quantity
from geoload.core.readings import DAY, HOUR, WEEK_HOURS, Readings
from geoload.forecast import findings
from geoload.forecast.auto import TEST_METERS, Candidates, candidates_for
from geoload.forecast.backtest import WEEK, Backtest, Plan, last_origins
from geoload.forecast.blend import Blend
from geoload.forecast.history import SILENT, TOO_NEW, History, reasons_against
from geoload.forecast.interface import Prediction, predict_week
from geoload.forecast.models.catalogue import AUTO, check_model
from geoload.forecast.newcomers import from_zone
from geoload.forecast.predictions import MeterForecasts
from geoload.forecast.scores import score_table
from geoload.forecast.silent_meters import from_estimates
from geoload.forecast.sums import long_table, zones_and_area
from geoload.report.words import day


@dataclass(frozen=True, eq=False, repr=False)
class Forecast(Displayed):
    """The 168 hours after the last reading.

    Attributes
    ----------
    meters
        ``meter_id``, ``timestamp`` (the hour's start), the expected value ``kw``, and the
        quantiles ``kw_p10``, ``kw_p50`` and ``kw_p90``. It is built on first use.
    zones, area
        The same for each ``zone`` and for all meters. Their ``kw`` is the sum of their meters',
        and of the zones' members that the readings lack, if those are many.
    meter_ids, weeks
        The meters that have a forecast, and their values in blocks.
    scores
        A row per ``model``, over the meters and hours of the held-out weeks. Empty if no week
        could be held out.
    scores_by_week, scores_by_level, scores_in_detail
        The same for each ``week``; for each ``level`` (meter, type, zone and area); and for each
        ``id`` of each level.
    company
        One model's error on own history, with zone neighbours and with strangers, as a ratio to
        the first, with a 90% interval from ``low`` to ``high``. Empty without zones.
    origins
        The starts of the held-out weeks.
    excluded
        The meters without a forecast, and why.
    model, blend
        The name of what made the forecast, as in `scores`, and the fitted models behind it.
    notes
        What to know before relying on it, in sentences.
    """

    weeks: MeterForecasts
    zones: pd.DataFrame
    area: pd.DataFrame
    scores: pd.DataFrame
    scores_by_week: pd.DataFrame
    scores_by_level: pd.DataFrame
    scores_in_detail: pd.DataFrame
    company: pd.DataFrame
    origins: tuple[pd.Timestamp, ...]
    excluded: pd.DataFrame
    model: str
    blend: Blend
    notes: tuple[Finding, ...]

    @property
    def meter_ids(self) -> pd.Index:
        return self.weeks.meter_ids

    @cached_property
    def meters(self) -> pd.DataFrame:
        return self._rows(self.meter_ids, self.weeks.of(self.meter_ids))

    def meter_parts(self) -> Iterator[pd.DataFrame]:
        """Yield `meters` a part at a time. A city's has over a hundred million rows."""
        return (self._rows(meter_ids, week) for meter_ids, week in self.weeks)

    def plot(self, ax: Any = None) -> Any:
        """Draw the expected load of the area with its interval, and return the matplotlib axes."""
        area, ax = self.area.set_index("timestamp"), shown_axes(ax)
        area["kw"].plot(ax=ax, x_compat=True, xlabel="", ylabel="kW")
        ax.fill_between(area.index, area["kw_p10"], area["kw_p90"], alpha=0.25, linewidth=0)
        return ax

    def _overview(self) -> tuple[str, dict[str, str | None]]:
        kw, errors = self.area["kw"], self.scores.set_index("model")["relative_mae"]
        return f"{count(len(self.meter_ids), 'meter')}, from {day(self.area['timestamp'][0])}", {
            "energy": quantity(kw.sum(), "Wh"),
            "peak": quantity(kw.max(), "W"),
            "model": str(self.blend),
            "error": f"{errors[self.model]:.2f} of last week's" if len(errors) else "untested",
        }

    def _rows(self, meter_ids: pd.Index, week: Prediction) -> pd.DataFrame:
        times = pd.DatetimeIndex(self.area["timestamp"])
        return long_table(pd.CategoricalIndex(meter_ids), times, week)


def forecast_week(
    history: History, past: Callable[[pd.Timestamp], History], measured: Readings, plan: Plan
) -> Forecast:
    """Test the plan on the history's last weeks, then forecast the week after it.

    Parameters
    ----------
    history
        The repaired hourly readings, and the zones and the weather if there are any.
    past
        Gives the readings and zones as known at an earlier origin. Called once per week.
    measured
        The hourly values that were really measured. Only they are scored.
    """
    _check(history.readings, plan)
    with progress.stage("Checking the meters", 0, 0.02):
        reasons = _reasons(history)
    silent, new = (
        pd.Index(reasons["meter_id"][reasons["code"] == r.code]) for r in (SILENT, TOO_NEW)
    )
    silent = silent.intersection(history.account.current)
    ready = history.readings.meter_ids.difference(reasons["meter_id"])
    tested_at = 0.05 + 0.75 * (plan.test_weeks > 0) * 2000 / max(len(ready), 2000)
    with progress.stage("Testing on past weeks", 0.02, tested_at):
        tested = _backtest(history, past, measured, plan)
    with progress.stage("Training", tested_at, tested_at + 0.12):
        blend = plan.saved or Blend.fit(tested.shares(), history, plan.seed)
    with progress.stage("Forecasting", tested_at + 0.12, 0.98):
        weeks = _predict(history, blend, ready, silent, new)
    meter_ids = weeks.meter_ids
    sums = tested.sums()
    of_meters = sums[sums["level"] == "meter"]
    by_level = score_table(sums, ["level"])
    by_zone, area, on_totals = zones_and_area(history, weeks)
    notes = (
        *findings.on_the_test(tested, len(measured.meter_ids)),
        *findings.on_the_scores(plan.name, by_level),
        *findings.on_the_choice(tested, blend, history),
        *findings.on_the_weather(history, blend, tested),
        *findings.on_the_meters(len(silent), len(meter_ids) - len(ready) - len(silent)),
        *on_totals,
    )
    return Forecast(
        weeks=weeks,
        zones=by_zone,
        area=area,
        scores=score_table(of_meters, []),
        scores_by_week=score_table(of_meters, ["week"]),
        scores_by_level=by_level,
        scores_in_detail=score_table(sums, ["level", "id"]),
        company=tested.company(),
        origins=tuple(tested.origins),
        excluded=reasons[~is_among(pd.Index(reasons["meter_id"]), meter_ids)].reset_index(
            drop=True
        ),
        model=plan.name,
        blend=blend,
        notes=notes,
    )


def _backtest(
    history: History, past: Callable[[pd.Timestamp], History], measured: Readings, plan: Plan
) -> Backtest:
    chooses = plan.name == AUTO
    origins = last_origins(history.readings, plan.test_weeks + (chooses and plan.test_weeks > 0))
    if plan.learnt_until is not None:
        learnt_until = plan.learnt_until.tz_localize(None)
        origins = [origin for origin in origins if origin.tz_localize(None) >= learnt_until]
    if chooses:
        candidates = candidates_for(history, len(origins), plan.test_meters, plan.model_minutes)
    else:
        candidates = Candidates(
            () if plan.saved else (plan.model,), plan.test_meters or TEST_METERS, ()
        )

    def known_at(origin: pd.Timestamp) -> History:
        then = past(origin)
        weather = _weather_as_far(history, origin)
        return replace(history, readings=then.readings, meters=then.meters, weather=weather)

    tested = Backtest(plan, candidates)
    tested.run(known_at, measured, origins)
    return tested


def _weather_as_far(history: History, origin: pd.Timestamp) -> pd.DataFrame | None:
    """Show an earlier origin only those hours ahead for which the real one has weather."""
    if history.weather is None:
        return None
    known = history.weather.reindex(history.next_week).notna().to_numpy()
    week = history.weather.reindex(pd.date_range(origin, periods=WEEK_HOURS, freq="h"))
    return pd.concat([history.weather[history.weather.index < origin], week.where(known)])


def _predict(
    history: History, blend: Blend, ready: pd.Index, silent: pd.Index, new: pd.Index
) -> MeterForecasts:
    readings = history.readings.select(ready)
    predict = partial(predict_week, history, blend.predictor(history))
    ids = (part.meter_ids for part in readings.parts)
    weeks = MeterForecasts.keep(zip(ids, readings.map(predict, "Forecasting"), strict=True))
    others = chain(from_estimates(history, silent, blend), from_zone(history, new, weeks))
    return MeterForecasts(weeks.parts + MeterForecasts.keep(others).parts)


def _check(readings: Readings, plan: Plan) -> None:
    check_model(plan.model, len(readings.meter_ids))
    if plan.test_weeks < 0:
        raise InputError(f"--test-weeks is {plan.test_weeks}. Pass 0 or more.")
    if readings.step != HOUR:
        raise InputError("A history holds hourly readings. Clean them first.")
    if not readings.parts:
        raise InputError("No meter is left to forecast. Check the readings with geoload inspect.")
    # A week in which the clocks go forward is an hour short.
    if len(readings.times) * HOUR < WEEK - HOUR:
        raise InputError(
            f"The readings cover {len(readings.times) / 24:.1f} days, and a forecast needs "
            "seven. Add earlier readings; four weeks or more are best."
        )


def _reasons(history: History) -> pd.DataFrame:
    """List the meters that cannot be forecast from their own recent readings."""
    readings, account = history.readings, history.account
    checked = readings.map(partial(_block_reasons, history), "Checking the meters")
    reasons = first_reasons(exclude_each("forecast", readings.faults), *checked)
    ended = readings.meter_ids.difference(account.current).difference(reasons["meter_id"])
    last_day = readings.select(ended).between(account.period[1] - DAY).to_frame()
    swapped = Finding("replaced", "it stopped as a new id began")
    reasons = first_reasons(
        reasons, exclude_where("forecast", ended, {swapped: last_day.isna().all()})
    )
    if len(reasons) == len(readings.meter_ids):
        raise InputError(
            f"No meter can be forecast from {readings.end:%Y-%m-%d %H:%M}, where the readings "
            f"end: {reasons['reason'].mode()[0]}. Add newer readings, or remove stray late stamps."
        )
    unread = history.members.index.difference(readings.meter_ids)
    lacking = exclude("forecast", unread, Finding("not_in_readings", "not in the readings"))
    return first_reasons(reasons, lacking)


def _block_reasons(history: History, block: pd.DataFrame) -> pd.DataFrame:
    return exclude_where("forecast", block.columns, reasons_against(history, block))
