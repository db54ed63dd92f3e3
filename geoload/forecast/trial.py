"""The models' forecasts of one held-out week. It owes nothing to any other week."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from geoload.core import progress
from geoload.forecast.blend import OWN, STRANGERS, Blend, model_of
from geoload.forecast.held_out import HeldOutWeek
from geoload.forecast.interface import Prediction
from geoload.forecast.models.catalogue import BASELINES
from geoload.forecast.scorer import Scorer
from geoload.forecast.scores import DailyErrors
from geoload.forecast.stale_meters import made_stale

SAVED = "saved"


@dataclass(frozen=True, eq=False)
class Trial:
    """What came of one week.

    Attributes
    ----------
    forecasts
        Those of the models and their variants. A scored week has the baselines' too.
    errors
        Those of each model with and without neighbours, for `auto` to choose on.
    scorer, sums
        What a scored week is scored on, and the sums of each of the `forecasts`.
    company, company_if_stale
        One model's errors alone, with neighbours and with strangers, and the same for meters that
        were made stale. They are empty where that was not tried.
    """

    forecasts: dict[str, Prediction]
    errors: DailyErrors
    scorer: Scorer | None
    sums: list[pd.DataFrame]
    company: DailyErrors
    company_if_stale: DailyErrors

    @classmethod
    def of(
        cls,
        week: HeldOutWeek,
        models: Sequence[str],
        saved: Blend | None,
        scored: bool,
        behind: pd.Series,
        seed: int,
    ) -> Self:
        """Train the `models` on the week's history. Stale meters are so many hours `behind`."""
        social = [name for name in models if model_of(name).reads_neighbours]
        social = social if week.history.has_neighbours else []
        variants = [*models, *(name + OWN for name in social)]
        trio = [social[0] + ending for ending in (OWN, "", STRANGERS)] if social and scored else []
        wanted = {*variants, *trio, *(BASELINES if scored else ())}
        with progress.stage("Training", 0, 0.85):
            blends = week.fit(sorted(wanted, key=lambda name: (name in BASELINES, name)), seed)
        forecasts = week.predict({SAVED: saved} | blends if saved else blends)
        errors = _to_choose_on(week, {name: forecasts[name] for name in variants})
        company = {name: week.daily_errors(forecasts[name]) for name in trio}
        if_stale = {}
        if trio and len(behind) and (stale := made_stale(week, behind, seed)):
            late = stale.predict({name: blends[name] for name in trio})
            if_stale = {name: stale.daily_errors(late[name]) for name in trio}
        trial = cls(forecasts, errors, None, [], company, if_stale)
        if not scored:
            return trial
        scorer = week.scorer()
        return replace(trial, scorer=scorer, sums=[scorer.sums(*one) for one in forecasts.items()])


def pilot_errors(week: HeldOutWeek, models: Sequence[str], seed: int) -> DailyErrors:
    """Try models only for `auto` to choose on."""
    return _to_choose_on(week, week.predict(week.fit(models, seed)))


def _to_choose_on(week: HeldOutWeek, forecasts: dict[str, Prediction]) -> DailyErrors:
    """Days after the seventh lie after the next origin, which must not know them."""
    return {name: week.daily_errors(one).iloc[:, :7] for name, one in forecasts.items()}
