"""From the readings of a community's homes to its total load in the next 24 hours."""

from contextlib import AbstractContextManager

import numpy as np
import pandas as pd

from geoload import io
from geoload.core import progress
from geoload.core.calendar import days_off, region_note
from geoload.core.errors import InputError, count, some
from geoload.core.findings import Finding
from geoload.core.readings import HOUR
from geoload.io.formats.survey_tables import read_labels
from geoload.io.formats.tables import open_tables
from geoload.io.parse import names
from geoload.jobs.ensemble import predictors
from geoload.jobs.ensemble.cluster_ensemble import (
    Ensemble,
    Forecasts,
    score_backtest,
)
from geoload.jobs.ensemble.clusters import sweep
from geoload.jobs.ensemble.community import Community
from geoload.jobs.ensemble.homes import community_of
from geoload.jobs.ensemble.model_search import ModelSearch, validate_shortlist
from geoload.jobs.ensemble.paper_experiment import run_experiment
from geoload.jobs.ensemble.paper_runs import searches
from geoload.jobs.ensemble.result import EnsembleStudy
from geoload.jobs.ensemble.run_time import announce
from geoload.jobs.ensemble.settings import EnsembleSettings
from geoload.jobs.ensemble.significance import group_tests
from geoload.jobs.inputs import load_readings
from geoload.jobs.options import several
from geoload.jobs.signatures import takes

MOST_POST_HOC = 10
"""Pairings that are tested against each other. There are two to the power of k."""
BEFORE_EXPERIMENT = 0.2
"""The share of the paper's preset that the forecast itself takes."""


