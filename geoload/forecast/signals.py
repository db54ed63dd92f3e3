"""What the pooled models read: deviations from the usual, in units of the meter's noise."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from geoload.forecast.arrays import filled, mean_known, median_of_days, size_kw
from geoload.forecast.history import RECENT_DAYS
from geoload.forecast.recent_weeks import Windows
from geoload.forecast.regression.ridge import Regressed
from geoload.forecast.similar_days import similar_days

BATCH = 128
"""Windows that are described at once. Their arrays stay in the processor's cache."""

NEIGHBOUR_LIMIT = 5
"""Units of its own noise by which neighbours can seem off to a meter, however steady it is."""

SMALLEST_SPREAD = 0.01
"""In units of noise. It keeps a spread safe to divide by."""

BORROWED_SIGNALS, ZONE_SIGNALS = 2, 3
"""The last signals tell what a thin history borrows, and how the neighbours have lately been."""

REGRESSION, SIMILAR_DAYS, BASES = range(3)
"""The first signals are whole forecasts, of which the base holds a share."""

LAST_HOURS = 48

SCARCITY, STALENESS, DAYS_AHEAD, HOURS_AHEAD = 3, 4, 6, 7
"""Places in the context: few days read, last days lost, and what fades with days and hours."""

WEATHER_DOUBT = 0.25
"""The share of what unusual weather adds, by which the regression may be off."""


class Features(NamedTuple):
    """A model's input for n windows.

    Attributes
    ----------
    days
        (n, 28, features): the past, a day per step.
    signals
        (n, 168, signals): ways in which a coming hour might differ from the median of like days.
        The first two are the regression's forecast and the median of similar days.
    context
        (n, 168, features): what helps to judge the signals, starting with the hour's spread.
    hours
        (n, 48, 2): the last hours of the meter, and of its neighbours.
    to_mean
        (n, 168): the correction that gives a first guess of the expected value.
    usual_kw, noise_kw
        (n, 168) and (n, 1): what a correction is added to, and its unit.
    unforeseen_kw
        (n, 168): how far weather that is not known may move the load.
    """

    days: np.ndarray
    signals: np.ndarray
    context: np.ndarray
    hours: np.ndarray
    to_mean: np.ndarray
    usual_kw: np.ndarray
    noise_kw: np.ndarray
    unforeseen_kw: np.ndarray | float = 0.0

    def leaning(self, shares: np.ndarray) -> "Features":
        """Move what is corrected so far towards the regression and the median of similar days.

        A forecaster that was saved with a share for the regression alone never saw the other.
        """
        if not shares.ndim:
            leant = self.leaning(np.array([shares, 0], np.float32))
            return leant._replace(signals=np.delete(self.signals, SIMILAR_DAYS, axis=2))
        moved = self.signals[..., :BASES] @ shares
        # Similar days leave rare large loads out, so the expected value splits their share.
        share = float(shares[REGRESSION] + shares[SIMILAR_DAYS] / 2)
        mean = share * self.signals[..., REGRESSION] + (1 - share) * self.to_mean
        return self._replace(usual_kw=self.usual_kw + self.noise_kw * moved, to_mean=mean - moved)


class WeatherFree(NamedTuple):
    """The `load` in usual weather, what the `coming` weather adds, and the `doubt` in that."""

    load: Windows
    coming: np.ndarray
    doubt: np.ndarray


class Alone(NamedTuple):
    """The `features` of meters without neighbours, their `load` less the `past` weather's kW."""

    features: Features
    load: Windows
    past: np.ndarray

    def among(self, around_kw: np.ndarray) -> Features:
        """Add what the mean load of the neighbours tells. It is NaN without any."""
        zone = Windows(around_kw - self.past, self.load.weekend)
        return _with_neighbours(self.features, self.load, zone)


def batches(rows: np.ndarray) -> list[np.ndarray]:
    return [rows[at : at + BATCH] for at in range(0, len(rows), BATCH)]


def describe(fit: Regressed, weekend: np.ndarray, unknown: np.ndarray) -> list[Alone]:
    """Describe meters by their regression, in `batches`.

    The weather's effect is taken out of the past and put back into the coming week, so that a
    hot spell that is over does not pass for a new habit. `unknown` marks the coming hours without
    weather.
    """
    fits = map(Regressed._make, zip(*map(batches, fit), strict=True))
    unknown = np.broadcast_to(unknown, fit.coming_kw.shape)
    return [*map(_describe, fits, batches(weekend), batches(unknown))]


