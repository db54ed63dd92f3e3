"""From readings, and zones where there are any, to next week's load."""

from dataclasses import replace
from typing import Any

import pandas as pd

from geoload import io
from geoload.core import progress
from geoload.core.calendar import days_off, region_note
from geoload.core.errors import InputError
from geoload.core.readings import HOUR, Readings
from geoload.forecast import Forecast, History, Plan, forecast_week
from geoload.jobs.forecast.result import ForecastStudy
from geoload.jobs.forecast.settings import Forecasting, ForecastSettings
from geoload.jobs.forecast.trained import Trained
from geoload.jobs.inputs import load
from geoload.jobs.known_zones import KnownZones
from geoload.jobs.signatures import takes
from geoload.jobs.zones.zone_layers import Zones
from geoload.prepare import Repaired, common_end, repair

LONGEST_DARK_END = 48 * HOUR


def forecast_load(readings: Readings, zones: Zones | None = None, **options: Any) -> Forecast:
    """Forecast the 168 hours after the last reading, and test the model on held-out weeks.

    Parameters
    ----------
    readings
        Raw or cleaned readings.
    zones
        From `find_zones`, or a result folder. Without them, each meter has its own history alone.
    **options
        Those of `geoload forecast`, such as `model`, `weather` and `country`. A Dask `client`,
        or the address of a `scheduler`, sends the work on blocks to a cluster.
    """
    return run_forecast(readings, zones, **options).forecast


@takes(ForecastSettings)
def run_forecast(settings: ForecastSettings) -> ForecastStudy:
    """Do what `geoload forecast` does. Inputs are paths or objects; options are the command's."""
    check_conditions(settings)
    known = None if settings.zones is None else KnownZones.of(settings.zones)
    if settings.forecaster is not None and settings.model != "auto":
        raise InputError(
            "A saved forecaster brings its own model. Leave --model or --forecaster out."
        )
    trained = None if settings.forecaster is None else Trained.of(settings.forecaster)
    with progress.stage("Reading", 0, 0.15):
        known, loaded = known.load(settings) if known else (None, load(settings))
        repaired = loaded.repaired()
    with progress.stage("Forecasting", 0.15, 1):
        return study_forecast(repaired, known, settings, trained)


def check_conditions(settings: Forecasting) -> None:
    """Refuse an unknown country, or an absent device or model, before the long steps."""
    days_off(pd.DatetimeIndex([]), settings.country)
    if settings.device not in ("auto", "cpu"):
        from geoload.forecast.repeatable import torch_device

        torch_device(settings.device)
    if settings.model == "chronos":
        from geoload.forecast.models.chronos import load_pipeline

        load_pipeline(settings.pretrained, settings.device)


def study_forecast(
    repaired: Repaired,
    known: KnownZones | None,
    settings: Forecasting,
    trained: Trained | None = None,
) -> ForecastStudy:
    raw = repaired.readings.raw
    assert raw is not None
    with progress.stage("Finding the last reading", 0, 0.01):
        repaired, notes = _up_to_common_end(repaired, raw)
    history = History(
        repaired.readings,
        known and known.meters,
        country=settings.country or (trained.country if trained else None),
        device=settings.device,
        pretrained=settings.pretrained,
    )
    if settings.weather is not None and (trained is None or trained.had_weather):
        weather = io.read_weather(
            settings.weather,
            repaired.readings.times,
            timezone=settings.weather_timezone or _stamps_timezone(known),
            encoding=settings.encoding,
            date_order=settings.date_order,
        )
        history, notes = replace(history, weather=weather.hourly), [*notes, *weather.notes]
    plan = Plan(
        settings.model,
        settings.test_weeks,
        settings.test_meters,
        settings.model_minutes,
        settings.seed,
    )
    if trained:
        plan = replace(plan, saved=trained.blend, learnt_until=trained.until)
        notes += trained.notes(with_weather=settings.weather is not None)

    def past(origin: pd.Timestamp) -> History:
        then = repair(raw.between(end=origin), scored=False)
        return History(then.readings, known.before(then) if known else None)

    forecast = forecast_week(history, past, repaired.measured, plan)
    notes += filter(None, [region_note(history.country)])
    notes += [*forecast.notes, *dict.fromkeys(known.notes if known else ())]
    trained = trained or Trained.on(history, forecast.blend)
    return ForecastStudy(settings, repaired, known, replace(forecast, notes=tuple(notes)), trained)


def _stamps_timezone(known: KnownZones | None) -> str | None:
    """Weather without an offset is on the clock of the readings' stamps, not that of the map."""
    read_as = known and known.read_as
    return read_as.stamps_timezone if read_as and "timezone" not in read_as.options else None


def _up_to_common_end(repaired: Repaired, raw: Readings) -> tuple[Repaired, list[str]]:
    readings = repaired.readings
    end = common_end(readings)
    # After a blackout the week starts where the readings end, and after long padding earlier.
    if repaired.repairs["dark"].any() and (dark := common_end(raw) - end) <= LONGEST_DARK_END:
        end += HOUR * max(dark // HOUR, 0)
    if end == readings.end:
        return repaired, []
    return replace(repaired, readings=readings.between(end=end)), [
        f"The files run to {readings.end:%Y-%m-%d %H:%M}, but few meters or none have "
        f"readings after {end:%Y-%m-%d %H:%M}, so the forecast starts there."
    ]
