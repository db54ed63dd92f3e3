"""Draw zones on the ground, and test them."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial

import geopandas as gpd
import numpy as np
import pandas as pd

from geoload.cluster.shapes import Shapes
from geoload.core import progress
from geoload.core.errors import InputError, count, some
from geoload.core.findings import Finding
from geoload.core.threads import in_threads
from geoload.spatial.arguments import Peaks
from geoload.spatial.borders import borders
from geoload.spatial.feeders import Grid
from geoload.spatial.folds import Fit, Folds, Sites
from geoload.spatial.graph import Graph, means_by
from geoload.spatial.holdout import holdout_scores, no_holdout
from geoload.spatial.layout import Ground, Layout
from geoload.spatial.limits import Limits, renumbered
from geoload.spatial.local_clusters import Cluster, local_clusters
from geoload.spatial.permutation import THREADED_SITES, Structure, zone_p_values
from geoload.spatial.rules import Rule
from geoload.spatial.site_loads import COMPONENTS, SiteLoads
from geoload.spatial.sites import Mesh
from geoload.spatial.skill import MeterShapes, Skill
from geoload.spatial.spopt_rules import MAX_SITES, check_size

MOST_TESTED_SITES = 100_000
"""Above this, drawing every shuffle's zones would be most of the job, and waits for a request."""


@dataclass(frozen=True, eq=False)
class Customers:
    """The located meters. `codes` holds the type of those that may be zoned, and else -1."""

    ids: pd.Index
    codes: np.ndarray
    shops: np.ndarray
    peaks_kw: Peaks | None
    shapes: Shapes | None


@dataclass(frozen=True, eq=False)
class Drawing:
    """Each located meter's zone and site from 0, or -1; and the zones' own figures and shapes."""

    zone: np.ndarray
    site: np.ndarray
    dropped: dict[Finding, np.ndarray]
    edges: np.ndarray = field(default_factory=lambda: np.empty((0, 2), dtype=int))
    types: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=int))
    p_values: np.ndarray | float = np.nan
    polygons: Iterable = ()
    links: Iterable = ()
    link_zones: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=int))
    structure: Structure = field(default_factory=Structure)
    holdout: pd.DataFrame = field(default_factory=no_holdout)
    skill: Skill | None = None
    borders: gpd.GeoDataFrame | None = None
    clusters: Iterable[Cluster] = ()
    mesh: Mesh | None = None


def draw(
    ground: Ground,
    grid: Grid,
    customers: Customers,
    rule: Rule,
    *,
    test_zones: bool | None,
    scored: list[str],
    seed: int,
    mesh: Mesh | None,
    details: bool,
) -> Drawing:
    """Draw and test zones for the meters that have a type's code.

    `scored` names the rules to try on held-out sites.
    """
    codes = customers.codes
    homes, site = codes >= 0, np.full(len(codes), -1)
    if not homes.any():
        _check_zone_count(0, rule)
        return Drawing(site, site, {})
    layout = Layout.build(ground, homes | customers.shops, homes, mesh)
    site[homes] = layout.mesh.site[homes[homes | customers.shops]]
    layout, dropped = grid.relink(layout, site)
    site[np.any([*dropped.values()], axis=0)] = -1
    graph, homes = layout.graph, site >= 0
    check_size(rule.name, int(np.count_nonzero(graph.meters)))
    if customers.peaks_kw:
        peaks_kw = partial(_site_peaks, customers.peaks_kw, customers.ids[homes], site[homes])
        rule = replace(rule, limits=replace(rule.limits, peaks_kw=peaks_kw))
    sites, shaped = _site_loads(layout, customers, site)
    for_map, for_holdout, for_zones = np.random.default_rng(seed).spawn(3)

    progress.report("Drawing zones", 0.2)
    large = graph.in_large_group(rule.min_meters)
    folds, fits = Folds.of(sites.among(large), for_holdout), [partial(sites.fit, rule, for_map)]
    # Folds keep their zones for the tests below. Without limits, those need not wait for the map.
    if scored and rule.name == "smooth" and not rule.limits and large.sum() >= THREADED_SITES:
        fits += [partial(folds.without, n, rule) for n in range(len(folds.hidden) if shaped else 1)]
    fit, *_ = in_threads(operator.call, fits)
    zone = np.append(fit.zone, -1)[site]
    if rule.limits:
        left = large & (fit.zone < 0)
        _check_sites(graph, left, rule.limits, pd.Series(customers.ids[homes], site[homes]))
        dropped[_unfitted(rule)] = homes & left[site]
    _check_zone_count(len(fit.types), rule, sites)
    drawing = Drawing(zone, site, dropped, graph.edges, structure=fit.structure, mesh=layout.mesh)
    if not len(fit.types):
        return drawing
    progress.report("Outlining zones", 0.3)
    drawing = replace(drawing, types=fit.types, polygons=layout.polygons(fit.zone))
    if details:
        links, link_zones = layout.links(fit.zone)
        group = np.full(len(graph), -1)
        group[site[homes]] = grid.group[homes]
        drawing = replace(
            drawing,
            links=links,
            link_zones=link_zones,
            borders=borders(layout, fit.zone, _unlimited(sites, rule, fit, seed), group),
            clusters=[*local_clusters(sites, fit.zone)],
        )

    progress.report("Hiding sites from the zones", 0.4)
    tested, rule = folds.sites, rule.among(large)
    # A refit then need not add up readings.
    rule = replace(rule, limits=rule.limits.in_meters(tested.graph, fit.zone[large]))
    size = len(tested.graph)
    rules = [replace(rule, name=name) for name in scored if size <= MAX_SITES.get(name, np.inf)]
    skill = shaped.among(large).by_drawn_zones(folds, rule) if shaped and scored else None
    drawing = replace(drawing, holdout=holdout_scores(folds, rules, rule.name), skill=skill)
    wanted = size <= MOST_TESTED_SITES if test_zones is None else test_zones
    # max-p is too slow to be redrawn for each shuffle.
    if not wanted or rule.name == "max-p":
        return drawing
    with progress.stage("Testing zones against chance", 0.5, 1.0):
        rule, loads = replace(rule, border_worth=fit.border_worth), rule.reads(tested.loads)
        p_values = zone_p_values(tested.graph, loads, fit.zone[large], rule, for_zones)
    return replace(drawing, p_values=p_values)


