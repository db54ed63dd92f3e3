"""The result of `geoload compare`: its findings, files and report."""

from collections.abc import Iterator
from dataclasses import dataclass

import geopandas as gpd
import pandas as pd

from geoload.core.errors import count
from geoload.core.findings import Finding
from geoload.jobs.base_result import Contents, Result
from geoload.jobs.compare.changes import LEAST_OVERLAP, rand_index
from geoload.jobs.compare.plots import paired_weeks
from geoload.report import Picture, Section, Table
from geoload.report.maps import kinds_map
from geoload.report.style import BLUE, GREEN, INK, ORANGE, QUIET, WINE
from geoload.spatial.matching import LEAST_CORRELATION

COLOURS = {
    "same": QUIET,
    "added": GREEN,
    "removed": INK,
    "type": ORANGE,
    "zone": BLUE,
    "type and zone": WINE,
}
ZONE_COLUMNS = {
    "new_zone": ("Zone now", ""),
    "new_name": ("Name now", ""),
    "old_zone": ("Zone before", ""),
    "old_name": ("Name before", ""),
    "change": ("Change", ""),
    "new_meters": ("Meters now", ","),
    "joined": ("Joined", ","),
    "left": ("Left", ","),
    "overlap": ("Overlap", ".0%"),
    "old_peak": ("Peak before, kW", ",.0f"),
    "new_peak": ("Peak now, kW", ",.0f"),
}
TYPE_COLUMNS = {"old_type": ("Type before", ""), "new_type": ("Type now", "")}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """Every meter and zone of either result with its `change`, and the pairs of `types`.

    `old_weeks` and `new_weeks` hold each type's week, where the result has them. A type without
    a partner has a row of its own in `types`. `scaled_alike` is False if the two results
    scaled their weeks in different ways.
    """

    meters: gpd.GeoDataFrame
    zones: gpd.GeoDataFrame
    types: pd.DataFrame
    old_weeks: pd.DataFrame | None
    new_weeks: pd.DataFrame | None
    scaled_alike: bool = True

    def headline(self) -> Finding:
        change = self.meters["change"]
        added, removed = (change == "added").sum(), (change == "removed").sum()
        retyped, moved = (change.isin([name, "type and zone"]).sum() for name in ("type", "zone"))
        text = (
            f"Of {count(len(change) - added - removed, 'meter')} in both results, {retyped:,} "
            f"changed type and {moved:,} changed zone. Added: {added:,}. Removed: {removed:,}."
        )
        return Finding("changed_meters", text, type=retyped, zone=moved, new=added, gone=removed)

    def contents(self) -> Contents:
        meters, zones = self.meters, self.zones
        alike = {name: rand_index(meters, name) for name in ("type", "zone")}
        now = zones.dropna(subset="new_zone").rename(columns={"new_zone": "zone"})
        # A meter that never had a zone may lie anywhere, and would shrink the map to a dot.
        zoned = meters.dropna(subset=["old_zone", "new_zone"], how="all").dropna(subset="geometry")
        zone_parts: list[str | Table | Picture | None] = [
            Picture(
                kinds_map(zoned, zoned["change"], COLOURS, now, around=zoned.geometry),
                "Each dot is a meter with a zone in either result, coloured by what changed. The "
                "outlines are the later zones.",
            )
            if now.geometry.notna().all() and len(zoned)
            else None,
            Table(zones, {name: ZONE_COLUMNS[name] for name in ZONE_COLUMNS if name in zones}),
            "Zones are paired by their overlap: the share of the meters in either that are in "
            f"both, among those that both results have. Below {LEAST_OVERLAP:.0%}, one zone is "
            "gone and another is new.",
        ]
        return Contents(
            title="What changed",
            findings=[*_findings(self, alike)],
            sections=[Section("Meters and zones", zone_parts), _types_section(self)],
            summary={
                "meters": meters["change"].value_counts().to_dict(),
                "zones": zones["change"].value_counts().to_dict(),
                "adjusted_rand_index": alike,
            },
            files={
                "meter_changes.gpkg": meters.reset_index(),
                "zone_changes.gpkg": zones,
                "type_pairs.csv": self.types,
            },
        )


def _types_section(found: Comparison) -> Section:
    if found.old_weeks is None or found.new_weeks is None:
        table = Table(found.types, TYPE_COLUMNS | {"overlap": ("Overlap", ".0%")})
        return Section("Load types", [table, "Types are paired by their overlap, as zones are."])
    old, new, scale = found.old_weeks, found.new_weeks, ""
    if not found.scaled_alike:
        old, new, scale = _stretched(old), _stretched(new), " Both are stretched from 0 to 1."
    parts: list[str | Table | Picture] = [
        Picture(
            paired_weeks(found.types, old, new),
            f"Each type's mean week, with its partner's.{scale}",
        ),
        Table(found.types, TYPE_COLUMNS | {"correlation": ("Correlation", ".2f")}),
        f"Types are paired one to one, where their weeks correlate by {LEAST_CORRELATION} or more.",
    ]
    return Section("Load types", parts)


def _stretched(weeks: pd.DataFrame) -> pd.DataFrame:
    above = weeks.sub(weeks.min(axis=1), axis=0)
    return above.div(above.max(axis=1), axis=0)


def _findings(found: Comparison, alike: dict[str, float]) -> Iterator[Finding]:
    yield found.headline()
    if not found.scaled_alike:
        yield Finding(
            "scaled_differently",
            "One result scaled its weeks from 0 to 1 and the other by their mean, so some changes "
            "come from the method and not from the customers. Draw both with the same --scaling.",
        )
    same, new, gone = ((found.zones["change"] == name).sum() for name in ("same", "new", "gone"))
    changed = len(found.zones) - same - new - gone
    text = f"Zones: {same:,} the same, {changed:,} changed, {new:,} new and {gone:,} gone."
    yield Finding("changed_zones", text, same=same, changed=changed, new=new, gone=gone)
    new, gone = found.types[["old_type", "new_type"]].isna().sum()
    paired, by = len(found.types) - new - gone, "meters" if "overlap" in found.types else "shape"
    text = f"Types: {paired} matched by {by}, {new} new and {gone} gone."
    yield Finding("changed_types", text, paired=paired, new=new, gone=gone)
    if pd.notna(alike["zone"]):
        text = (
            f"The types agree by {alike['type']:.2f} and the zones by {alike['zone']:.2f}, where "
            "1 is equal and 0 is chance (adjusted Rand index)."
        )
        yield Finding("agreement", text, **alike)
