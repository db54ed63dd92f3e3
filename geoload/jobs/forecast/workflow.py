"""From readings, and zones where there are any, to next week's load."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from geoload import io
from geoload.core import progress
from geoload.core.calendar import days_off, region_note
from geoload.core.errors import InputError
from geoload.core.findings import Finding
from geoload.core.memory import release_memory
from geoload.core.readings import HOUR, WEEK_HOURS, Readings
from geoload.forecast import Forecast, History, Horizon, Plan, forecast_week
from geoload.forecast.auto import TEST_METERS
from geoload.forecast.backtest import last_origins
from geoload.forecast.models.catalogue import BY_NAME, check_model
from geoload.jobs.forecast.past import Past
from geoload.jobs.forecast.result import ForecastStudy
from geoload.jobs.forecast.settings import Forecasting, ForecastSettings
from geoload.jobs.forecast.trained import Trained
from geoload.jobs.inputs import load
from geoload.jobs.known_zones import KnownZones
from geoload.jobs.signatures import takes
from geoload.jobs.zone_names import named
from geoload.prepare import Repaired, common_end

LONGEST_DARK_END = 48 * HOUR


@takes(ForecastSettings)
def forecast_load(settings: ForecastSettings) -> Forecast:
    """Forecast the `horizon` after the last reading, and test the model on held-out weeks.

    Give it readings as they were read, or the result of `clean`. Its bare `.readings` would be
    taken for measured values, and filled gaps scored as such.

    Returns
    -------
    Forecast
        The kW of `meters`, `zones` and the `area`, their `peaks`, and the `scores` beside three
        baselines.

    Examples
    --------
    >>> from geoload.sample import sample_street
    >>> round(forecast_load(sample_street()[0], model="median-days").area["kw"].sum(), -2).item()
    3400.0
    """
    return _study(settings).forecast


@takes(ForecastSettings)
def run_forecast(settings: ForecastSettings) -> ForecastStudy:
    """Forecast the load after the last reading, and its peak, for every meter and zone.

    Returns
    -------
    ForecastStudy
        The `forecast` that `forecast_load` gives, with its trained models and its report.

    References
    ----------
    *Definition of Residential Power Load Profiles Clusters Using Machine Learning and Spatial
    Analysis*.

    Examples
    --------
    >>> from geoload.sample import sample_street
    >>> run_forecast(sample_street()[0], model="last-week").forecast.scores["model"].tolist()
    ['last-week', 'mean-weeks', 'median-days']
    """
    return _study(settings).issue()


def _study(settings: ForecastSettings) -> ForecastStudy:
    known = None if settings.zones is None else KnownZones.of(settings.zones)
    if settings.forecaster is not None and settings.model != "auto":
        raise InputError(
            "A saved forecaster brings its own model. Leave --model or --forecaster out."
        )
    trained = None if settings.forecaster is None else Trained.of(settings.forecaster)
    horizon = check_conditions(settings, trained)
    with progress.stage("Reading", 0, 0.15):
        known, loaded = known.load(settings) if known else (None, load(settings))
        horizon.check_readable(loaded.raw.step)
        check_size(settings, known is not None, loaded.raw)
        repaired = loaded.repaired()
    with progress.stage("Forecasting", 0.15, 1):
        return study_forecast(repaired, known, settings, horizon, trained)


def check_conditions(settings: Forecasting, trained: Trained | None = None) -> Horizon:
    """Refuse a bad horizon or country, or an absent device or model, before the long steps."""
    usual = trained.issued.horizon if trained and trained.issued else None
    horizon = Horizon.parse(settings.horizon, settings.step, usual)
    days_off(pd.DatetimeIndex([]), settings.country)
    if settings.device not in ("auto", "cpu"):
        from geoload.forecast.repeatable import torch_device

        torch_device(settings.device)
    if settings.model == "chronos":
        from geoload.forecast.models.chronos import load_pipeline

        load_pipeline(settings.pretrained, settings.device)
    return horizon


def check_size(settings: Forecasting, zoned: bool, raw: Readings) -> None:
    """Refuse more meters than the model takes, and say so if it will take long."""
    check_model(settings.model, meters := len(raw.meter_ids))
    if settings.model in BY_NAME and (model := BY_NAME[settings.model]).is_slow:
        weeks = len(last_origins(raw, settings.test_weeks, Horizon()))
        variants = 3 if zoned and model.reads_neighbours else 1
        tests = weeks * variants * min(meters, settings.test_meters or TEST_METERS)
        remedy = "Fewer --test-meters or --test-weeks shorten it."
        progress.expect(
            model.seconds_per_meter * (meters + tests) / progress.TWO_CORES / 60, remedy
        )


def study_forecast(
    repaired: Repaired,
    known: KnownZones | None,
    settings: Forecasting,
    horizon: Horizon,
    trained: Trained | None = None,
) -> ForecastStudy:
    with progress.stage("Finding the last reading", 0, 0.01):
        repaired, notes = _up_to_common_end(repaired)
    history = History(
        repaired.readings,
        known and known.meters,
        country=settings.country or (trained.country if trained else None),
        device=settings.device,
        pretrained=settings.pretrained,
        raw=repaired.raw,
    )
    if settings.weather is not None and (trained is None or trained.had_weather):
        weather = io.read_weather(
            settings.weather,
            repaired.readings.times,
            ahead=horizon.weeks * WEEK_HOURS,
            timezone=settings.weather_timezone or stamps_timezone(known),
            encoding=settings.encoding,
            date_order=settings.date_order,
        )
        history = replace(history, weather=weather.hourly, stations=weather.stations)
        # The forecast tells what is missing within its own horizon.
        notes += [note for note in weather.notes if note.code != "weather_unknown_ahead"]
    plan = Plan(
        settings.model,
        settings.test_weeks,
        settings.test_meters,
        settings.model_minutes,
        settings.seed,
        horizon=horizon,
    )
    if trained:
        plan = replace(plan, saved=trained.blend, learnt_until=trained.until, issued=trained.issued)
        notes += trained.notes(with_weather=settings.weather is not None)
    forecast = forecast_week(history, Past(repaired, known, plan), repaired.measured, plan)
    release_memory(len(repaired.repairs))
    if known and known.names:
        zones, peaks = named(forecast.zones, known.names), _named_peaks(forecast.peaks, known.names)
        forecast = replace(forecast, zones=zones, peaks=peaks)
    notes += filter(None, [region_note(history.country)])
    notes += [*forecast.notes, *dict.fromkeys(known.notes if known else ())]
    trained = trained or Trained.on(history, forecast.blend)
    return ForecastStudy(settings, repaired, known, replace(forecast, notes=tuple(notes)), trained)


def _named_peaks(peaks: pd.DataFrame, names: Mapping[int, str]) -> pd.DataFrame:
    zones = peaks["key"].where(peaks["kind"] == "zone").astype("Int64")
    return named(peaks.assign(zone=zones), names).drop(columns="zone")


def stamps_timezone(known: KnownZones | None) -> str | None:
    """Weather without an offset is on the clock of the readings' stamps, not that of the map."""
    read_as = known and known.read_as
    return read_as.stamps_timezone if read_as and "timezone" not in read_as.options else None


def _up_to_common_end(repaired: Repaired) -> tuple[Repaired, list[Finding]]:
    readings = repaired.readings
    end = common_end(readings)
    # After a blackout the week starts where the readings end, and after long padding earlier.
    if (
        repaired.repairs["dark"].any()
        and (dark := common_end(repaired.raw) - end) <= LONGEST_DARK_END
    ):
        end += HOUR * max(dark // HOUR, 0)
    if end == readings.end:
        return repaired, []
    cut = replace(repaired, readings=readings.between(end=end))
    if repaired.raw.end - end < HOUR:  # Only a part of an hour is left over.
        return cut, []
    return cut, [
        Finding(
            "early_end",
            f"The files run to {repaired.raw.end:%Y-%m-%d %H:%M}, but few meters or none have "
            f"readings after {end:%Y-%m-%d %H:%M}, so the forecast starts there.",
            end=end,
        )
    ]