def _describe(fit: Regressed, weekend: np.ndarray, unknown: np.ndarray) -> Alone:
    meters, effect = Windows(fit.recent_kw, weekend), fit.weather_kw
    unforeseen = np.zeros_like(fit.coming_kw)
    if effect.any():
        read = np.where(np.isnan(meters.kw), np.nan, effect[:, :RECENT_DAYS])
        effect = filled(effect - meters.like_days(read), 0)
        unforeseen = unknown * meters.like_day_mean(np.abs(effect[:, :RECENT_DAYS]))
    past, coming = np.split(effect, [RECENT_DAYS], axis=1)
    own = WeatherFree(Windows(meters.kw - past, weekend), coming, WEATHER_DOUBT * np.abs(coming))
    features = _own_features(own)
    bases = [fit.coming_kw - features.usual_kw.reshape(-1, 7, 24), similar_days(own.load)]
    # A meter that never changes keeps its value.
    unit = np.where(features.noise_kw > 0, features.noise_kw, np.inf)
    apart = _by_hour(bases, len(unit)) / unit[..., None]
    features = features._replace(
        signals=np.concatenate([apart, features.signals], axis=2),
        context=np.concatenate([features.context, np.arcsinh(np.abs(apart[..., :1]))], axis=2),
        unforeseen_kw=unforeseen.reshape(-1, 168),
    )
    return Alone(features, own.load, past)


def habit_features(meters: WeatherFree, zone: Windows) -> Features:
    """Describe the last four weeks, without the first two signals."""
    return _with_neighbours(_own_features(meters), meters.load, zone)


def _with_neighbours(alone: Features, own: Windows, zone: Windows) -> Features:
    if np.isnan(zone.kw).all():
        return alone
    unit = np.where(own.noise_kw > 0, own.noise_kw, 1)
    deviation = own.deviation / unit
    around = (zone.deviation / unit).clip(-NEIGHBOUR_LIMIT, NEIGHBOUR_LIMIT)
    last = [
        *_borrowed_signals(own, zone, unit, alone.context[:, :1, SCARCITY, None]),
        *_zone_signals(deviation, around),
    ]
    # Where the meter was silent, its neighbours alone saw what happened.
    if np.isnan(deviation).any():
        mended = filled(deviation, around * _agreement(deviation, around).clip(0))
        last = [*_recent_signals(mended), *last]
    signals, hours = alone.signals.copy(), alone.hours.copy()
    signals[..., -len(last) :], hours[..., 1] = _by_hour(last, len(unit)), _last_hours(around)
    return alone._replace(signals=signals, hours=hours)


def _last_hours(deviation: np.ndarray) -> np.ndarray:
    return np.arcsinh(filled(deviation.reshape(len(deviation), -1)[:, -LAST_HOURS:], 0))


def _own_features(meters: WeatherFree) -> Features:
    own, coming, unforeseen = meters
    unit = np.where(own.noise_kw > 0, own.noise_kw, 1)
    deviation = own.deviation / unit
    missing = np.isnan(deviation).mean(axis=2, keepdims=True)
    days = [_quarters(deviation), _quarters(np.abs(deviation)), missing]
    scarcity = 1 / np.maximum((1 - missing).sum(axis=1, keepdims=True), 1)
    spread = np.hypot(own.spread_kw, unforeseen) / unit
    to_mean = own.like_day_mean(deviation)
    rise = _rise(own, deviation) * spread
    signals = [
        to_mean,
        rise,
        coming / unit,
        *_habit_signals(own, unit),
        *_recent_signals(deviation),
        *[np.zeros_like(unit)] * (BORROWED_SIGNALS + ZONE_SIGNALS),
    ]
    context = [
        np.maximum(spread, SMALLEST_SPREAD),
        own.median_days / size_kw(own.kw),
        own.noise_kw / size_kw(own.kw),
        scarcity,
        missing[:, -3:].mean(axis=1, keepdims=True),
        own.weekend[:, RECENT_DAYS:],
        1 / np.arange(1, 8)[:, None],
        np.exp(-np.arange(168) / 6).reshape(7, 24),
    ]
    last_hours = _last_hours(deviation)
    return Features(
        np.arcsinh(np.concatenate(days, axis=2, dtype=np.float32)),
        _by_hour(signals, len(unit)),
        _by_hour(context, len(unit)),
        np.stack([last_hours, np.zeros_like(last_hours)], axis=2, dtype=np.float32),
        (to_mean + rise).reshape(-1, 168),
        (own.median_days + coming).reshape(-1, 168),
        own.noise_kw[:, 0],
    )


