"""Synthetic household load: a base load, plus appliances switched on by habit and by chance."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

STEPS_PER_HOUR = 2

# When people use appliances, as (hour, spread in hours, switch-ons per hour): weekdays, weekends.
HABITS = {
    "commuter": (
        [(7.0, 0.7, 0.7), (19.3, 1.6, 1.9)],
        [(10.5, 2.0, 0.6), (19.0, 2.0, 1.5)],
    ),
    "at home": (
        [(9.0, 1.2, 0.9), (12.3, 1.7, 1.8), (18.5, 1.6, 0.6)],
        [(12.0, 2.3, 1.6), (18.5, 1.6, 0.6)],
    ),
    "night heating": (
        [(7.5, 0.9, 0.5), (19.0, 1.8, 1.0)],
        [(11.0, 2.5, 0.5), (19.0, 2.0, 0.9)],
    ),
    "shop": (
        [(10.0, 1.2, 5.0), (13.0, 1.5, 5.0), (16.0, 1.2, 5.0)],
        [(12.0, 1.5, 1.5)],
    ),
}


def daily_swing(days: int, rng: np.random.Generator) -> np.ndarray:
    """Return a slow random swing with unit spread, as weather has: a value per day."""
    return lfilter([0.5], [1, -0.87], rng.normal(size=days + 30))[30:]


def household_kw(
    habit: str, times: pd.DatetimeIndex, cold: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return one customer's kW at `times`. `cold` is the weather's swing at each of them."""
    hour = np.asarray(times.hour + times.minute / 60)
    day = np.asarray(times.day_of_year - times[0].day_of_year)
    present = np.ones(len(times))
    if rng.random() < 0.25:
        leaves = rng.integers(day[-1])
        present[(day >= leaves) & (day < leaves + rng.integers(2, 9))] = 0.02

    own_hour = hour - rng.normal(0, 0.5)
    weekday, weekend = (_bumps(own_hour, bumps) for bumps in HABITS[habit])
    rate = (0.05 + np.where(times.day_of_week < 5, weekday, weekend)) * present
    size = rng.lognormal(0, 0.3)
    switched_on = rng.poisson(rate / STEPS_PER_HOUR)
    appliances = lfilter([0.75, 0.25], [1], rng.gamma(switched_on * 1.5, 0.45))
    fridge = rng.uniform(0.06, 0.16) * rng.uniform(0.7, 1.3, len(times))
    kw = fridge + size * (0.22 * rate + appliances) * (1 + 0.1 * cold)

    if habit == "night heating":
        hours_on = np.clip(4.5 + 0.7 * cold + rng.normal(0, 0.4, day[-1] + 1)[day], 1.5, 6.5)
        kw += size * 2.2 * ((hour >= 0.5) & (hour < 0.5 + hours_on)) * np.sqrt(present)
    if habit == "commuter" and rng.random() < 0.1:
        plugged_in = (rng.random(day[-1] + 1) < 0.25)[day] & (present == 1)
        kw += 7.0 * (plugged_in & (own_hour >= 18.5) & (own_hour < 21))
    if habit == "commuter" and rng.random() < 0.08:
        clear_sky = rng.uniform(0.2, 1, day[-1] + 1)[day]
        kw -= clear_sky * _bumps(hour, [(12.8, 2.0, 1.8)])
    return kw


def _bumps(hour: np.ndarray, bumps: list[tuple[float, float, float]]) -> np.ndarray:
    at, spread, height = np.array(bumps).T
    return (height * np.exp(-0.5 * ((hour[:, np.newaxis] - at) / spread) ** 2)).sum(axis=1)
