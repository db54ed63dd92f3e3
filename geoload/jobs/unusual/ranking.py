"""Meters whose week looks like a business, or unlike their zone: leads to check, not findings."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from geoload.core.errors import InputError, count
from geoload.core.quantities import quantity
from geoload.core.readings import WEEK_HOURS

_DAY, _HOUR = np.divmod(np.arange(WEEK_HOURS), 24)
WORKING = (_DAY < 5) & (_HOUR >= 9) & (_HOUR < 17)
EVENING = (_HOUR >= 19) & (_HOUR < 23)
SUNDAY = (_DAY == 6) & (_HOUR >= 9) & (_HOUR < 17)

LEAD_AT = pd.Series({"business hours": 2.5, "unlike shape": 3, "high use": 5, "low use": 10})
"""The ratio at which each sign scores 1, and makes a lead."""

FEWEST_PEERS = 8
MOST_PEERS = 300
LOOKALIKES = 3
LEAST_DISTANCE = 0.05
"""Shapes that differ by less are alike, however uniform their zone is."""


def rank_unusual(weeks_kw: pd.DataFrame, zones: pd.Series, seed: int = 0) -> pd.DataFrame:
    """Rank meters, the most unusual first.

    Parameters
    ----------
    weeks_kw
        A row per meter and 168 columns, from Monday 00:00.
    zones
        Each meter's zone. One without, or in a very small zone, is compared with all meters.
    seed
        Seeds the sample of peers in large zones.

    Returns
    -------
    DataFrame
        `rank`, `score`, `lead` (a score of 1 or more), the strongest `sign`, `week_kwh`, and the
        `evidence` in words.
    """
    if len(weeks_kw) < FEWEST_PEERS:
        raise InputError(
            f"Only {count(len(weeks_kw), 'meter')} can be compared, and it takes {FEWEST_PEERS}. "
            "Give a week or more of readings for the zones' meters."
        )
    drawn_kw = weeks_kw.clip(lower=0)
    zones = zones.reindex(weeks_kw.index)
    facts = _hours(drawn_kw).join(_against_peers(drawn_kw, zones, np.random.default_rng(seed)))
    # The floor keeps a meter that is off at night from an endless ratio.
    working, evening, sunday, mean = (
        facts[name] + 0.1 * facts["mean"] + 0.001
        for name in ("working", "evening", "sunday", "mean")
    )
    size = mean / (1.1 * facts["usual"] + 0.001)
    ratios = [working / np.sqrt(evening * sunday), facts["apart"], size, 1 / size]
    scores = np.log(pd.concat(ratios, axis=1, keys=LEAD_AT.index).clip(lower=1)) / np.log(LEAD_AT)
    score = scores.max(axis=1)
    ranking = pd.DataFrame(
        {
            "score": score,
            "lead": score >= 1,
            "sign": scores.idxmax(axis=1).where(score >= 1),
            "week_kwh": weeks_kw.sum(axis=1),
            "evidence": _evidence(facts, scores),
        }
    ).sort_values("score", ascending=False, kind="stable")
    ranking.insert(0, "rank", np.arange(1, len(ranking) + 1))
    return ranking


def _hours(kw: pd.DataFrame) -> pd.DataFrame:
    spans = {"working": WORKING, "evening": EVENING, "sunday": SUNDAY, "mean": slice(None)}
    return pd.DataFrame({name: kw.loc[:, hours].mean(axis=1) for name, hours in spans.items()})


def _against_peers(kw: pd.DataFrame, zones: pd.Series, rng: np.random.Generator) -> pd.DataFrame:
    """Set each meter against a bounded sample of its zone.

    The distance is that to the third most alike peer, not to the zone's mean: most zones mix
    several ordinary habits, and a minority habit is no lead.
    """
    days = kw.to_numpy().reshape(-1, 7, 24)
    mean_kw = days.mean(axis=(1, 2))
    shapes = np.hstack([days[:, :5].mean(axis=1), days[:, 5:].mean(axis=1)])
    shapes = np.sqrt(shapes / np.maximum(shapes.sum(axis=1, keepdims=True), 1e-9))
    zones = zones.where(zones.groupby(zones).transform("size").fillna(0) >= FEWEST_PEERS)
    codes = pd.Series(pd.factorize(zones)[0])
    apart, usual, usual_hour = np.empty((3, len(kw)))
    for code, rows in codes.groupby(codes).indices.items():
        peers = rng.permutation(len(kw) if code < 0 else rows)[:MOST_PEERS]
        typical = max(np.median(_distances(shapes, peers, peers)), LEAST_DISTANCE)
        for part in np.array_split(rows, 1 + len(rows) // 10_000):
            apart[part] = _distances(shapes, part, peers) / typical
        usual[rows] = np.median(mean_kw[peers])
        usual_hour[rows] = np.median(shapes[peers, :24], axis=0).argmax()
    peers_name = np.where(codes < 0, "the whole area", "its zone")
    hours = {"hour": shapes[:, :24].argmax(axis=1), "usual_hour": usual_hour.astype(int)}
    return pd.DataFrame({"apart": apart, "usual": usual, "peers": peers_name, **hours}, kw.index)


def _distances(shapes: np.ndarray, rows: np.ndarray, peers: np.ndarray) -> np.ndarray:
    distances = cdist(shapes[rows], shapes[peers])
    distances[rows[:, None] == peers] = np.inf
    return np.partition(distances, LOOKALIKES - 1, axis=1)[:, LOOKALIKES - 1]


def _evidence(facts: pd.DataFrame, scores: pd.DataFrame) -> list[str]:
    """Word each sign that makes a lead, or else the strongest."""
    shown = (scores >= 1) | scores.eq(scores.max(axis=1), axis=0) & (scores > 0)
    texts = []
    for meter, (business, shape, high, low) in zip(
        facts.itertuples(), shown.to_numpy(), strict=True
    ):
        said = []
        if business:
            said.append(
                f"Draws {meter.working:,.2f} kW on weekdays from 9 to 17, against "
                f"{meter.evening:,.2f} kW in the evening and {meter.sunday:,.2f} kW on Sunday."
            )
        if shape:
            said.append(
                f"Its days differ from the most alike in {meter.peers} {meter.apart:.1f} times "
                f"as much as is usual there. Its weekdays peak at {meter.hour:02}:00, against "
                f"{meter.usual_hour:02}:00 there."
            )
        if high or low:
            said.append(
                f"Draws {quantity(meter.mean * WEEK_HOURS, 'Wh')} a week, against a median of "
                f"{quantity(meter.usual * WEEK_HOURS, 'Wh')} in {meter.peers}."
            )
        texts.append(" ".join(said) or "Nothing stands out.")
    return texts
