"""What a real grid asks of neighbours: one feeder, a network's lines, or a graph that is given."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from geoload.core.findings import Finding
from geoload.spatial.graph import Graph, distinct_pairs
from geoload.spatial.layout import Layout
from geoload.spatial.network import REACH_M, Network

NO_GROUP = Finding("no_group", "its value for --within is empty")
OTHER_GROUP = Finding("other_group", "most meters at its site have another value for --within")
OFF_NETWORK = Finding(
    "off_network", f"no line of the network is within {REACH_M:.0f} m, on its side of the barriers"
)


@dataclass(frozen=True, eq=False)
class Grid:
    """Each located meter's `group` from 0 or -1, and a `network` or `pairs` of those meters."""

    group: np.ndarray
    network: Network | None = None
    pairs: np.ndarray | None = None

    def relink(self, layout: Layout, site: np.ndarray) -> tuple[Layout, dict[Finding, np.ndarray]]:
        """Return the layout with the grid's neighbours, and the meters that drop out, by reason.

        `site` is -1 for the meters that may not be zoned.
        """
        sites_m, edges, homes = layout.mesh.sites_m, layout.graph.edges, site >= 0
        group = np.full(len(sites_m), -1)
        if self.group[homes].any():
            votes = pd.DataFrame({"site": site, "group": self.group})[homes].value_counts(
                sort=False
            )
            ranked = votes.sort_index().sort_values(ascending=False, kind="stable")
            winners = ranked.reset_index().drop_duplicates("site")
            group[winners["site"]] = winners["group"]
        else:
            group[site[homes]] = 0
        outvoted, off = homes & (self.group != group[site]), np.zeros_like(homes)
        if self.network:
            line = np.full(len(sites_m), -1)
            line[group >= 0] = self.network.nearest_lines(sites_m[group >= 0])
            off = homes & (line[site] < 0)
            edges = self.network.edges(sites_m, line, group)
        if self.pairs is not None:
            edges = distinct_pairs(site[self.pairs[homes[self.pairs].all(axis=1)]])
        if self.network or self.pairs is not None:
            edges = edges[~layout.ground.barriers.block(sites_m, edges)]
        meters = np.bincount(site[homes & ~outvoted & ~off], minlength=len(sites_m))
        dropped = {OFF_NETWORK: off, OTHER_GROUP: outvoted}
        return replace(layout, graph=Graph(meters, edges).within(group)), dropped
