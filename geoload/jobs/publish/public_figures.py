"""A zone's figures, made so coarse that no single meter shows in them."""

import numpy as np
import pandas as pd

from geoload.core.errors import InputError, count

FINE_STEPS, USUAL_STEP, COARSEST_STEP = (0.015, 0.05), 0.15, 0.5
"""How wide a figure's class is at least, as a share of any value in it."""

LARGE_METER = 20
"""A step has room for a meter this many times the mean, so that most follow from the count."""

DAY_PARTS = ("00:00-06:00", "06:00-12:00", "12:00-18:00", "18:00-24:00")


def is_safe(zones: pd.DataFrame, min_meters: int, max_share: float) -> pd.Series:
    """Mark the zones with enough `meters`, none of which has too much of the energy."""
    return (zones["meters"] >= min_meters) & (_energy_share(zones) <= max_share)


def safe_zones(areas: pd.DataFrame, min_meters: int, max_share: float) -> pd.DataFrame:
    """Return the zones that may be published, or say why there are none."""
    if "top_share" not in areas:
        raise InputError(
            "These zones do not say how much of their energy one meter has (field top_share), so "
            "they cannot be checked. Draw them again with `geoload zones` or `run_zones`."
        )
    safe = is_safe(areas, min_meters, max_share)
    if not safe.any():
        small = int((areas["meters"] < min_meters).sum())
        larger = (
            "Give `geoload zones` larger --districts."
            if "name" in areas
            else "Draw larger zones, with `geoload zones --min-meters`."
        )
        raise InputError(
            f"No zone may be published: of {count(len(areas), 'zone')}, {small} with under "
            f"{min_meters} meters (--min-meters), and {len(areas) - small} with a meter "
            f"above {100 * max_share:g}% of the energy (--max-share). {larger}"
        )
    return areas[safe]


def public_figures(zones: pd.DataFrame, max_share: float) -> pd.DataFrame:
    """Return what may be told of safe zones. What one meter may have too much of is null.

    Three sums are rounded: the energy, the peak, and the meters' own peaks. The ratios follow from
    the rounded sums, since ratios rounded on their own would narrow the sums down again.

    Each field rests on its own zone alone. A rank or a share of the city would tell on withheld
    zones, the largest meter's share on that meter, and the mix of types on single homes.
    """
    meters, drawn_kw = zones["meters"], zones["peak_kw"].where(zones["peak_kw"] > 0)
    peak_share = zones.get("top_kw", np.nan) / drawn_kw / zones.get("measured", 1.0)
    peak_step = _step(peak_share.where(peak_share <= max_share), meters)
    energy_kwh = coarse(zones["energy_kwh"], _step(_energy_share(zones), meters))
    peak_kw = coarse(drawn_kw, peak_step)
    hours = np.round((zones["energy_kwh"] / zones["load_fact"] / drawn_kw).max())
    served = _in_parts(zones["energy_kwh"] / zones["kw_meter"] / meters / hours, 1 / meters)
    day_part = (pd.to_datetime(zones["peak_time"]).dt.hour // 6).map(dict(enumerate(DAY_PARTS)))
    public = zones.filter(["zone", "name", "type", "type_name", "meters"]).assign(
        energy_kwh=energy_kwh,
        peak_kw=peak_kw,
        peak_time=day_part.astype("str").where(peak_kw.notna()),
        load_fact=(energy_kwh / hours / peak_kw).clip(upper=1).round(2),
        diversity=(coarse(zones["diversity"] * drawn_kw, peak_step) / peak_kw).round(2),
        kw_meter=_digits(energy_kwh / (meters * hours * served), 3),
    )
    if "measured" in zones:
        public["measured"] = _in_parts(zones["measured"], _energy_share(zones)).round(2)
    return public


def coarse(values: pd.Series, step: pd.Series) -> pd.Series:
    """Replace each value by the middle of its class on a fixed ladder.

    >>> coarse(pd.Series([90.0, 95, 108, -116]), pd.Series([0.15] * 4)).tolist()
    [85.0, 100.0, 100.0, -120.0]
    """
    rise = 1 / (1 - step)
    middle = rise ** np.round(np.log(values.abs().where(values != 0) / 100) / np.log(rise)) * 100
    return np.sign(values) * _digits(middle, np.where(step < USUAL_STEP, 3, 2))


def _energy_share(zones: pd.DataFrame) -> pd.Series:
    """A meter also weighs in the estimates for others, and more in a sum that export shrinks."""
    share = zones["top_share"].astype(float)
    if "top_kwh" in zones:
        share = np.maximum(share, zones["top_kwh"] / zones["energy_kwh"].abs())
    return share / zones.get("measured", 1.0)


def _step(share: pd.Series, meters: pd.Series) -> pd.Series:
    """Cover the largest meter's share, and tell of it only whether it fits the count's step."""
    by_count = np.select([LARGE_METER / meters <= s for s in FINE_STEPS], FINE_STEPS, USUAL_STEP)
    steps = np.broadcast_arrays(by_count, USUAL_STEP, COARSEST_STEP)
    return pd.Series(np.select([share <= step for step in steps], steps, np.nan), share.index)


def _in_parts(shares: pd.Series, one_meter: pd.Series) -> pd.Series:
    """Round to fifths, or to halves where one meter can have more than a fifth."""
    parts = np.select([one_meter <= 0.2, one_meter <= 0.5], [5, 2], np.nan)
    return (shares * parts).round().clip(lower=1) / parts


def _digits(values: pd.Series, digits: np.ndarray | int) -> pd.Series:
    wanted = np.broadcast_to(digits, len(values))
    rounded = [float(f"{value:.{n}g}") for value, n in zip(values, wanted, strict=True)]
    return pd.Series(rounded, values.index, dtype=float)
