"""The result of `geoload compare`: its findings, files and report."""

from dataclasses import dataclass

import geopandas as gpd
import pandas as pd

from geoload.core.errors import count
from geoload.jobs.base_result import Contents, Result
from geoload.jobs.compare.changes import LEAST_OVERLAP, rand_index
from geoload.jobs.compare.plots import paired_weeks
from geoload.report import Picture, Section, Table
from geoload.report.point_maps import marked_map
from geoload.report.style import INK, PALETTE
from geoload.spatial.matching import LEAST_CORRELATION

COLOURS = {
    "same": "#b8c2cc",
    "added": PALETTE[2],
    "removed": INK,
    "type": PALETTE[1],
    "zone": PALETTE[0],
    "type and zone": PALETTE[8],
}
ZONE_COLUMNS = {
    "new_zone": ("Zone now", ""),
    "old_zone": ("Zone before", ""),
    "change": ("Change", ""),
    "new_meters": ("Meters now", ","),
    "joined": ("Joined", ","),
    "left": ("Left", ","),
    "overlap": ("Overlap", ".0%"),
    "old_peak": ("Peak before, kW", ",.0f"),
    "new_peak": ("Peak now, kW", ",.0f"),
}
TYPE_COLUMNS = {
    "old_type": ("Type before", ""),
    "new_type": ("Type now", ""),
    "correlation": ("Correlation", ".2f"),
}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """Every meter and zone of either result with its `change`, and the pairs of `types`.

    `old_weeks` and `new_weeks` hold each type's week. A type without a partner has a row of its
    own in `types`.
    """

    meters: gpd.GeoDataFrame
    zones: gpd.GeoDataFrame
    types: pd.DataFrame
    old_weeks: pd.DataFrame
    new_weeks: pd.DataFrame

    def contents(self) -> Contents:
        meters, zones = self.meters, self.zones
        alike = {name: rand_index(meters, name) for name in ("type", "zone")}
        now = zones.dropna(subset="new_zone").rename(columns={"new_zone": "zone"})
        # A meter that never had a zone may lie anywhere, and would shrink the map to a dot.
        zoned = meters.dropna(subset=["old_zone", "new_zone"], how="all")
        zone_parts: list[str | Table | Picture] = [
            Picture(
                marked_map(now, zoned, zoned["change"], COLOURS),
                "Each dot is a meter with a zone in either result, coloured by what changed. The "
                "outlines are the later zones.",
            ),
            Table(zones, ZONE_COLUMNS),
            "Zones are paired by their overlap: the share of the meters in either that are in "
            f"both, among those that both results have. Below {LEAST_OVERLAP:.0%}, one zone is "
            "gone and another is new.",
        ]
        type_parts: list[str | Table | Picture] = [
            Picture(
                paired_weeks(self.types, self.old_weeks, self.new_weeks),
                "Each type's mean week, scaled from 0 to 1, with its partner's.",
            ),
            Table(self.types, TYPE_COLUMNS),
            f"Types are paired one to one, where their weeks correlate by {LEAST_CORRELATION} or "
            "more.",
        ]
        return Contents(
            title="What changed",
            findings=_findings(self, alike),
            sections=[Section("Meters and zones", zone_parts), Section("Load types", type_parts)],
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


def _findings(found: Comparison, alike: dict[str, float]) -> list[str]:
    meters, zones, types = found.meters["change"], found.zones["change"], found.types
    added, removed = (meters == "added").sum(), (meters == "removed").sum()
    findings = [
        f"Of {count(len(meters) - added - removed, 'meter')} in both results, "
        f"{meters.str.contains('type').sum():,} changed type and "
        f"{meters.str.contains('zone').sum():,} changed zone. "
        f"Added: {added:,}. Removed: {removed:,}.",
        f"Zones: {(zones == 'same').sum():,} the same, "
        f"{(~zones.isin(['same', 'new', 'gone'])).sum():,} changed, "
        f"{(zones == 'new').sum():,} new and {(zones == 'gone').sum():,} gone.",
        f"Types: {types['correlation'].count()} matched by shape, "
        f"{types['old_type'].isna().sum()} new and {types['new_type'].isna().sum()} gone.",
    ]
    if pd.notna(alike["zone"]):
        findings.append(
            f"The types agree by {alike['type']:.2f} and the zones by {alike['zone']:.2f}, where "
            "1 is equal and 0 is chance (adjusted Rand index)."
        )
    return findings
