"""What zones tell about hidden sites of real cities, measured apart from their stated skill."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import geoload as gl
from benchmarks.measure import DATA, Figure
from benchmarks.real_sets import CASES, Case
from geoload.jobs.addresses.blend import Blend
from geoload.jobs.known_zones import zone_at
from geoload.jobs.zones.zone_layers import Zones
from geoload.prepare.mean_week import mean_week
from geoload.spatial.graph import Graph
from geoload.spatial.skater import cut_forest

DEALS = 3
PEERS_NUMBERS = (4, 6, 10, 15, 20, 30)
K_MEANS, SKATER = "k-means on the coordinates", "SKATER on raw shapes"


def figures() -> Iterator[Figure]:
    cities = [dict(_city(case)) for case in CASES[1::-1]]
    for what in cities[0]:
        yield Figure(what, *(city[what] for city in cities))


def _city(case: Case) -> Iterator[tuple[str, str]]:
    folder = DATA / case.folder
    readings = gl.clean(gl.read_readings(folder / case.file, **case.options)).readings
    weeks, weeks_kw = gl.typical_weeks(readings), mean_week(readings.to_frame())
    meters = gl.read_meters(folder / "locations.csv").dropna(subset="geometry")
    meters = meters[meters.index.isin(weeks.index.levels[0].intersection(weeks_kw.index))]
    water = gl.read_barriers(folder / str(case.water))
    shapes, xy = _scaled(weeks_kw), meters.to_crs(meters.estimate_utm_crs()).get_coordinates()
    site = pd.factorize(xy["x"].round(1) + 1j * xy["y"].round(1))[0]

    def draw(ids: pd.Index, seed: int = 0, holdout: bool = False) -> Zones:
        types = gl.cluster_profiles(weeks.loc[ids], seed=seed)
        nearby = gl.proximity_filter(meters.loc[ids]).meters
        return gl.find_zones(nearby, types, [water], holdout=holdout, test_zones=False, seed=seed)

    errors: dict[object, float] = defaultdict(float)
    for deal in range(DEALS):
        fold = (np.random.default_rng(deal).permutation(site.max() + 1) % 10)[site]
        for hidden in (meters[fold == number] for number in range(10)):
            zones = draw(kept := meters.index.difference(hidden.index))
            guesses = dict(_by_zones(zones, shapes, xy, hidden.index))
            guesses["area"] = shapes.loc[kept].mean().to_numpy()
            at_sites = shapes.loc[kept].groupby([xy["x"], xy["y"]]).mean()
            nearest = KDTree(at_sites.index.to_frame()).query(xy.loc[hidden.index], 8)[1]
            guesses["nearest"] = at_sites.to_numpy()[nearest].mean(axis=1)
            zoned = zones.meters.dropna(subset="zone")
            in_zone = zone_at(hidden.geometry, zones.zones)
            blend = Blend.of(hidden.geometry, in_zone, zoned, weeks_kw.loc[zoned.index])
            expected = _scaled(pd.DataFrame(blend.weeks_kw(np.arange(len(hidden)))))
            guesses["addresses"] = expected.fillna(pd.Series(guesses["area"])).to_numpy()
            for name, guess in guesses.items():
                errors[name] += ((shapes.loc[hidden.index].to_numpy() - guess) ** 2).sum()
    skill = {name: 1 - error / errors["area"] for name, error in errors.items()}
    whole = [draw(meters.index, seed, holdout=not seed) for seed in range(3)]
    yield "geoload's zones", f"{skill['zones']:.3f}, with {len(whole[0].zones)} zones"
    for peer in (K_MEANS, SKATER):
        best = max(PEERS_NUMBERS, key=lambda number, peer=peer: skill[peer, number])
        yield f"{peer}, as many zones", f"{skill[peer, None]:.3f}"
        yield f"{peer}, at its best number", f"{skill[peer, best]:.3f}, with {best}"
    yield "The eight nearest sites", f"{skill['nearest']:.3f}"
    yield "`addresses`", f"{skill['addresses']:.3f}"
    stated = whole[0].skill
    yield "As the result states it: zones, nearest", f"{stated.zones:.3f}, {stated.nearest:.3f}"
    first, *others = (zones.meters["zone"].fillna(0) for zones in whole)
    alike = min(adjusted_rand_score(first, other) for other in others)
    yield "Adjusted Rand index with other seeds", f"{alike:.2f}"


def _by_zones(
    zones: Zones, shapes: pd.DataFrame, xy: pd.DataFrame, hidden: pd.Index
) -> Iterator[tuple[object, np.ndarray]]:
    """Guess by the zone of the nearest zoned site. The peers get the same sites and graph."""
    zone = zones.meters["zone"].dropna()
    shapes, site = shapes.loc[zone.index], zones.sites[zone.index].to_numpy()
    nearest = KDTree(xy.loc[zone.index]).query(xy.loc[hidden])[1]
    sizes, own = np.bincount(site, minlength=zones.edges.max() + 1), pd.factorize(site, True)[0]
    graph = Graph(sizes, zones.edges).among(sizes > 0)
    at_sites, places = (one.groupby(own).mean().to_numpy() for one in (shapes, xy.loc[zone.index]))
    drawn = {"zones": zone.to_numpy(int)}
    for number in (None, *PEERS_NUMBERS):
        wanted = number or zone.max()
        drawn[K_MEANS, number] = KMeans(wanted, n_init=3, random_state=0).fit_predict(places)[own]
        drawn[SKATER, number] = cut_forest(graph, at_sites, 5, n_zones=wanted)[own]
    for name, labels in drawn.items():
        yield name, shapes.groupby(labels).transform("mean").to_numpy()[nearest]


def _scaled(weeks_kw: pd.DataFrame) -> pd.DataFrame:
    return weeks_kw.div(weeks_kw.abs().mean(axis=1), axis=0).astype(float)