def _rise(own: Windows, deviation: np.ndarray) -> np.ndarray:
    """How far the last week lay above the mean of like days."""
    above = (deviation - own.like_days(deviation)[:, :RECENT_DAYS])[:, -7:]
    return filled(above, 0).mean(axis=(1, 2), keepdims=True)


def _borrowed_signals(
    own: Windows, zone: Windows, unit: np.ndarray, scarcity: np.ndarray
) -> list[np.ndarray]:
    """What neighbours know of the days that the meter missed, and of a habit that noise hides."""
    gaps = np.isnan(own.kw)
    same_hours = replace(zone, kw=np.where(gaps, np.nan, zone.kw)) if gaps.any() else zone
    scale = size_kw(own.kw) / size_kw(same_hours.kw)
    unseen = scale * (zone.median_days - same_hours.median_days)
    shape = scale * zone.median_days - own.median_days
    # The zone's shape counts as far as chance alone could explain how the meter's differs from it.
    jumps = np.diff(own.kw - scale * same_hours.kw, axis=2)
    chance = scarcity * (size_kw(jumps) / size_kw(shape)) ** 2
    signals = [unseen, shape * chance.clip(max=1)]
    return [filled(signal / unit, 0).clip(-NEIGHBOUR_LIMIT, NEIGHBOUR_LIMIT) for signal in signals]


def _zone_signals(deviation: np.ndarray, around: np.ndarray) -> list[np.ndarray]:
    """How the neighbours' last hours and days went, as far as the meter cannot see it itself.

    A meter whose hours follow one another closely shows its own swings. A jumpy one hides them.
    """
    hours = deviation.reshape(len(deviation), 1, -1)
    steady = _agreement(hours[..., 1:], hours[..., :-1]).clip(0)
    unseen = np.where(np.isnan(deviation), 1, 1 - steady)
    return _recent_signals(around * unseen)[:ZONE_SIGNALS]


def _recent_signals(deviation: np.ndarray) -> list[np.ndarray]:
    """How the last hours, days and weeks went. Gaps count as usual."""
    known = filled(deviation, 0)
    lately = _lately(known)
    weeks = deviation.reshape(-1, RECENT_DAYS // 7, 7, 24)
    same_weekday = np.nansum(weeks, axis=1) / ((~np.isnan(weeks)).sum(axis=1) + 1)
    return [
        known[:, -1:, -2:].mean(axis=2, keepdims=True),
        known[:, -1:].mean(axis=2, keepdims=True),
        lately.mean(axis=2, keepdims=True),
        _smooth(known[:, -1:]),
        _smooth(lately),
        _smooth(same_weekday),
    ]


def _habit_signals(own: Windows, unit: np.ndarray) -> list[np.ndarray]:
    """Other readings of the meter's habits than the median of like days."""
    deviation, usual = own.deviation / unit, own.median_days
    other_kind = filled(own.lay_out(*own.medians[::-1])[:, RECENT_DAYS:], usual)
    return [
        # A holiday says little of the working day a week later, and the other way round.
        filled(deviation[:, -7:], 0) * (own.weekend[:, -14:-7] == own.weekend[:, -7:]),
        filled(deviation[:, -1:], 0),
        filled(median_of_days(deviation[:, -7:]), 0)[:, None],
        filled(median_of_days(deviation[:, -3:]), 0)[:, None],
        (other_kind - usual) / unit,
        (_smooth(usual) - usual) / unit,
    ]


def _agreement(deviation: np.ndarray, around: np.ndarray) -> np.ndarray:
    """How closely a meter has followed its neighbours, from -1 to 1; 0 without any."""
    same_side = filled(mean_known(np.sign(deviation) * np.sign(around), (1, 2)), 0)
    # For normal deviations this is their correlation, and no spike can sway it.
    return np.sin(np.pi / 2 * same_side)[:, None, None]


def _lately(days: np.ndarray) -> np.ndarray:
    """Average the days, each counting three quarters as much as the next."""
    fading = 0.25 * 0.75 ** np.arange(RECENT_DAYS, dtype=np.float32)[::-1, None]
    return (days * fading).sum(axis=1, keepdims=True)


def _smooth(days: np.ndarray) -> np.ndarray:
    return (np.roll(days, 1, axis=2) + days + np.roll(days, -1, axis=2)) / 3


def _quarters(days: np.ndarray) -> np.ndarray:
    known = filled(days, 0)
    return np.add.reduce([known[..., hour::6] for hour in range(6)]) / 6


def _by_hour(columns: list[np.ndarray], windows: int) -> np.ndarray:
    weeks = [np.broadcast_to(column, (windows, 7, 24)) for column in columns]
    return np.stack(weeks, axis=-1, dtype=np.float32).reshape(windows, 168, -1)
