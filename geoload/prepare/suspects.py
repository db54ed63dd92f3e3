"""Name the meters whose cleaned readings are still hard to believe."""

import numpy as np
import pandas as pd
from numba import njit
from scipy.spatial import KDTree

from geoload.core.blocks import read_only
from geoload.core.quantities import quantity
from geoload.core.readings import Readings
from geoload.core.threads import thread_count
from geoload.prepare.jumps import find_jumps

KINDS = ("outsized", "stuck", "duplicated", "jump")

OUTSIZED_TIMES = 10
"""Against the load that nine meters in ten stay under. Shops and large transformers reach 7."""

FEWEST_PEERS = 5

STUCK_HOURS = 72

IDLE_SHARE = 0.25
"""An empty house's standby can read the same for days, at under this share of its mean load."""

SKETCH_SIZE = 16

COPY_DISTANCE = 0.02
"""Between sketches of length one. Rounding moves a copy less; like neighbours lie far beyond."""

FEWEST_CHANGES = 48
"""Meters that change only a few times, as at a blackout, can do so together by chance."""


def find_suspects(hourly: Readings) -> pd.DataFrame:
    """List the meters that are outsized, stuck or duplicated, or whose level jumps.

    Parameters
    ----------
    hourly
        Cleaned hourly readings.

    Returns
    -------
    A row per meter and kind, with `meter_id`, `kind` and the `evidence` in a sentence. The row
    that puts most energy in doubt is first.
    """
    columns = ["meter_id", "kind", "evidence"]
    if not len(hourly.meter_ids) or not len(hourly.times):
        return pd.DataFrame(columns=columns, dtype="str")
    blocks, sketches = zip(*hourly.map(_survey, "Looking for suspect meters"), strict=True)
    meters = pd.concat(blocks).rename_axis("meter_id")
    found = [
        _outsized(meters),
        _stuck(meters, hourly.times),
        _duplicated(meters, np.vstack(sketches)),
        _jumped(meters, hourly.times),
    ]
    table = pd.concat(found, keys=KINDS, names=["kind"]).reset_index()
    table = table.sort_values("doubted_kwh", ascending=False, kind="stable", ignore_index=True)
    return table[columns].astype("str")


