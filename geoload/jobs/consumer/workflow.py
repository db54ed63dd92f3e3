"""From one meter's readings to its next twelve half-hours."""

from dataclasses import replace

import pandas as pd

from geoload.core import progress
from geoload.core.calendar import days_off, region_note
from geoload.forecast.repeatable import repeatable
from geoload.io.parse.typed_times import allowed_minutes
from geoload.jobs.consumer import paper_training, tuning
from geoload.jobs.consumer.candidate_scores import score_candidates
from geoload.jobs.consumer.cases import AHEAD, make_cases, split, with_future
from geoload.jobs.consumer.expected_load import Uplift
from geoload.jobs.consumer.feature_filter import measure_relevance
from geoload.jobs.consumer.half_hours import half_hours
from geoload.jobs.consumer.paper_tables import paper_tables
from geoload.jobs.consumer.result import ConsumerStudy
from geoload.jobs.consumer.settings import ConsumerSettings
from geoload.jobs.inputs import load_readings
from geoload.jobs.signatures import takes


@takes(ConsumerSettings)
def run_consumer(settings: ConsumerSettings) -> ConsumerStudy:
    """Forecast one meter's next twelve half-hours.

    An SVR, an MLP, an LSTM and Fuzzy ARTMAP are tuned, each with and without feature selection.
    At each horizon, the one that validates best forecasts, unless persistence beats them all.

    Returns
    -------
    ConsumerStudy
        The `forecast` of the expected and the median load in kW, and the `scores` of every model
        on the last quarter of the readings. With `preset="paper"`, `paper` has the paper's tables.
        `save` writes the folder of `geoload consumer`.

    References
    ----------
    *Short-Term Load Forecasting on Individual Consumers*.

    Examples
    --------
    >>> from geoload.sample.survey import sample_survey
    >>> home = sample_survey()[0].query("meter_id == 'H000'").head(14 * 48)
    >>> study = run_consumer(home, trials=1, min_correlation=0.3, max_information=0.4)
    >>> study.forecast["horizon"].tolist()[:3], len(study.forecast)
    ([0.5, 1.0, 1.5], 12)
    """
    seed, paper = settings.seed, settings.preset == "paper"
    with progress.stage("Reading", 0, 0.1):
        load = half_hours(load_readings(settings), settings.meter)
    marks = _calendar(with_future(load.measured.index), settings)
    if note := region_note(settings.country):
        load = replace(load, notes=(*load.notes, note))
    if paper:
        marks = marks.drop(columns="day_off")
    cases = make_cases(load.measured, load.filled, marks, usual=not paper)
    training, validation, test = split(cases)
    if paper:
        known = cases.rows(slice(len(cases) - len(test) - AHEAD))
        parts = paper_training.Parts(training, validation, known, test)
        minutes = paper_training.minutes(parts, settings.trials)
        progress.expect(minutes, "Fewer --trials or a shorter history are quicker.")

    progress.report("Selecting features", 0.1)
    relevance = measure_relevance(training, horizons=1 if paper else AHEAD)
    given = settings.min_correlation, settings.max_information
    thresholds = tuning.choose_thresholds(relevance, training, validation, given, seed)
    features = relevance.judge(*thresholds).rename_axis("feature")
    kept = relevance.kept(*thresholds)

    with progress.stage("Tuning models", 0.12, 0.95):
        if paper:
            tuned = paper_training.tune_all(parts, kept, settings.trials, seed)
        else:
            tuned = tuning.tune_all(training, validation, kept, settings.trials, seed)
        candidates = [tuning.persistence(validation), *tuned]
    chosen = tuning.choose(candidates)

    with progress.stage("Forecasting", 0.95, 1), repeatable(seed):
        uplift = Uplift.of(load.measured, cases.rows(slice(len(training) + AHEAD, None)))
        tested = {one: one.forecasts(uplift, len(test)) for one in candidates}
        forecast = tuning.forecast_next(chosen, cases, uplift, seed)
    best = {hours: (tested[chosen[at]][0], at) for at, hours in enumerate(forecast["horizon"])}
    times = test.features.index
    return ConsumerStudy(
        settings,
        load,
        features,
        relevance.shared,
        thresholds,
        *score_candidates(tested, test.kw, chosen),
        pd.DataFrame({hours: run.kw[:, at] for hours, (run, at) in best.items()}, times),
        pd.DataFrame({hours: run.kw_p50[:, at] for hours, (run, at) in best.items()}, times),
        forecast,
        paper_tables(features, relevance.shared, thresholds[1], tested, test) if paper else None,
    )


def _calendar(times: pd.DatetimeIndex, settings: ConsumerSettings) -> pd.DataFrame:
    marks = pd.DataFrame({"day_off": days_off(times, settings.country)}, times)
    if settings.peak_hours is None:
        return marks
    peak = allowed_minutes("mon-sun", settings.peak_hours, "--peak-hours")
    minute = (times.day_of_week * 24 + times.hour) * 60 + times.minute
    return marks.assign(peak=peak[minute] & ~marks["day_off"])
