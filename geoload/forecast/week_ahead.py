"""The coming load of every meter and zone, beside the scores of past weeks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from geoload.core import progress
from geoload.core.display import Displayed, shown_axes
from geoload.core.errors import InputError, count
from geoload.core.findings import Finding
from geoload.core.ids import is_among
from geoload.core.memory import release_memory
from geoload.core.quantities import quantity
from geoload.core.readings import HOUR, Readings
from geoload.core.threads import blas_on_one_thread
from geoload.forecast import findings
from geoload.forecast.backtest import Backtest, Plan
from geoload.forecast.blend import Blend
from geoload.forecast.history import History
from geoload.forecast.horizon import WEEK, Horizon
from geoload.forecast.interface import Prediction
from geoload.forecast.issued import Issued
from geoload.forecast.meter_forecasts import forecast_meters
from geoload.forecast.models.catalogue import check_model
from geoload.forecast.outlook import Outlook
from geoload.forecast.predictions import MeterForecasts
from geoload.forecast.readiness import Readiness
from geoload.forecast.scores import score_table, smape_by_type
from geoload.forecast.sums import long_table, zones_and_area
from geoload.report.words import day


@dataclass(frozen=True, eq=False, repr=False)
class Forecast(Displayed):
    """The load after the last reading.

    Attributes
    ----------
    horizon
        Its ``length`` and its ``step``: 168 hours by the hour, unless others were asked for.
    meters
        ``meter_id``, ``timestamp`` (the interval's start), the expected value ``kw``, and the
        quantiles ``kw_p10``, ``kw_p50`` and ``kw_p90``. It is built on first use.
    zones, area
        The same for each ``zone`` and for all meters. Their ``kw`` is the sum of their meters',
        and of the zones' members that the readings lack, if those are many.
    peaks
        ``peak_p10``, ``peak_p50`` and ``peak_p90`` of the highest interval, in kW, for each
        ``kind`` (area, zone and meter) and ``key``.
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
    smape_by_type
        The same three as the mean sMAPE of each ``type``'s meters in zones. The last row has all.
    origins, sampled
        The starts of the held-out weeks, and the number of meters scored, if those are a sample.
    excluded
        The meters without a forecast, and why.
    model, blend
        The name of what made the forecast, as in `scores`, and the fitted models behind it.
    notes
        What to know before relying on it, in sentences.
    """

    horizon: Horizon
    weeks: MeterForecasts
    zones: pd.DataFrame
    area: pd.DataFrame
    peaks: pd.DataFrame
    scores: pd.DataFrame
    scores_by_week: pd.DataFrame
    scores_by_level: pd.DataFrame
    scores_in_detail: pd.DataFrame
    company: pd.DataFrame
    smape_by_type: pd.DataFrame
    origins: tuple[pd.Timestamp, ...]
    sampled: int | None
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

    @property
    def start(self) -> pd.Timestamp:
        return self.area["timestamp"][0]

    @property
    def energy_kwh(self) -> float:
        """What the area should use."""
        return self.area["kw"].sum() / self.horizon.per_hour

    def peaks_of(self, kind: str) -> pd.DataFrame:
        """Return the quantiles of the peaks of one `kind`, indexed by key."""
        return self.peaks[self.peaks["kind"] == kind].set_index("key").filter(like="peak_")

    def issued(self) -> Issued:
        """Return as much of it as a saved forecaster keeps."""
        return Issued.of(
            self.start, self.horizon, self.weeks, self.peaks_of("meter"), self.blend.seed
        )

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
        errors = self.scores.set_index("model")["relative_mae"]
        peak = None if self.peaks is None else self.peaks_of("area")["peak_p50"].item()
        return f"{count(len(self.meter_ids), 'meter')}, from {day(self.start)}", {
            "energy": quantity(self.energy_kwh, "Wh"),
            "peak": quantity(self.area["kw"].max() if peak is None else peak, "W"),
            "model": str(self.blend),
            "error": f"{errors[self.model]:.2f} of last week's" if len(errors) else "untested",
        }

    def _rows(self, meter_ids: pd.Index, week: Prediction) -> pd.DataFrame:
        times = pd.DatetimeIndex(self.area["timestamp"])
        return long_table(pd.CategoricalIndex(meter_ids), times, week)


def forecast_week(
    history: History, past: Callable[[pd.Timestamp], History], measured: Readings, plan: Plan
) -> Forecast:
    """Test the plan on the history's last weeks, then forecast its horizon after them.

    Parameters
    ----------
    history
        The repaired hourly readings, and the zones and the weather if there are any.
    past
        Gives the readings and zones as known at an earlier origin. Called for each week, in order.
    measured
        The hourly values that were really measured. Only they are scored.
    """
    _check(history, plan)
    with blas_on_one_thread():
        return _forecast(history, past, measured, plan)


def _forecast(
    history: History, past: Callable[[pd.Timestamp], History], measured: Readings, plan: Plan
) -> Forecast:
    with progress.stage("Checking the meters", 0, 0.02):
        meters = Readiness.of(history)
    tested_at = 0.05 + 0.75 * (plan.test_weeks > 0) * 2000 / max(len(meters.ready), 2000)
    with progress.stage("Testing on past weeks", 0.02, tested_at):
        tested = Backtest.of(history, past, measured, plan)
    with progress.stage("Training", tested_at, tested_at + 0.12):
        blend = plan.saved or tested.trained or Blend.fit(tested.shares(), history, plan.seed)
    release_memory(len(meters.ready))
    outlook = Outlook(history, plan.horizon)
    with progress.stage("Forecasting", tested_at + 0.12, 0.98):
        weeks, peaks = forecast_meters(outlook, blend, meters)
    if history.weather is not None and not findings.reads_weather(blend):
        outlook = replace(outlook, history=replace(history, weather=None))
    totals, sums = zones_and_area(outlook, weeks), tested.sums()
    of_meters, by_level = sums[sums["level"] == "meter"], score_table(sums, ["level"])
    company, silent = tested.company(), len(meters.silent)
    notes = (
        *findings.on_the_test(tested),
        *findings.on_the_scores(plan.name, by_level, tested.sampled),
        *findings.on_the_choice(tested, blend, history),
        *findings.on_the_weather(history, blend, tested),
        *findings.on_the_meters(silent, len(weeks.meter_ids) - len(meters.ready) - silent),
        *totals.notes,
    )
    made = is_among(pd.Index(meters.reasons["meter_id"]), weeks.meter_ids)
    zoned = of_meters[is_among(pd.Index(of_meters["id"], dtype="str"), history.zones.index)]
    return Forecast(
        horizon=plan.horizon,
        weeks=weeks,
        zones=totals.zones,
        area=totals.area,
        peaks=pd.concat([totals.peaks, peaks], ignore_index=True),
        scores=score_table(of_meters, []),
        scores_by_week=score_table(of_meters, ["week"]),
        scores_by_level=by_level,
        scores_in_detail=score_table(sums, ["level", "id"]),
        company=company,
        smape_by_type=smape_by_type(zoned, company["model"], history.groups("type")),
        origins=tuple(tested.origins),
        sampled=tested.sampled,
        excluded=meters.reasons[~made].reset_index(drop=True),
        model=plan.name,
        blend=blend,
        notes=notes,
    )


def _check(history: History, plan: Plan) -> None:
    readings = history.readings
    check_model(plan.model, len(readings.meter_ids))
    if plan.test_weeks < 0:
        raise InputError(f"--test-weeks is {plan.test_weeks}. Pass 0 or more.")
    if readings.step != HOUR:
        raise InputError("A history holds hourly readings. Clean them first.")
    plan.horizon.check_readable((history.raw or readings).step)
    if not readings.parts:
        raise InputError("No meter is left to forecast. Check the readings with geoload inspect.")
    # A week in which the clocks go forward is an hour short.
    if len(readings.times) * HOUR < WEEK - HOUR:
        raise InputError(
            f"The readings cover {len(readings.times) / 24:.1f} days, and a forecast needs "
            "seven. Add earlier readings; four weeks or more are best."
        )
