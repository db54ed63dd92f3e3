"""From one meter's readings to its next twelve half-hours."""

from dataclasses import replace
from itertools import product

import pandas as pd

from geoload.core import progress
from geoload.core.calendar import days_off, region_note
from geoload.forecast.repeatable import repeatable
from geoload.io.parse.typed_times import allowed_minutes
from geoload.jobs.consumer import regressors, tuning
from geoload.jobs.consumer.candidate_scores import score_candidates
from geoload.jobs.consumer.cases import AHEAD, make_cases, split, with_future
from geoload.jobs.consumer.expected_load import Uplift
from geoload.jobs.consumer.feature_filter import measure_relevance
from geoload.jobs.consumer.half_hours import half_hours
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
        on the last quarter of the readings. `save` writes the folder of `geoload consumer`.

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
    cases = make_cases(load.measured, load.filled, marks, usual=not paper)
    training, validation, test = split(cases)

    progress.report("Selecting features", 0.1)
    relevance = measure_relevance(training)
    given = settings.min_correlation, settings.max_information
    thresholds = tuning.choose_thresholds(relevance, training, validation, given, seed)

    candidates = [tuning.persistence(validation)]
    kinds = regressors.PAPER if paper else regressors.QUICK
    entries = list(product(kinds.items(), [None, relevance.kept(*thresholds)]))
    with progress.stage("Tuning models", 0.2, 0.9):
        for (name, model), kept in progress.track(entries, "Tuning models"):
            model = replace(model, trials=settings.trials or model.trials)
            with repeatable(seed):
                candidates.append(tuning.tune(name, model, training, validation, kept, paper, seed))
    chosen = tuning.choose(candidates)

    with progress.stage("Forecasting", 0.9, 1), repeatable(seed):
        uplift = Uplift.of(load.measured, cases.rows(slice(len(training) + AHEAD, None)))
        tested = {one: one.forecasts(uplift, len(test)) for one in candidates}
        forecast = tuning.forecast_next(chosen, cases, uplift, seed)
    best = {hours: (tested[chosen[at]][0], at) for at, hours in enumerate(forecast["horizon"])}
    times = test.features.index
    return ConsumerStudy(
        settings,
        load,
        relevance.judge(*thresholds).rename_axis("feature"),
        relevance.shared,
        thresholds,
        *score_candidates(tested, test.kw, chosen),
        pd.DataFrame({hours: run.kw[:, at] for hours, (run, at) in best.items()}, times),
        pd.DataFrame({hours: run.kw_p50[:, at] for hours, (run, at) in best.items()}, times),
        forecast,
    )


def _calendar(times: pd.DatetimeIndex, settings: ConsumerSettings) -> pd.DataFrame:
    marks = pd.DataFrame({"day_off": days_off(times, settings.country)}, times)
    if settings.peak_hours is None:
        return marks
    peak = allowed_minutes("mon-sun", settings.peak_hours, "--peak-hours")
    minute = (times.day_of_week * 24 + times.hour) * 60 + times.minute
    return marks.assign(peak=peak[minute] & ~marks["day_off"])
