"""From readings and a survey to each home's features, grade cluster and likely answers."""

import math
from typing import Any

import pandas as pd

from geoload.core import progress
from geoload.core.errors import InputError, count, some
from geoload.core.excluded import exclude, first_reasons
from geoload.io.formats.survey_tables import read_labels
from geoload.jobs.households.grade import grade_analysis
from geoload.jobs.households.home_features import household_features
from geoload.jobs.households.learning import Recipe, learn
from geoload.jobs.households.result import HouseholdStudy
from geoload.jobs.households.settings import HouseholdsSettings
from geoload.jobs.households.survey_classes import MOST_CLASSES, binned, learnable
from geoload.jobs.inputs import load_readings
from geoload.jobs.signatures import takes
from geoload.prepare.cleaning import mend


@takes(HouseholdsSettings)
def run_households(settings: HouseholdsSettings) -> HouseholdStudy:
    """Do what `geoload households` does. Inputs are paths or objects; options, the command's."""
    recipe = Recipe(settings.preset == "paper", settings.repeats, settings.restarts, settings.seed)
    answers, notes = _load_answers(settings)
    with progress.stage("Reading", 0, 0.1):
        raw = load_readings(settings)
    strangers = _unknown_meters(answers.index, raw.meter_ids)
    with progress.stage("Describing each home", 0.1, 0.25):
        features = household_features(mend(raw))
    table, idle = _homes_in_use(features.table)
    answers = answers.reindex(table.index)
    known = {name: learnable(answers[name], settings.min_class, settings.seed) for name in answers}
    with progress.stage("Grade analysis", 0.25, 0.3):
        grades = grade_analysis(table, settings.restarts, settings.seed)
        clusters = grades.clusters("rows", settings.clusters).reindex(table.index)
    learnt, each = {}, 0.7 / len(known)
    for done, (name, (classes, _)) in enumerate(known.items()):
        with progress.stage(f"Learning {name}", 0.3 + done * each, 0.3 + (done + 1) * each):
            learnt[str(name)] = learn(table, classes, table.index[answers[name].isna()], recipe)
    rare = pd.concat(reasons for _, reasons in known.values()).groupby(level=0).agg("; ".join)
    excluded = first_reasons(strangers, features.excluded, idle, exclude("classes", rare))
    notes = (*raw.notes, *features.notes, *notes)
    return HouseholdStudy(settings, table, grades, clusters, learnt, excluded, notes)


def _load_answers(settings: HouseholdsSettings) -> tuple[pd.DataFrame, tuple[str, ...]]:
    if not settings.target:
        raise InputError("No column to learn was named. Name one with --target.")
    limits = _limits(settings.bin_limits)
    if settings.bins and limits:
        raise InputError("--bins and --bin-limits both say where to cut. Give only one of them.")
    numeric = bool(settings.bins or limits)
    labels = read_labels(
        settings.labels,
        settings.target,
        numeric=numeric,
        id_column=settings.id_column,
        encoding=settings.encoding,
    )
    if numeric and labels.numbers.columns.empty:
        raise InputError(
            f"No target holds numbers ({some(labels.text)}). Leave out --bins and --bin-limits."
        )
    answers = labels.text.copy()
    for name, values in labels.numbers.items():
        answers[name] = binned(values, settings.bins, limits)
    return answers.dropna(how="all"), labels.notes


def _limits(given: Any) -> list[float]:
    parts = given if isinstance(given, list | tuple) else [] if given is None else [given]
    try:
        limits = [float(word) for part in parts for word in str(part).split()]
    except ValueError:
        limits = [math.nan]
    if len(limits) >= MOST_CLASSES or not all(map(math.isfinite, limits)):
        raise InputError(
            f'--bin-limits is "{given}". Give up to {MOST_CLASSES - 1} numbers with spaces '
            'between them, such as "100 200".'
        )
    return limits


def _unknown_meters(surveyed: pd.Index, read: pd.Index) -> pd.DataFrame:
    unknown = surveyed.difference(read)
    if len(unknown) == len(surveyed) > 0:
        raise InputError(
            f"None of the {count(len(surveyed), 'meter id')} in the labels is in the readings "
            f"({some(surveyed, 2)} against {some(read, 2)}). Were leading zeros lost? Keep the "
            "ids as text, alike in both."
        )
    return exclude("matching", pd.Series("in the labels, but not in the readings", unknown))


def _homes_in_use(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    idle = table["mean_kw"] == 0
    if idle.all():
        raise InputError(
            "No home has a complete week of use, from Monday to Sunday. Give a longer period."
        )
    return table[~idle], exclude("features", pd.Series("reads zero throughout", table.index[idle]))