def _site_loads(
    layout: Layout, customers: Customers, site: np.ndarray
) -> tuple[Sites, MeterShapes | None]:
    """Sum up the meters that have a `site`. Also return their own shapes, if those are known."""
    graph, xy_m, homes = layout.graph, layout.mesh.sites_m, site >= 0
    counts = cross_count(site[homes], customers.codes[homes], len(graph), customers.codes.max() + 1)
    shares = counts / np.maximum(graph.meters, 1)[:, None]
    if customers.shapes is None:
        return Sites(graph, SiteLoads(shares), xy_m), None
    shapes = customers.shapes.at(customers.ids[homes])
    means = means_by(site[homes], shapes[:, :COMPONENTS])
    loads = SiteLoads(shares, np.pad(means, [(0, len(graph) - len(means)), (0, 0)]))
    return Sites(graph, loads, xy_m), MeterShapes(shapes, customers.shapes.rest, site[homes], xy_m)


def _unlimited(sites: Sites, rule: Rule, fit: Fit, seed: int) -> np.ndarray:
    """Return the zones that the load alone would give."""
    if not fit.structure.found and rule.name != "strict":
        return sites.graph.components
    if not rule.limits:
        return fit.zone
    return sites.fit(replace(rule, limits=Limits(), n_zones=None), np.random.default_rng(seed)).zone


def _unfitted(rule: Rule) -> Finding:
    """Word the reason of a meter that the limits leave over."""
    zone = "run of one type" if rule.name == "strict" else "zone"
    return Finding(
        "beyond_limits",
        f"no {zone} was found for it within --min-meters {rule.min_meters} and {rule.limits}",
    )


def cross_count(rows: np.ndarray, columns: np.ndarray, height: int, width: int) -> np.ndarray:
    return np.bincount(rows * width + columns, minlength=height * width).reshape(height, width)


def _site_peaks(peaks_kw: Peaks, ids: pd.Index, site: np.ndarray, group: np.ndarray) -> np.ndarray:
    groups = pd.Series(group[site], ids)
    return peaks_kw(groups[groups >= 0]).reindex(range(group.max() + 1)).fillna(0).to_numpy()


def _check_sites(graph: Graph, left: np.ndarray, limits: Limits, ids: pd.Series) -> None:
    """Refuse limits that a single site exceeds. `ids` lists the meters by their site."""
    if not left.any():
        return
    meters, alone = graph.meters[left], renumbered(np.where(left, np.arange(len(graph)), -1))
    peaks_kw = limits.peaks_kw(alone) if limits.peaks_kw else np.zeros(len(meters))
    fill = np.maximum(meters / limits.max_meters, peaks_kw / limits.max_peak_kw)
    if over := int(np.count_nonzero(fill > 1)):
        worst = np.argsort(-fill, kind="stable")[:over]
        names = ids.groupby(level=0).first()[np.flatnonzero(left)[worst]]
        raise InputError(
            f"A site is never split, and the limits are too low for {count(over, 'site')}, at "
            f"the meters {some(names)}. The first has "
            f"{limits.excess(int(meters[worst[0]]), peaks_kw[worst[0]])}. "
            "Raise the limit, or leave those meters out."
        )


def _check_zone_count(drawn: int, rule: Rule, sites: Sites | None = None) -> None:
    if rule.n_zones in (None, drawn):
        return
    asked = f"--n-zones is {rule.n_zones}, but"
    if rule.limits:
        raise InputError(
            f"{asked} the nearest number found within --min-meters {rule.min_meters} and "
            f"{rule.limits} is {drawn}. Leave --n-zones out, or change the limits."
        )
    if sites is None or not drawn or rule.name == "strict":
        raise InputError(
            f"{asked} the {rule.name} rule finds exactly {count(drawn, 'zone')} of "
            f"{rule.min_meters} or more meters here. Leave --n-zones out, or change "
            "--zone-rule or --min-meters."
        )
    sites = sites.among(sites.graph.in_large_group(rule.min_meters))
    finest = replace(rule, name="smooth", n_zones=len(sites.graph) + 1)
    most, fewest = (
        finest.zones(sites.graph, sites.loads).max() + 1,
        sites.graph.components.max() + 1,
    )
    raise InputError(
        f"{asked} only {fewest} to {most} zones can be drawn: barriers and gaps leave "
        f"{count(fewest, 'separate area')}, and a zone needs {count(rule.min_meters, 'meter')}. "
        "Choose a number in that range, or change --min-meters."
    )
