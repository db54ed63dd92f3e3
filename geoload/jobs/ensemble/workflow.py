"""From the readings of a community's homes to its total load in the next 24 hours."""

import numpy as np
import pandas as pd

from geoload import io
from geoload.cluster.validity import elbow, euclidean_indices
from geoload.core import progress
from geoload.core.calendar import days_off, region_note
from geoload.core.errors import InputError, count, some
from geoload.forecast.scores import point_scores
from geoload.io.formats.survey_tables import read_labels
from geoload.io.formats.tables import open_tables
from geoload.io.parse import names
from geoload.jobs.ensemble import predictors
from geoload.jobs.ensemble.cluster_ensemble import Ensemble, Task, judge, validate_shortlist
from geoload.jobs.ensemble.clusters import sweep
from geoload.jobs.ensemble.community import Community
from geoload.jobs.ensemble.homes import community_of
from geoload.jobs.ensemble.result import EnsembleStudy
from geoload.jobs.ensemble.settings import EnsembleSettings
from geoload.jobs.ensemble.significance import group_tests
from geoload.jobs.inputs import load_readings
from geoload.jobs.signatures import takes

MOST_POST_HOC = 10
"""Pairings that are tested against each other. There are two to the power of k."""


@takes(EnsembleSettings)
def run_ensemble(settings: EnsembleSettings) -> EnsembleStudy:
    """Do what `geoload ensemble` does. Inputs are paths or objects; options are the command's."""
    paper, seed, cautions = settings.preset == "paper", settings.seed, list[str]()
    with progress.stage("Reading", 0, 0.1):
        raw = load_readings(settings)
        notes = list(raw.notes)
        community, excluded = community_of(raw, paper, notes)
        parts = _parts(settings, community.hourly.columns, notes)
        conditions, weather = _conditions(settings, community, notes, cautions)
    task = Task(community, parts, conditions, settings.trials, settings.splits, seed)
    with progress.stage("Clustering", 0.1, 0.2):
        swept = sweep(community.training, settings.max_k, not paper, seed, euclidean_indices, elbow)
    with progress.stage("Choosing the clusters", 0.2, 0.3):
        errors = validate_shortlist(task, swept)
    chosen = int(errors.idxmin())
    with progress.stage("Tuning", 0.3, 0.8):
        ensemble = Ensemble(task, swept.labels[chosen])
    with progress.stage("Testing", 0.8, 0.9):
        forecasts, importance = ensemble.backtest()
    scores, tests, backtest = judge(community, forecasts, point_scores)
    with progress.stage("Forecasting", 0.9, 1):
        pairings, pairing_tests = _pairings(ensemble, settings.runs)
        forecast = ensemble.next_day()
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
        notes=tuple(notes),
        cautions=tuple(cautions),
    )


def _parts(settings: EnsembleSettings, meters: pd.Index, notes: list[str]) -> pd.DataFrame:
    """Group the homes whose latest use is an input. The paper also takes each home alone."""
    parts = pd.DataFrame({"home": meters} if settings.preset == "paper" else {}, meters)
    if settings.homes is None:
        return parts
    table, *others = open_tables(settings.homes, settings.encoding)
    columns = [c for c in table.columns if {"building", "floor"} & {*names.words(c)}]
    if others or not columns:
        raise InputError(f'{table.name}: give --homes one table with "building" or "floor".')
    given = read_labels(
        settings.homes, columns, id_column=settings.id_column, encoding=settings.encoding
    )
    absent = meters.difference(given.text.index)
    if len(absent) == len(meters):
        raise InputError(
            f"{table.name} has none of the readings' meter ids ({some(given.text.index)} against "
            f"{some(meters)}). Were leading zeros lost?"
        )
    notes += given.notes
    if len(absent):
        notes.append(f"{table.name} lacks {count(len(absent), 'home')}; they count in the total.")
    return parts.join(given.text)


def _conditions(
    settings: EnsembleSettings, community: Community, notes: list[str], cautions: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the calendar and weather up to a day past the readings, and the screening."""
    past, split = pd.DatetimeIndex(community.hourly.index), community.split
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
    notes += [note for note in read.notes if "coming week" not in note]
    weather = read.hourly.reindex(hours)
    screening = predictors.screen_weather(weather.iloc[:split])
    weather = weather.loc[:, screening["kept"].to_numpy()]
    if weather.iloc[split : len(past)].notna().any(axis=None):
        cautions.append(
            "The scores use the observed weather. That is hindsight, and flatters them."
        )
    unknown = np.split(weather.isna().any(axis=1).to_numpy(), [split, len(past)])
    for part, hours_unknown in zip(("training", "test", "forecast"), unknown, strict=True):
        if hours_unknown.any():
            cautions.append(
                f"Weather is missing for {count(hours_unknown.sum(), 'hour')} of the {part}. "
                "The last known day's stands in, or else the median."
            )
    return calendar.join(predictors.complete_weather(weather, split)), screening


def _pairings(ensemble: Ensemble, runs: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    if runs < 2:
        return pd.DataFrame(), pd.DataFrame()
    pairings, errors = ensemble.pairings(runs, point_scores)
    plain = errors.columns.intersection(ensemble.models)
    leading = errors.drop(columns=plain).mean().nsmallest(MOST_POST_HOC - len(plain)).index
    return pairings, group_tests(errors[[*leading, *plain]], post_hoc=True)