def _survey(block: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    kw = read_only(block.to_numpy().T, np.float32)
    rng = np.random.default_rng(0)
    buckets, signs = rng.integers(SKETCH_SIZE, size=len(block)), rng.choice([-1, 1], len(block))
    figures, sketches = _scan(kw, buckets, signs)
    names = ["energy_kwh", "hours", "changes", "flat_kw", "flat_from", "flat_hours"]
    meters = pd.DataFrame(figures, block.columns, names)
    meters["mean_kw"] = meters["energy_kwh"] / meters["hours"]
    return meters.join(find_jumps(kw).set_axis(block.columns)), sketches


@njit(cache=True, nogil=True)
def _scan(kw: np.ndarray, buckets: np.ndarray, signs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Add up each meter, find the flat run with most energy, and sketch its hourly changes.

    A count sketch keeps distances, so copies are found among a few numbers per meter.
    """
    figures, sketches = np.zeros((len(kw), 6)), np.zeros((len(kw), SKETCH_SIZE))
    for meter in range(len(kw)):
        energy_kwh = hours = changes = flat_kw = flat_from = flat_hours = 0.0
        before, since = np.nan, 0
        for hour in range(kw.shape[1]):
            now = float(kw[meter, hour])
            if now != before:
                since = hour
                if np.isfinite(now - before):
                    changes += 1
                    sketches[meter, buckets[hour]] += signs[hour] * (now - before)
            run = hour + 1 - since
            if run >= STUCK_HOURS and run * abs(now) > flat_hours * abs(flat_kw):
                flat_kw, flat_from, flat_hours = now, since, run
            if np.isfinite(now):
                energy_kwh += abs(now)
                hours += 1
            before = now
        figures[meter] = energy_kwh, hours, changes, flat_kw, flat_from, flat_hours
    return figures, sketches


def _outsized(meters: pd.DataFrame) -> pd.DataFrame:
    mean_kw = meters["mean_kw"][meters["mean_kw"] > 0]
    high_kw = mean_kw.quantile(0.9, "lower") if len(mean_kw) >= FEWEST_PEERS else np.inf
    found, median_kw = meters[meters["mean_kw"] > OUTSIZED_TIMES * high_kw], mean_kw.median()
    evidence = [
        f"Its mean load of {quantity(kw, 'W')} is {kw / median_kw:,.0f} times the median meter's."
        for kw in found["mean_kw"]
    ]
    return _rows(found["energy_kwh"], evidence)


def _stuck(meters: pd.DataFrame, times: pd.DatetimeIndex) -> pd.DataFrame:
    found = meters[meters["flat_kw"].abs() > IDLE_SHARE * meters["mean_kw"]]
    evidence = [
        f"It reads {quantity(kw, 'W')} in every hour for {hours / 24:,.0f} days from {start}."
        for kw, hours, start in zip(
            found["flat_kw"], found["flat_hours"], _days(times, found["flat_from"]), strict=True
        )
    ]
    return _rows(found["flat_kw"].abs() * found["flat_hours"], evidence)


def _duplicated(meters: pd.DataFrame, sketches: np.ndarray) -> pd.DataFrame:
    sizes = np.linalg.norm(sketches, axis=1)
    varied = (meters["changes"].to_numpy() >= FEWEST_CHANGES) & (sizes > 0)
    meters, sizes = meters[varied], sizes[varied]
    twin = _twins(sketches[varied] / sizes[:, np.newaxis])
    found = np.flatnonzero(twin >= 0)
    ratios = sizes[found] / sizes[twin[found]]
    evidence = [
        f"Its load follows that of {other} hour by hour, at "
        + ("the same size." if abs(ratio - 1) < 0.005 else f"{_figure(ratio)} times the size.")
        for other, ratio in zip(meters.index[twin[found]], ratios, strict=True)
    ]
    return _rows(meters["energy_kwh"].iloc[found], evidence)


def _twins(sketches: np.ndarray) -> np.ndarray:
    """Return for each sketch another that is all but the same, or -1."""
    if not len(sketches):
        return np.empty(0, dtype=int)
    # A tree would search a heap of equal points one by one, so each heap enters it once.
    cells = pd.DataFrame(np.round(sketches * (10 / COPY_DISTANCE)).astype(np.int16))
    heap = pd.factorize(pd.util.hash_pandas_object(cells, index=False))[0]
    first, own = np.unique(heap, return_index=True)[1], np.arange(len(heap))
    tree = KDTree(sketches[first], balanced_tree=False)
    found = tree.query(tree.data, [2], distance_upper_bound=COPY_DISTANCE, workers=thread_count())
    twin = np.append(first, -1)[found[1][:, 0]][heap]
    later = own[first[heap] != own]
    twin[later], twin[first[heap[later]]] = first[heap[later]], later
    return twin


def _jumped(meters: pd.DataFrame, times: pd.DatetimeIndex) -> pd.DataFrame:
    found = meters.dropna(subset="jump_at")
    evidence = [
        f"Its load goes from {quantity(before, 'W')} to {quantity(after, 'W')} around {start}, "
        "and stays."
        for before, after, start in zip(
            found["before_kw"], found["after_kw"], _days(times, found["jump_at"]), strict=True
        )
    ]
    hours = np.minimum(found["jump_at"], len(times) - found["jump_at"])
    return _rows((found["after_kw"] - found["before_kw"]).abs() * hours, evidence)


def _rows(doubted_kwh: pd.Series, evidence: list[str]) -> pd.DataFrame:
    return pd.DataFrame({"doubted_kwh": doubted_kwh, "evidence": pd.array(evidence, dtype="str")})


def _days(times: pd.DatetimeIndex, hours: pd.Series) -> pd.Index:
    return times[hours.to_numpy(int)].strftime("%d %B %Y").str.lstrip("0")


def _figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
