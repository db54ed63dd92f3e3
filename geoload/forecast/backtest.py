"""Forecasts of past weeks from what was known before each, scored on what was then measured."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Self

import numpy as np
import pandas as pd

from geoload.core import progress
from geoload.core.errors import InputError
from geoload.core.findings import Finding
from geoload.core.ids import is_among
from geoload.core.readings import HOUR, Readings
from geoload.forecast.auto import PILOT_METERS, TEST_METERS, Candidates, Standings, candidates_for
from geoload.forecast.blend import OWN, Blend, Shares, mapper_for, mix, model_of
from geoload.forecast.held_out import HeldOutWeek, Measured, known_at
from geoload.forecast.history import History
from geoload.forecast.horizon import WEEK, Horizon
from geoload.forecast.issued import Issued
from geoload.forecast.last_forecast import LastForecast
from geoload.forecast.models.catalogue import AUTO, BASELINES
from geoload.forecast.scores import SUMS, DailyErrors, ratios_to_first
from geoload.forecast.stale_meters import hours_behind
from geoload.forecast.training_set import training_set
from geoload.forecast.trial import SAVED, Trial, pilot_errors

LEAST_BEFORE = 2 * WEEK - HOUR
"""History that must precede a held-out week: two weeks, less the hour of a clock change."""


@dataclass(frozen=True)
class Plan:
    """What to forecast with and how to test it: the options of `geoload forecast`.

    A `saved` blend takes the place of `model`, and is tested only after `learnt_until`. What it
    last `issued` is scored as it stands.
    """

    model: str = AUTO
    test_weeks: int = 3
    test_meters: int | None = None
    model_minutes: float = 30
    seed: int = 0
    saved: Blend | None = None
    learnt_until: pd.Timestamp | None = None
    issued: Issued | None = None
    horizon: Horizon = field(default_factory=Horizon)

    @property
    def name(self) -> str:
        return SAVED if self.saved else self.model

    def sample(self, meter_ids: pd.Index, most: int | None = None) -> pd.Index:
        """Draw the meters to test on. A larger sample starts with those of a smaller one."""
        return meter_ids[np.random.default_rng(self.seed).permutation(len(meter_ids))[:most]]


def last_origins(readings: Readings, weeks: int, horizon: Horizon) -> list[pd.Timestamp]:
    """Go back a week at a time, to origins with a whole horizon after them and enough before."""
    possible = (readings.end - readings.times[0] - LEAST_BEFORE) // WEEK
    backs = range(horizon.weeks, min(horizon.weeks + weeks - 1, possible) + 1)
    return [readings.end - back * WEEK for back in reversed(backs)]


@dataclass(eq=False)
class Backtest:
    """Runs a `plan` week by week. `auto` chooses for each week from the weeks before it alone.

    `behind` holds the hours that are yet to arrive, for each stale meter of today's sample.
    `sampled` is the number of meters that were tested, where those are not all. A model that
    needs no choosing may be `trained` on the whole history beside its tests.
    """

    plan: Plan
    candidates: Candidates
    origins: list[pd.Timestamp] = field(default_factory=list)
    notes: list[Finding] = field(default_factory=list)
    issued_meters: int = 0
    sampled: int | None = None
    trained: Blend | None = None
    behind: pd.Series = field(default_factory=pd.Series)
    standings: Standings = field(default_factory=Standings)
    _sums: list[pd.DataFrame] = field(default_factory=list)
    _daily: list[DailyErrors] = field(default_factory=list)
    _daily_if_stale: list[DailyErrors] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        history: History,
        past: Callable[[pd.Timestamp], History],
        hourly: Readings,
        plan: Plan,
    ) -> Self:
        """Test a plan on the `hourly` values that were measured."""
        chooses, measured = plan.name == AUTO, Measured(hourly, history.raw)
        weeks = plan.test_weeks + (chooses and plan.test_weeks > 0)
        origins = last_origins(history.readings, weeks, plan.horizon)
        if chooses:
            candidates = candidates_for(history, len(origins), plan.test_meters, plan.model_minutes)
        else:
            models = () if plan.saved else (plan.model,)
            candidates = Candidates(models, plan.test_meters or TEST_METERS, ())
        for name in plan.saved.shares if plan.saved else candidates.models:
            _ = model_of(name).learner  # Libraries that threads load at once can miss their parts.
        tested = cls(plan, candidates, standings=Standings.among(len(hourly.meter_ids), plan.seed))
        if history.has_neighbours:
            tested.behind = hours_behind(history, plan.sample(hourly.meter_ids, candidates.meters))
        if plan.saved:
            origins = tested._resume(history, measured, origins)
        tested._run(history, past, measured, origins)
        sampled = candidates.meters < len(hourly.meter_ids)
        if sampled and len(tested.origins) > bool(tested.issued_meters):
            tested.sampled = candidates.meters
        return tested

    def shares(self) -> Shares:
        """Return what the plan would forecast with, after the weeks so far."""
        if self.plan.model != AUTO:
            return {self.plan.model: 1.0}
        return self.standings.shares() if self.standings.weeks else self.candidates.fallback

    def sums(self) -> pd.DataFrame:
        """Return a row of sums for each week, model and meter or group."""
        empty = pd.DataFrame(columns=[*SUMS, "level", "id", "model", "week"])
        sums = pd.concat(self._sums or [empty], ignore_index=True)
        weeks = sums.groupby("model")["week"].transform("nunique")
        return sums[weeks == len(self.origins)]  # Or models would be compared on other weeks.

    def company(self) -> pd.DataFrame:
        """Set a model's own history, its zone neighbours and strangers side by side."""
        return ratios_to_first(self._daily, self.plan.seed)

    def company_if_stale(self) -> pd.DataFrame:
        """The same for meters that were set as far `behind` as today's stale ones."""
        return ratios_to_first(self._daily_if_stale, self.plan.seed)

    def _run(
        self,
        history: History,
        past: Callable[[pd.Timestamp], History],
        measured: Measured,
        origins: Sequence[pd.Timestamp],
    ) -> None:
        """Go through the weeks in order. Any before the last `test_weeks` serve only to choose.

        This thread rebuilds one past after another, while others try the models on them. A task
        is a generator, which lets go of its past as it ends: a city's takes gigabytes of disk.
        """
        plan, weeks = self.plan, len(origins)
        sample = plan.sample(measured.hourly.meter_ids, self.candidates.meters)

        def is_scored(done: int) -> bool:
            return weeks - done <= plan.test_weeks or bool(plan.saved)

        def task(done: int, origin: pd.Timestamp) -> Iterable[Trial]:
            label = f"Testing on the week from {origin:%Y-%m-%d}"
            try:
                with progress.stage(label, done / weeks, (done + 0.2) / weeks):
                    then = known_at(history, past(origin), plan.horizon)
                    tried = trial(done, label, HeldOutWeek.of(then, plan.horizon, measured, sample))
            except InputError as error:
                text = f"The week from {origin:%Y-%m-%d} could not be held out. {error}"
                self.notes.append(Finding("week_not_held_out", text, week=origin))
                return []
            # Here the last week can spread its models over the cores, which have no other week.
            return tried if done + 1 < weeks else [*tried]

        def trial(done: int, label: str, week: HeldOutWeek) -> Iterator[Trial]:
            few = sample[is_among(sample, week.actual.index)][:PILOT_METERS]
            models, pilots = self._entrants(piloting=len(few) < len(week.actual))
            with progress.stage(label, (done + 0.2) / weeks, (done + 1) / weeks):
                tried = Trial.of(week, models, plan.saved, is_scored(done), self.behind, plan.seed)
                piloted = pilot_errors(week.only(few), pilots, plan.seed) if pilots else {}
            yield replace(tried, errors=tried.errors | piloted)

        tasks = chain([self._train_meanwhile(history)], map(task, range(weeks), origins))
        for tried in chain.from_iterable(mapper_for(self.candidates.models)(list, tasks)):
            self._add(tried)

    def _entrants(self, piloting: bool) -> tuple[list[str], list[str]]:
        """Return the models to test in full, and the slow ones that have yet to earn a share."""
        models = self.candidates.models
        if not (slow := [name for name in models if model_of(name).is_slow]):
            return [*models], []
        hopeless, shares = self.standings.hopeless(), self.shares()
        pilots = [name for name in slow if piloting and name not in {*hopeless, *shares}]
        return [name for name in models if name not in {*hopeless, *pilots}], pilots

    def _train_meanwhile(self, history: History) -> Iterator[Trial]:
        """Do as much of the last training as does not hang on the tests."""
        if any(model_of(name).is_pooled for name in self.candidates.models):
            training_set(history, self.plan.seed)
            if self.plan.model != AUTO:
                with progress.stage("Training", 0, 0):
                    self.trained = Blend.fit(self.shares(), history, self.plan.seed)
        yield from ()

    def _resume(
        self, history: History, measured: Measured, origins: list[pd.Timestamp]
    ) -> list[pd.Timestamp]:
        """Score a saved forecaster's last forecast, and return the origins that are left to test.

        A file that holds no forecast makes that of its training again.
        """
        plan, issued = self.plan, self.plan.issued
        assert plan.learnt_until is not None
        learnt = plan.learnt_until.tz_localize(None)
        origins = [origin for origin in origins if origin.tz_localize(None) >= learnt]
        if not (last := LastForecast.find(history, issued.start if issued else learnt, learnt)):
            return origins
        try:
            origin = last.origin
            if issued:
                sample = plan.sample(issued.meter_ids, plan.test_meters)
                self._score_issued(last.held_out(issued, measured, sample), issued)
        except InputError as error:
            text = f"The last forecast, from {last.start:%Y-%m-%d %H:%M}, was not scored. {error}"
            self.notes.append(Finding("last_forecast_unscored", text, start=last.start))
            return origins
        later = [one for one in origins if one >= origin + (issued or plan).horizon.length]
        return later if issued else [origin, *later]

    def _score_issued(self, held_out: HeldOutWeek, issued: Issued) -> None:
        load, peaks = issued.for_meters(held_out.actual.index)
        rules = held_out.predict(held_out.fit(sorted(BASELINES), self.plan.seed))
        scorer = held_out.scorer()
        self.origins.append(scorer.origin)
        self._sums += [scorer.sums(SAVED, load, peaks), *map(scorer.sums, rules, rules.values())]
        self.issued_meters = len(held_out.actual)

    def _add(self, trial: Trial) -> None:
        if scorer := trial.scorer:
            self.origins.append(scorer.origin)
            if self.plan.name == AUTO:
                twins = {name + OWN: week for name, week in trial.forecasts.items()}
                self._sums.append(scorer.sums(AUTO, mix(self.shares(), twins | trial.forecasts)))
            self._sums += trial.sums
        if self.plan.name == AUTO:
            self.standings.weeks.append(trial.errors)
        self._daily += filter(None, [trial.company])
        self._daily_if_stale += filter(None, [trial.company_if_stale])
