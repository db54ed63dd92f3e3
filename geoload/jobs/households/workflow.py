"""From readings and a survey to each home's features, grade cluster and likely answers."""

import re

import pandas as pd

from geoload.core import progress
from geoload.core.errors import InputError, count, some
from geoload.core.excluded import exclude, exclude_each, first_reasons
from geoload.core.findings import Finding
from geoload.io.formats.survey_tables import read_labels
from geoload.io.parse.typed_numbers import number_list
from geoload.jobs.households.grade import grade_analysis
from geoload.jobs.households.home_features import household_features
from geoload.jobs.households.learning import learn
from geoload.jobs.households.paper_experiment import aggregated_week, minutes
from geoload.jobs.households.result import HouseholdStudy
from geoload.jobs.households.settings import HouseholdsSettings
from geoload.jobs.households.survey_classes import MOST_CLASSES, binned, learnable
from geoload.jobs.households.trials import Recipe
from geoload.jobs.inputs import load_readings
from geoload.jobs.options import several
from geoload.jobs.signatures import takes
from geoload.prepare.cleaning import mend


@takes(HouseholdsSettings)
def run_households(settings: HouseholdsSettings) -> HouseholdStudy:
    """Learn properties such as heating type from surveyed homes, and predict them for the rest.

    Each home gets 91 features of its load. Three sets of them are paired with k-NN, a network and
    an SVM, each pairing is scored on homes that it has not seen, and the best one predicts.

    Returns
    -------
    HouseholdStudy
        Its `predictions` and `probabilities` for the homes without an answer, the `scores` of all
        pairings, and the `features`. `save` writes the folder of `geoload households`.

    References
    ----------
    *Revealing Household Characteristics from Electricity Meter Data with Grade Analysis and
    Machine Learning Algorithms*.

    Examples
    --------
    >>> from geoload.sample import sample_street
    >>> readings, _ = sample_street(weeks=1)
    >>> heating = ["gas"] * 19 + [None, None] + ["electric"] * 19
    >>> survey = pd.DataFrame({"meter_id": readings.meter_ids, "heating": heating})
    >>> study = run_households(readings, survey, "heating", repeats=1, restarts=1)
    >>> study.predictions[["meter_id", "predicted"]].to_numpy().tolist()
    [['19', 'gas'], ['20', 'electric']]
    """
    recipe = Recipe(settings.preset == "paper", settings.repeats, settings.restarts, settings.seed)
    answers, survey_notes = _load_answers(settings)
    with progress.stage("Reading", 0, 0.1):
        raw = load_readings(settings)
    strangers = _unknown_meters(answers.index, raw.meter_ids)
    if recipe.paper:
        weeks = len(raw.meter_ids) * len(raw.times) * (raw.step / pd.Timedelta(weeks=1))
        surveyed = answers.drop(strangers["meter_id"]).count()
        remedy = "Fewer targets, or --repeats 1, take less."
        progress.expect(minutes(weeks, surveyed, recipe.repeats), remedy)
    with progress.stage("Cleaning readings", 0.1, 0.15):
        mended = mend(raw)
    with progress.stage("Describing each home", 0.15, 0.24):
        features = household_features(mended)
    table, idle = _homes_in_use(features.table)
    with progress.stage("", 0.24, 0.25):
        week = aggregated_week(mended, table.index, settings.seed) if recipe.paper else None
    answers = answers.reindex(table.index)
    known = {name: learnable(answers[name], settings.min_class, settings.seed) for name in answers}
    with progress.stage("Grade analysis", 0.25, 0.3):
        grades = grade_analysis(table, settings.restarts, settings.seed)
        clusters = grades.clusters("rows", settings.clusters).reindex(table.index)
    targets, each = {}, 0.7 / len(known)
    for done, (name, (classes, _)) in enumerate(known.items()):
        with progress.stage(f"Learning {name}", 0.3 + done * each, 0.3 + (done + 1) * each):
            targets[str(name)] = learn(table, classes, table.index[answers[name].isna()], recipe)
    rare = pd.concat(reasons for _, reasons in known.values()).groupby(level=0).agg("; ".join)
    reasons = {str(meter): Finding("rare_class", why) for meter, why in rare.items()}
    excluded = first_reasons(strangers, features.excluded, idle, exclude_each("classes", reasons))
    notes = (*raw.notes, *features.notes, *survey_notes)
    return HouseholdStudy(settings, table, grades, clusters, targets, excluded, notes, week)


def _load_answers(settings: HouseholdsSettings) -> tuple[pd.DataFrame, tuple[Finding, ...]]:
    if not settings.target:
        raise InputError("No column to learn was named. Name one with --target.")
    typed, most = settings.bin_limits, MOST_CLASSES - 1
    remedy = f'Give up to {most} numbers with spaces between them, such as "100 200".'
    unclear = re.search(r"\d,\d", str(typed))  # 1,5 may be one limit or two.
    limits = number_list(typed, "--bin-limits", remedy, lambda x: len(x) <= most and not unclear)
    if settings.bins and limits:
        raise InputError("--bins and --bin-limits both say where to cut. Give only one of them.")
    numeric = bool(settings.bins or limits)
    labels = read_labels(
        settings.labels,
        settings.target,
        numeric=numeric,
        id_column=next(map(str, several(settings.id_column)), None),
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


def _unknown_meters(surveyed: pd.Index, read: pd.Index) -> pd.DataFrame:
    unknown = surveyed.difference(read)
    if len(unknown) == len(surveyed) > 0:
        raise InputError(
            f"None of the {count(len(surveyed), 'meter id')} in the labels is in the readings "
            f"({some(surveyed, 2)} against {some(read, 2)}). Were leading zeros lost? Keep the "
            "ids as text, alike in both."
        )
    why = Finding("not_in_readings", "in the labels, but not in the readings")
    return exclude("matching", unknown, why)


def _homes_in_use(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    idle = table["mean_kw"] == 0
    if idle.all():
        raise InputError(
            "No home has a complete week of use, from Monday to Sunday. Give a longer period."
        )
    why = Finding("only_zeros", "reads zero throughout")
    return table[~idle], exclude("features", table.index[idle], why)
