"""Zones as users hold them: layers that can be saved and plotted."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import geopandas as gpd
import pandas as pd

from geoload.cluster import Types
from geoload.core.display import shown_axes
from geoload.core.errors import InputError, count
from geoload.core.excluded import first_reasons
from geoload.io.results.files import write_layer
from geoload.jobs.own_columns import METER_FIELDS, own_columns, with_own_columns
from geoload.jobs.read_as import ReadAs
from geoload.jobs.signatures import extends
from geoload.jobs.zone_names import label as zone_label
from geoload.jobs.zone_names import named, names_of
from geoload.jobs.zones.settings import ZoneRecipe, ZoneSizes
from geoload.spatial import Partition, partition

if TYPE_CHECKING:
    import libpysal
    from matplotlib.axes import Axes

GEOMETRY_TYPES = {
    "zones": "MultiPolygon",
    "meters": "Point",
    "links": "LineString",
    "network": "LineString",
    "borders": "MultiLineString",
    "clusters": "Polygon",
}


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
    own
        Where the zones are the user's districts: those that geoload draws from the same meters.
        None without coordinates, or where none can be drawn.
    empty
        Where they are districts: the `name` of each that has no load, with `reason` and `code`.
    """

    names: Mapping[Hashable, str] = field(default_factory=dict)
    recipe: ZoneRecipe | None = None
    read_as: ReadAs | None = None
    given_graph: libpysal.graph.Graph | None = None
    own: Zones | None = None
    empty: pd.DataFrame | None = None

    def _overview(self) -> tuple[str, dict[str, str | None]]:
        if not (names := names_of(self.zones)):
            return super()._overview()
        sizes = [count(size, "meter") for size in self.zones["meters"]]
        kinds = self.zones["type_name"].fillna("no load type")
        rows = zip((zone_label(zone, names) for zone in names), sizes + (", " + kinds), strict=True)
        zoned = f"{self.zones['meters'].sum():,} of {count(len(self.meters), 'meter')}"
        return f"{count(len(names), 'district')} with {zoned}", dict(rows)

    def layers(self) -> dict[str, gpd.GeoDataFrame]:
        """Return the layers of the GeoPackage. Only the meters' own columns have long names."""
        meters = self.meters.rename_axis("meter_id").reset_index()
        reasons = self.excluded.set_index("meter_id")["reason"]
        meters["reason"] = reasons.reindex(self.meters.index.astype("str")).array
        long_names = {
            f"share_{label}": f"share_{place}"
            for place, label in enumerate(self.names)
            if any(len(str(other)) > 4 for other in self.names)
        }
        meters = named(meters.filter([*METER_FIELDS, meters.geometry.name]), names_of(self.zones))
        layers = {
            "zones": self.zones.rename(columns=long_names),
            "meters": with_own_columns(meters, own_columns(self.meters)),
            "links": self.links.copy(),
            "barriers": self.barriers.copy(),
        }
        more = {"network": self.network, "borders": self.borders, "clusters": self.clusters}
        layers |= {name: layer.copy() for name, layer in more.items() if layer is not None}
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
        from geoload.report.maps import zone_map

        if self.zones.geometry.isna().all() and names_of(self.zones):
            raise InputError("These districts have no map: their meters have no coordinates.")
        return zone_map(self.zones, self.meters, self.barriers, self.names, shown_axes(ax, 8))

    def on_map(
        self,
        meters: gpd.GeoDataFrame,
        left_out: pd.DataFrame,
        words: Mapping[int, str],
        noun: str = "Type",
    ) -> Self:
        """Add the `meters` that earlier steps have `left_out`, and the `words` for each type."""
        table = self.zones.copy()
        described = table["type"].map(words).astype("str")
        table.insert([*table].index("type") + 1, "type_name", described)
        return replace(
            self,
            zones=table,
            meters=meters.assign(zone=self.meters["zone"]),
            excluded=first_reasons(left_out, self.excluded),
            names={label: f"{noun} {label}: {text}" for label, text in words.items()},
        )


@extends(partition)
def find_zones(meters: gpd.GeoDataFrame, types: Any, barriers: Any = (), **options: Any) -> Zones:
    found, recipe = partition(meters, types, barriers, **options), None
    if found.zones.empty and len(found.barriers):
        plain: dict[str, Any] = {"n_zones": None, "holdout": False, "compare_rules": False}
        if len(partition(meters, types, barriers=(), **options | plain).zones):
            raise _barred(found.excluded, options.get("min_meters", ZoneSizes.min_meters))
    if isinstance(types, Types) and types.of_typical_weeks:
        made = ZoneRecipe.behind(types)
        made |= {size.name: options.get(size.name, size.default) for size in ZoneSizes.options()}
        # The caller has chosen the meters, so none is set aside as isolated again.
        recipe = ZoneRecipe(**made, zone_rule=options.get("rule", "smooth"), neighbours=0)
    names = {label: f"Type {label}" for label in sorted(found.meters["type"].dropna().unique())}
    return Zones(**vars(found), names=names, recipe=recipe, given_graph=options.get("graph"))


def _barred(excluded: pd.DataFrame, min_meters: int) -> InputError:
    inside, apart = ((excluded["code"] == code).sum() for code in ("in_barrier", "small_group"))
    causes = {
        f"they cover {count(inside, 'meter')}": inside,
        f"they part {count(apart, 'meter')} into groups of fewer than {min_meters}": apart,
    }
    return InputError(
        f"The barriers leave no zone: {' and '.join(cause for cause in causes if causes[cause])}. "
        "Give only what parts customers, such as rivers or industry, and not the land that they "
        f"live on{', or lower --min-meters' if apart else ''}."
    )
