"""What the saved forecasters of 0.1.0 read. They knew the weather's effect from four weeks."""

from dataclasses import replace

import numpy as np

from geoload.forecast.arrays import filled, mean_known
from geoload.forecast.history import RECENT_DAYS
from geoload.forecast.recent_weeks import Windows
from geoload.forecast.signals import Features, WeatherFree, habit_features

RIDGE_HOURS = 48
"""Hours of readings at which half of a meter's measured sensitivity is believed."""

NOVELTY_LIMIT = 4
"""Standard deviations of the four weeks beyond which stranger weather changes nothing more."""

MINOR_DOUBT = 30
"""How many times more evidence the other variables need. In four weeks they often fit by chance."""

MAX_VARIABLES = 3


def released_features(meters: Windows, around_kw: np.ndarray, weather: np.ndarray) -> Features:
    """Describe meters and their neighbours, in the (variables, 35, 24) `weather`."""
    terms = np.broadcast_to(one := _weather_terms(weather), (len(meters.kw), *one.shape))
    zone = replace(meters, kw=around_kw)
    if not np.isnan(around_kw).all():
        zone = _without_weather(zone, terms).load
    return habit_features(_without_weather(meters, terms), zone)


def _without_weather(windows: Windows, terms: np.ndarray) -> WeatherFree:
    if not terms.shape[1]:
        nothing = np.zeros((1, 7, 24), np.float32)
        return WeatherFree(windows, nothing, nothing)
    past, coming = np.split(_weather_effect(windows, terms), [RECENT_DAYS], axis=1)
    unforeseen = np.isnan(coming) * windows.like_day_mean(np.abs(past))
    load = replace(windows, kw=windows.kw - filled(past, 0))
    return WeatherFree(load, filled(coming, 0), unforeseen)


def _weather_terms(weather: np.ndarray) -> np.ndarray:
    """Turn (variables, days, 24) into what load may follow: (terms, days, 24).

    Buildings answer slowly, so the first variable, the temperature, also enters as its mean over
    the past day.
    """
    if not len(weather):
        return weather
    hours = np.pad(weather[0].ravel(), (23, 0), constant_values=np.nan)
    past_day = mean_known(np.lib.stride_tricks.sliding_window_view(hours, 24), 1)
    past_day = np.where(np.isnan(weather[0]), np.nan, past_day.reshape(-1, 24))
    return np.concatenate([past_day[None], weather[:MAX_VARIABLES]])


def _weather_effect(windows: Windows, terms: np.ndarray) -> np.ndarray:
    """Return the kW that unusual weather adds in each of the 35 days; NaN where it is not known.

    `terms` is (n, terms, 35, 24). Each meter gets a ridge regression of its own, in no particular
    unit of weather, so a saved model holds nothing that ties it to the variables.
    """
    read = ~np.isnan(windows.kw)
    # Load rises in the cold and in the heat, so the warm side gets a slope of its own.
    middle = mean_known(terms[:, :2, :RECENT_DAYS], (2, 3))[..., None, None]
    columns = [*terms.swapaxes(0, 1), *np.maximum(terms[:, :2] - middle, 0).swapaxes(0, 1)]
    # Weather moves the load most at the hours where it varies most.
    reach = filled(windows.like_days(np.abs(windows.deviation)), 0) + 0.3 * windows.noise_kw
    reach /= np.where(windows.noise_kw > 0, 1.3 * windows.noise_kw, 1)
    unusual = np.stack([_unusual(windows, column, read) * reach for column in columns], axis=1)
    unusual = unusual.reshape(len(read), len(columns), -1)
    past = unusual[..., : RECENT_DAYS * 24] * read.reshape(len(read), 1, -1)
    load = filled(windows.deviation, 0).reshape(len(read), -1, 1)
    doubt = np.full(len(columns), RIDGE_HOURS, np.float32)
    doubt[2:-2] *= MINOR_DOUBT
    ridge = np.diag(doubt)
    slopes = np.linalg.solve(past @ past.swapaxes(1, 2) + ridge, past @ load)
    effect = (slopes * unusual).sum(axis=1).reshape(windows.weekend.shape)
    return np.where(np.isnan(terms[:, 1]), np.nan, effect)


def _unusual(windows: Windows, term: np.ndarray, read: np.ndarray) -> np.ndarray:
    """Standardise a term against the like days on which the meter was read; 0 where unknown."""
    unusual = term - windows.like_days(np.where(read, term[:, :RECENT_DAYS], np.nan))
    size = np.sqrt(mean_known(np.square(unusual[:, :RECENT_DAYS]), (1, 2)))[:, None, None]
    # Rounding leaves a trace of change in a constant.
    varies = size > 1e-5 * mean_known(np.abs(term), (1, 2))[:, None, None]
    return filled(unusual / np.where(varies, size, np.nan), 0).clip(-NOVELTY_LIMIT, NOVELTY_LIMIT)
