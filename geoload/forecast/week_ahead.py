"""The coming week for every meter and zone, beside the scores of past weeks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain

import numpy as np
import pandas as pd

from geoload.core import progress
from geoload.core.errors import InputError, count
from geoload.core.excluded import exclude
from geoload.core.readings import HOUR, WEEK_HOURS, Readings
from geoload.forecast import findings
from geoload.forecast.auto import TEST_METERS, Entrants, entrants_for
from geoload.forecast.backtest import WEEK, Backtest, Plan, last_origins
from geoload.forecast.blend import Blend
from geoload.forecast.group_forecasts import Totals
from geoload.forecast.history import SILENT, TOO_NEW, History, reasons_against
from geoload.forecast.interface import Prediction, predict_week
from geoload.forecast.models.catalogue import AUTO, check_model
from geoload.forecast.newcomers import from_zone
from geoload.forecast.predictions import ComingWeeks
from geoload.forecast.scores import score_table
from geoload.forecast.silent_meters import from_estimates


@dataclass(frozen=True, eq=False)
class Forecast:
    """The 168 hours after the last reading.

    Attributes
    ----------
    meters
        ``meter_id``, ``timestamp`` (the hour's start), the expected value ``kw``, and the
        quantiles ``kw_p10``, ``kw_p50`` and ``kw_p90``. It is built on first use.
    zones, area
        The same for each ``zone`` and for all meters. Their ``kw`` is the sum of their meters',
        and in a zone also of its members that the readings lack, if those are many.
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

    weeks: ComingWeeks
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
    notes: tuple[str, ...]

    @property
    def meter_ids(self) -> pd.Index:
        return self.weeks.meter_ids

    @cached_property
    def meters(self) -> pd.DataFrame:
        return self._rows(self.meter_ids, self.weeks.of(self.meter_ids))

    def meter_parts(self) -> Iterator[pd.DataFrame]:
        """Yield `meters` a part at a time. A city's has over a hundred million rows."""
        return (self._rows(meter_ids, week) for meter_ids, week in self.weeks)

    def _rows(self, meter_ids: pd.Index, week: Prediction) -> pd.DataFrame:
        times = pd.DatetimeIndex(self.area["timestamp"])
        return _long_table(pd.CategoricalIndex(meter_ids), times, week)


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
    silent = reasons.index[reasons == SILENT].intersection(history.account.current)
    ready = reasons.index[reasons.isna()]
    tested_at = 0.05 + 0.75 * (plan.test_weeks > 0) * 2000 / max(len(ready), 2000)
    with progress.stage("Testing on past weeks", 0.02, tested_at):
        tested = _backtest(history, past, measured, plan)
    with progress.stage("Training", tested_at, tested_at + 0.12):
        blend = plan.saved or Blend.fit(tested.shares(), history, plan.seed)
    with progress.stage("Forecasting", tested_at + 0.12, 0.98):
        weeks = _predict(history, blend, ready, silent, reasons.index[reasons == TOO_NEW])
    meter_ids = weeks.meter_ids
    sums = tested.sums()
    of_meters = sums[sums["level"] == "meter"]
    scores, by_level = score_table(of_meters, []), score_table(sums, ["level"])
    reasons = reasons.drop(meter_ids)
    notes = [
        *findings.on_the_test(tested, scores, len(measured.meter_ids)),
        *findings.on_the_sums(tested, by_level),
        *findings.on_the_choice(tested, blend, history),
        *findings.on_the_weather(history, blend, tested),
    ]
    if len(silent):
        notes.append(
            f"The last readings of {count(len(silent), 'meter')} are lost. Their forecast rests on "
            "their earlier habits and on how the others have changed since."
        )
    if newcomers := len(meter_ids) - len(ready) - len(silent):
        notes.append(f"Forecast from its zone, with under a day read: {count(newcomers, 'meter')}.")
    by_zone, area, on_totals = _totals(history, weeks)
    return Forecast(
        weeks=weeks,
        zones=by_zone,
        area=area,
        scores=scores,
        scores_by_week=score_table(of_meters, ["week"]),
        scores_by_level=by_level,
        scores_in_detail=score_table(sums, ["level", "id"]),
        company=tested.company(),
        origins=tuple(tested.origins),
        excluded=exclude("forecast", reasons),
        model=plan.name,
        blend=blend,
        notes=(*notes, *on_totals),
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
        entrants = entrants_for(history, len(origins), plan.test_meters, plan.model_minutes)
    else:
        entrants = Entrants(
            () if plan.saved else (plan.model,), plan.test_meters or TEST_METERS, ()
        )

    def known_at(origin: pd.Timestamp) -> History:
        then = past(origin)
        weather = _weather_as_far(history, origin)
        return replace(history, readings=then.readings, meters=then.meters, weather=weather)

    tested = Backtest(plan, entrants)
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
) -> ComingWeeks:
    readings = history.readings.select(ready)
    predict = partial(predict_week, history, blend.predictor(history))
    ids = (part.meter_ids for part in readings.parts)
    weeks = ComingWeeks.keep(zip(ids, readings.map(predict, "Forecasting"), strict=True))
    others = chain(from_estimates(history, silent, blend), from_zone(history, new, weeks))
    return ComingWeeks(weeks.parts + ComingWeeks.keep(others).parts)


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


def _zoned(history: History) -> pd.Index:
    if history.meters is None:
        return history.readings.meter_ids[:0]
    return history.meters["zone"].dropna().index


def _reasons(history: History) -> pd.Series:
    blocks = history.readings.map(partial(reasons_against, history), "Checking the meters")
    reasons = pd.concat(blocks)
    account = history.account
    ended = reasons.index[reasons.isna()].difference(account.current)
    last_day = history.readings.select(ended).between(account.period[1] - 24 * HOUR).to_frame()
    reasons[last_day.columns[last_day.isna().all()]] = "it stopped as a new id began"
    reasons.update(pd.Series(history.readings.faults, dtype="str"))
    if reasons.notna().all():
        raise InputError(
            f"No meter can be forecast from {history.readings.end:%Y-%m-%d %H:%M}, where the "
            f"readings end: {reasons.mode()[0]}. Add newer readings, or remove stray late stamps."
        )
    unread = _zoned(history).difference(reasons.index)
    return pd.concat([reasons, pd.Series("not in the readings", unread, dtype="str")])


def _totals(history: History, weeks: ComingWeeks) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """Return the forecast of the zones and of the area, and what they hold and lack."""
    account, notes = history.account, []
    counted = weeks.meter_ids.intersection(account.current, sort=False)
    members = pd.Series() if history.meters is None else history.meters["zone"].dropna()
    zones = history.groups("zone").reindex(counted).dropna().rename("zone")
    by_zone = _total(history, zones, weeks)
    area = _total(history, pd.Series(0, counted, name="area"), weeks).drop(columns="area")
    outside_kwh, lacking = area["kw"].sum() - by_zone["kw"].sum(), len(members) - len(zones)
    if len(zones) and (factor := account.for_unread(members)).max() > 1:
        by_zone[list(Prediction._fields)] *= by_zone["zone"].map(factor).to_numpy(float)[:, None]
        unread = len(members.index.difference(account.service.index))
        notes.append(f"In the zones' sums, {count(unread, 'unread meter')} count as the average.")
        lacking -= unread
    if lacking:
        notes.append(f"The zones' sums leave out {count(lacking, 'meter')} without a forecast.")
    if len(zones) and (outside := len(counted) - len(zones)):
        notes.append(
            f"The area's total includes {outside_kwh:z,.0f} kWh of {count(outside, 'meter')} in no "
            "zone's sum. A new meter joins its zone when the zones are next drawn."
        )
    if twice := len(weeks.meter_ids) - len(counted):
        notes.append(
            f"The map lacks {count(twice, 'meter')} that began as one on the map stopped. The "
            "sums count the old id in its place; add the new ids to the map."
        )
    return by_zone, area, notes


def _total(history: History, groups: pd.Series, weeks: ComingWeeks) -> pd.DataFrame:
    if groups.empty:
        nothing = Prediction(*np.empty((4, 0, WEEK_HOURS)))
        return _long_table(pd.Index([], dtype=int, name=groups.name), history.next_week, nothing)
    totals = Totals.calibrate(history, groups)
    summed = totals.around(totals.add_up((meter_ids, week.kw) for meter_ids, week in weeks))
    return _long_table(totals.names, history.next_week, summed)


def _long_table(keys: pd.Index, times: pd.DatetimeIndex, week: Prediction) -> pd.DataFrame:
    labels = {
        keys.name: keys.repeat(WEEK_HOURS),
        "timestamp": times[np.tile(np.arange(WEEK_HOURS, dtype=np.uint8), len(keys))],
    }
    return pd.DataFrame(
        labels | {name: kw.ravel() for name, kw in week._asdict().items()}, copy=False
    )