@takes(EnsembleSettings)
def run_ensemble(settings: EnsembleSettings) -> EnsembleStudy:
    """Forecast the total load of a building or community for the next 24 hours.

    The homes are clustered by their use. Each cluster gets the tree model that validates best on
    it, and their forecasts are added up. The last 30% of the readings serve as the test.

    Returns
    -------
    EnsembleStudy
        The hourly `forecast` in kW, its `scores` and `tests` beside persistence and the models
        without clusters, and the `homes`. `save` writes the folder of `geoload ensemble`.
        With `preset="paper"`, `experiment` holds the paper's tables.

    References
    ----------
    *A machine learning ensemble framework based on a clustering algorithm for improving electric
    power consumption performance*, doi:10.1038/s41598-025-23978-w.

    Examples
    --------
    >>> from geoload.sample import sample_street
    >>> study = run_ensemble(sample_street()[0], max_k=2, trials=1, splits=2)
    >>> len(study.forecast), study.forecast.columns.tolist()
    (24, ['timestamp', 'kw', 'C0_kw', 'C1_kw'])
    """
    paper, seed = settings.preset == "paper", settings.seed
    notes, cautions = list[Finding](), list[Finding]()
    own = BEFORE_EXPERIMENT if paper else 1

    def stage(label: str, start: float, end: float) -> AbstractContextManager[None]:
        return progress.stage(label, own * start, own * end)

    with stage("Reading", 0, 0.1):
        raw = load_readings(settings)
        read, excluded = community_of(raw, paper, notes)
        community = read.averaged(HOUR // raw.step)
        parts = _parts(settings, community.kw.columns, notes)
        conditions, weather = _conditions(settings, community, notes, cautions)
        search = ModelSearch(community, parts, conditions, settings.trials, settings.splits, seed)
        by_resolution = searches(read, search) if paper else {}
        announce(search, by_resolution, settings.runs)
    with stage("Clustering", 0.1, 0.2):
        swept = sweep(read.training, settings.max_k, not paper, seed)
    del read
    with stage("Choosing the clusters", 0.2, 0.3):
        errors = validate_shortlist(search, swept)
    chosen = int(errors.idxmin())
    with stage("Tuning", 0.3, 0.8):
        ensemble = Ensemble(search, swept.labels[chosen])
    with stage("Testing", 0.8, 0.9):
        days, importance = ensemble.backtest()
    scores, tests, backtest = score_backtest(community, ensemble.totals(days))
    with stage("Forecasting", 0.9, 1):
        models = ensemble.models if paper else ensemble.two_best
        repeats = ensemble.repeat(models, settings.runs) if paper or settings.runs > 1 else {}
        pairings, pairing_tests = _pairings(ensemble, repeats)
        forecast = ensemble.next_day()
    experiment = None
    if paper:
        with progress.stage("The paper's experiment", own, 1):
            experiment = run_experiment(ensemble, repeats, days, swept, chosen, by_resolution)
    homes = community.describe_homes(swept.labels[chosen])
    homes[["pc1", "pc2"]] = swept.components[swept.table["resolution"][chosen]]
    return EnsembleStudy(
        settings,
        forecast=forecast,
        scores=scores,
        tests=tests,
        backtest=backtest,
        homes=homes,
        clusters=ensemble.describe_clusters(homes),
        clusterings=swept.table.assign(validation_mae=errors, chosen=swept.table.index == chosen),
        tuning=ensemble.tuning,
        importance=importance,
        weather=weather,
        pairings=pairings,
        pairing_tests=pairing_tests,
        excluded=excluded,
        notes=(*raw.notes, *notes),
        cautions=tuple(cautions),
        experiment=experiment,
    )


def _parts(settings: EnsembleSettings, meters: pd.Index, notes: list[Finding]) -> pd.DataFrame:
    """Group the homes whose latest use is an input. The paper also takes each home alone."""
    parts = pd.DataFrame({"home": meters} if settings.preset == "paper" else {}, meters)
    if settings.homes is None:
        return parts
    table, *others = open_tables(settings.homes, settings.encoding)
    columns = [c for c in table.columns if {"building", "floor"} & {*names.words(c)}]
    if others or not columns:
        raise InputError(f'{table.name}: give --homes one table with "building" or "floor".')
    given = read_labels(
        settings.homes,
        columns,
        id_column=next(map(str, several(settings.id_column)), None),
        encoding=settings.encoding,
    )
    absent = meters.difference(given.text.index)
    if len(absent) == len(meters):
        raise InputError(
            f"{table.name} has none of the readings' meter ids ({some(given.text.index)} against "
            f"{some(meters)}). Were leading zeros lost?"
        )
    notes += given.notes
    if len(absent):
        text = f"{table.name} lacks {count(len(absent), 'home')}; they count in the total."
        notes.append(Finding("homes_not_listed", text, homes=len(absent)))
    return parts.join(given.text)


def _conditions(
    settings: EnsembleSettings, community: Community, notes: list[Finding], cautions: list[Finding]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the calendar and weather up to a day past the readings, and the screening."""
    past, split = pd.DatetimeIndex(community.kw.index), community.split
    hours = pd.date_range(past[0], periods=len(past) + predictors.DAY, freq="h")
    dates = settings.preset == "paper" or split >= 365 * predictors.DAY
    calendar = predictors.calendar(hours, days_off(hours, settings.country), dates)
    notes += filter(None, [region_note(settings.country)])
    if settings.weather is None:
        return calendar, pd.DataFrame()
    read = io.read_weather(
        settings.weather,
        past,
        timezone=settings.weather_timezone,
        encoding=settings.encoding,
        date_order=settings.date_order,
    )
    # The reader counts the unknown hours of a coming week; here only a day is forecast.
    notes += [note for note in read.notes if note.code != "weather_unknown_ahead"]
    weather = read.hourly.reindex(hours)
    screening = predictors.screen_weather(weather.iloc[:split])
    weather = weather.loc[:, screening["kept"].to_numpy()]
    if weather.iloc[split : len(past)].notna().any(axis=None):
        text = "The scores use the observed weather. That is hindsight, and flatters them."
        cautions.append(Finding("weather_hindsight", text))
    unknown = np.split(weather.isna().any(axis=1).to_numpy(), [split, len(past)])
    for part, hours_unknown in zip(("training", "test", "forecast"), unknown, strict=True):
        if lost := int(hours_unknown.sum()):
            text = (
                f"Weather is missing for {count(lost, 'hour')} of the {part}. "
                "The last known day's stands in, or else the median."
            )
            cautions.append(Finding("weather_missing", text, part=part, hours=lost))
    return calendar.join(predictors.complete_weather(weather, split)), screening


def _pairings(ensemble: Ensemble, repeats: Forecasts) -> tuple[pd.DataFrame, pd.DataFrame]:
    if not repeats:
        return pd.DataFrame(), pd.DataFrame()
    pairings, errors = ensemble.pairings(repeats)
    plain = errors.columns.intersection(ensemble.models)
    leading = errors.drop(columns=plain).mean().nsmallest(MOST_POST_HOC - len(plain)).index
    return pairings, group_tests(errors[[*leading, *plain]], post_hoc=True)
