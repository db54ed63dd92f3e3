"""Forecasts of past weeks from what was known before each, scored on what was then measured."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from geoload.core import progress
from geoload.core.errors import InputError
from geoload.core.findings import Finding
from geoload.core.readings import HOUR, WEEK_HOURS, Readings
from geoload.forecast.arrays import filled
from geoload.forecast.auto import Candidates, shares_by
from geoload.forecast.blend import OWN, STRANGERS, Blend, Shares, mix, model_of
from geoload.forecast.group_forecasts import GroupSums
from geoload.forecast.history import History, is_ready
from geoload.forecast.interface import Prediction, predict_week
from geoload.forecast.models.catalogue import AUTO, BASELINES
from geoload.forecast.scores import SUMS, error_sums, ratios_to_first

WEEK = WEEK_HOURS * HOUR

LEAST_BEFORE = 2 * WEEK - HOUR
"""History that must precede a held-out week: two weeks, less the hour of a clock change."""

SAVED = "saved"


@dataclass(frozen=True)
class Plan:
    """What to forecast with and how to test it: the options of `geoload forecast`.

    A `saved` blend takes the place of `model`, and is tested only after `learnt_until`.
    """

    model: str = AUTO
    test_weeks: int = 3
    test_meters: int | None = None
    model_minutes: float = 30
    seed: int = 0
    saved: Blend | None = None
    learnt_until: pd.Timestamp | None = None

    @property
    def name(self) -> str:
        return SAVED if self.saved else self.model


def last_origins(readings: Readings, weeks: int) -> list[pd.Timestamp]:
    """Return the starts of up to so many last weeks, as far as the history before them allows."""
    possible = (readings.end - readings.times[0] - LEAST_BEFORE) // WEEK
    return [readings.end - back * WEEK for back in range(min(weeks, possible), 0, -1)]


@dataclass(frozen=True, eq=False)
class HeldOutWeek:
    """One held-out week: the `history` before it, and the `actual` kW of the meters to score."""

    history: History
    actual: pd.DataFrame

    @classmethod
    def of(cls, history: History, measured: Readings, meters: int, seed: int) -> "HeldOutWeek":
        ids = measured.meter_ids
        sample = measured.select(ids[np.random.default_rng(seed).permutation(len(ids))[:meters]])
        week = history.next_week
        actual = sample.between(week[0], week[0] + WEEK).to_frame().reindex(week)
        scored = [
            meter
            for block in history.readings.select(actual.dropna(axis=1, how="all").columns).blocks()
            for meter in block.columns[is_ready(history, block)]
        ]
        if not scored:
            raise InputError("No meter has readings both before it and in it.")
        return cls(history, actual[scored].T)

    def predict(self, blend: Blend) -> Prediction:
        predictor = blend.predictor(self.history)
        blocks = self.history.readings.select(self.actual.index).blocks()
        weeks = [predict_week(self.history, predictor, block) for block in blocks]
        return Prediction(*map(np.concatenate, zip(*weeks, strict=True)))

    def daily_errors(self, week: Prediction) -> pd.DataFrame:
        errors = np.abs(week.kw_p50 - self.actual.to_numpy(float)).reshape(-1, 7, 24)
        return pd.DataFrame(np.nansum(errors, axis=2), self.actual.index)

    @cached_property
    def totals(self) -> dict[str, GroupSums]:
        ids = self.actual.index
        groups = {
            level: self.history.groups(level).reindex(ids).dropna() for level in ("type", "zone")
        }
        groups["area"] = pd.Series("all", ids)
        return {
            level: GroupSums.calibrate(self.history, group)
            for level, group in groups.items()
            if len(group)
        }

    @cached_property
    def _scored(self) -> dict[str, np.ndarray]:
        """Mark the hours in which at most a tenth of a group's meters have a gap."""
        gaps = [(self.actual.index, self.actual.isna().to_numpy())]
        return {
            level: 10 * totals.add_up(gaps) <= np.bincount(totals.group)[:, None]
            for level, totals in self.totals.items()
        }

    def sums(self, week: Prediction) -> pd.DataFrame:
        """Return the sums of errors of each meter, and of the load of each group."""
        ids, actual = self.actual.index, self.actual.to_numpy()
        tables = [error_sums(week, actual).assign(level="meter", id=ids)]
        for level, totals in self.totals.items():
            # A meter's forecast stands in for its gaps.
            whole = totals.add_up([(ids, filled(actual, week.kw))])
            expected = totals.around(totals.add_up([(ids, week.kw)]))
            sums = error_sums(expected, np.where(self._scored[level], whole, np.nan))
            tables.append(sums.assign(level=level, id=totals.names.astype("str")))
        return pd.concat(tables)


