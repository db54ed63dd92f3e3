"""Zones as users hold them: layers that can be saved and plotted."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import pandas as pd

from geoload.cluster import Types
from geoload.core.readings import Readings
from geoload.io.results.files import write_layer
from geoload.jobs.read_as import ReadAs
from geoload.jobs.zones.settings import ZoneRecipe
from geoload.prepare import Account
from geoload.report.maps import zone_map
from geoload.spatial import Partition, partition
from geoload.spatial.arguments import by_meter, group_names, meter_column

if TYPE_CHECKING:
    import libpysal
    from matplotlib.axes import Axes

GEOMETRY_TYPES = {
    "zones": "MultiPolygon",
    "meters": "Point",
    "links": "LineString",
    "network": "LineString",
}
METER_FIELDS = [
    "meter_id",
    "type",
    "zone",
    "stability",
    "commercial",
    "within",
    "reason",
    "geometry",
]


@dataclass(frozen=True, eq=False, repr=False)
class Zones(Partition):
    """A `Partition` that can be saved and plotted.

    Attributes
    ----------
    names
        Each type's name in legends.
    recipe
        How the zones follow from readings, so that a backtest can draw them as they would have
        been drawn earlier. None where the types were given as bare labels.
    read_as
        How their readings were read, where a job did so.
    given_graph
        The graph that was passed in, which such a backtest needs too.
    """

    names: Mapping[Hashable, str] = field(default_factory=dict)
    recipe: ZoneRecipe | None = None
    read_as: ReadAs | None = None
    given_graph: libpysal.graph.Graph | None = None

    def layers(self) -> dict[str, gpd.GeoDataFrame]:
        """Return the layers of the GeoPackage. No field name is longer than ten characters."""
        meters = self.meters.rename_axis("meter_id").reset_index()
        reasons = self.excluded.set_index("meter_id")["reason"]
        meters["reason"] = reasons.reindex(self.meters.index.astype("str")).array
        long_names = {
            f"share_{label}": f"share_{place}"
            for place, label in enumerate(self.names)
            if any(len(str(other)) > 4 for other in self.names)
        }
        layers = {
            "zones": self.zones.rename(columns=long_names),
            "meters": meters.filter([*METER_FIELDS[:-1], meters.geometry.name]),
            "links": self.links.copy(),
            "barriers": self.barriers.copy(),
        }
        if self.network is not None:
            layers["network"] = self.network.copy()
        for name, layer in layers.items():
            layer.attrs = {"geometry_type": GEOMETRY_TYPES.get(name, "Unknown")}
        return layers

    def to_file(self, path: str | Path) -> None:
        """Write the zones in the format of the path's ending. A GeoPackage gets every layer."""
        path, layers = Path(path), self.layers()
        for name in layers if path.suffix.lower() == ".gpkg" else ["zones"]:
            write_layer(layers[name], path, name if path.suffix.lower() == ".gpkg" else None)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the zones with their meters and barriers."""
        from matplotlib import pyplot

        ax = ax or pyplot.subplots(figsize=(10, 8), layout="constrained")[1]
        return zone_map(self.zones, self.meters, self.barriers, self.names, ax)


def find_zones(
    meters: gpd.GeoDataFrame,
    types: Types | pd.Series,
    barriers: Iterable[gpd.GeoDataFrame] = (),
    *,
    rule: str = "smooth",
    n_zones: int | None = None,
    min_meters: int = 5,
    max_meters: int | None = None,
    max_peak_kw: float | None = None,
    readings: Readings | None = None,
    within: str | pd.Series | None = None,
    network: gpd.GeoDataFrame | None = None,
    graph: libpysal.graph.Graph | None = None,
    commercial: pd.Series | None = None,
    compare_rules: bool = False,
    test_zones: bool | None = None,
    seed: int = 0,
) -> Zones:
    """Group meters into connected zones of like types that cross no barrier.

    The parameters are those of `geoload.spatial.partition`. `within` may also name a column of
    the meters, and `max_peak_kw` is measured on the hourly means of `readings`.

    `types` is the result of `cluster_profiles`, or a label per meter. Only with the first can a
    backtest draw the zones again, blind to its held-out weeks.
    """
    choices: dict[str, Any] = {
        "n_zones": n_zones,
        "min_meters": min_meters,
        "max_meters": max_meters,
        "max_peak_kw": max_peak_kw,
        "seed": seed,
    }
    if isinstance(within, str):
        within = meter_column(meters, within, "--within")
    if max_peak_kw and readings:
        by_meter(readings.meter_ids.to_series(), meters.index, "readings")  # Refuses strangers.
    found = partition(
        meters,
        types.by_meter if isinstance(types, Types) else types,
        barriers,
        rule=rule,
        peaks_kw=partial(_peaks_kw, Account.of(readings)) if max_peak_kw and readings else None,
        within=within,
        network=network,
        graph=graph,
        commercial=commercial,
        compare_rules=compare_rules,
        test_zones=test_zones,
        **choices,
    )
    recipe = None
    if isinstance(types, Types) and types.of_typical_weeks:
        made = {name: getattr(types, name) for name in ("method", "k", "gamma", "band", "seed")}
        # The caller has chosen the meters, so none is set aside as isolated again.
        recipe = ZoneRecipe(**choices | made, zone_rule=rule, neighbours=0)
    names = {label: f"Type {label}" for label in sorted(found.meters["type"].dropna().unique())}
    marked = found.meters.drop(columns="within", errors="ignore")
    if within is not None:
        marked["within"] = group_names(within, marked.index)
    if commercial is not None:
        marked = marked.assign(commercial=commercial.reindex(marked.index).isin([True]))
    return Zones(**vars(found) | {"meters": marked}, names=names, recipe=recipe, given_graph=graph)


def _peaks_kw(account: Account, groups: pd.Series) -> pd.Series:
    """Return the highest hourly load of each group of meters."""
    loads = account.loads(groups.set_axis(groups.index.astype("str")))
    return pd.concat(kw.resample("h").mean().max() for kw in loads)