@dataclass(eq=False)
class Backtest:
    """Runs a `plan` week by week. `auto` chooses for each week from the weeks before it alone."""

    plan: Plan
    candidates: Candidates
    origins: list[pd.Timestamp] = field(default_factory=list)
    notes: list[Finding] = field(default_factory=list)
    _sums: list[pd.DataFrame] = field(default_factory=list)
    _errors: list[pd.Series] = field(default_factory=list)
    _daily: list[dict[str, pd.DataFrame]] = field(default_factory=list)

    def run(
        self,
        past: Callable[[pd.Timestamp], History],
        measured: Readings,
        origins: Sequence[pd.Timestamp],
    ) -> None:
        """Go through the weeks in order. Any before the last `test_weeks` serve only to choose."""
        for done, origin in enumerate(origins):
            label = f"Testing on the week from {origin:%Y-%m-%d}"
            with progress.stage(label, done / len(origins), (done + 1) / len(origins)):
                try:
                    with progress.stage(label, 0, 0.2):
                        held_out = HeldOutWeek.of(
                            past(origin), measured, self.candidates.meters, self.plan.seed
                        )
                except InputError as error:
                    self.notes.append(
                        Finding(
                            "week_not_held_out",
                            f"The week from {origin:%Y-%m-%d} could not be held out. {error}",
                            week=origin,
                        )
                    )
                    continue
                with progress.stage(label, 0.2, 1):
                    self._add(held_out, scored=len(origins) - done <= self.plan.test_weeks)
                del held_out  # A city's past takes gigabytes of disk.

    @property
    def weeks_known(self) -> int:
        """How many weeks `auto` can choose from."""
        return len(self._errors)

    def shares(self) -> Shares:
        """Return what the plan would forecast with, after the weeks so far."""
        if self.plan.model != AUTO:
            return {self.plan.model: 1.0}
        if not self._errors:
            return self.candidates.fallback
        errors = pd.DataFrame(self._errors)
        # In a week without zones, a model and its twin without neighbours are one.
        for name in errors.columns[errors.columns.str.endswith(OWN)]:
            errors[name] = errors[name].fillna(errors[name.removesuffix(OWN)])
        return shares_by(errors.sum())

    def sums(self) -> pd.DataFrame:
        """Return a row of sums for each week, model and meter or group."""
        empty = pd.DataFrame(columns=[*SUMS, "level", "id", "model", "week"])
        sums = pd.concat(self._sums or [empty], ignore_index=True)
        weeks = sums.groupby("model")["week"].transform("nunique")
        return sums[weeks == len(self.origins)]  # Or models would be compared on other weeks.

    def company(self) -> pd.DataFrame:
        """Set a model's own history, its zone neighbours and strangers side by side."""
        if not self._daily:
            return pd.DataFrame(columns=["model", "mae_ratio", "low", "high"])
        daily = {
            name: pd.concat([week[name] for week in self._daily], axis=1) for name in self._daily[0]
        }
        return ratios_to_first(daily, self.plan.seed)

    def _add(self, held_out: HeldOutWeek, scored: bool) -> None:
        plan, names = self.plan, self.candidates.models
        social = [name for name in names if model_of(name).reads_neighbours]
        social = social if held_out.history.has_neighbours else []
        variants = [*names, *(name + OWN for name in social)]
        trio = [social[0] + ending for ending in (OWN, "", STRANGERS)] if social and scored else []
        wanted = [*variants, *trio, *(BASELINES if scored else ())]
        weeks = self._predict(
            held_out, sorted(set(wanted), key=lambda name: (name in BASELINES, name))
        )
        if plan.saved:
            weeks = {SAVED: held_out.predict(plan.saved)} | weeks
        elif plan.name == AUTO:
            twins = {name + OWN: weeks[name] for name in names}
            weeks = {AUTO: mix(self.shares(), twins | weeks)} | weeks
            errors = {name: held_out.daily_errors(weeks[name]).sum(axis=None) for name in variants}
            self._errors.append(pd.Series(errors))
        if scored:
            self._score(held_out, weeks, trio)

    def _score(self, held_out: HeldOutWeek, weeks: dict[str, Prediction], trio: list[str]) -> None:
        origin = held_out.history.readings.end
        self.origins.append(origin)
        self._sums += [
            held_out.sums(week).assign(model=n, week=origin) for n, week in weeks.items()
        ]
        if trio:
            self._daily.append({name: held_out.daily_errors(weeks[name]) for name in trio})

    def _predict(self, held_out: HeldOutWeek, names: list[str]) -> dict[str, Prediction]:
        weeks = {}
        for done, name in enumerate(names):
            with progress.stage(f"Testing {name}", done / len(names), (done + 1) / len(names)):
                weeks[name] = held_out.predict(
                    Blend.fit({name: 1.0}, held_out.history, self.plan.seed)
                )
        return weeks
