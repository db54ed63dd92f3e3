"""The result of `geoload confidence`: its findings, files and report."""

from collections.abc import Iterator
from dataclasses import dataclass

import geopandas as gpd
import pandas as pd

from geoload.core.errors import count
from geoload.core.findings import Finding
from geoload.jobs.base_result import Contents, Result
from geoload.jobs.confidence.bootstrap import SURE
from geoload.jobs.confidence.settings import ConfidenceSettings
from geoload.report import Picture, Section, Table
from geoload.report.maps import kinds_map
from geoload.report.style import BLUE, ORANGE, WINE
from geoload.report.words import share

COLOURS = {f"{SURE:.0%} or more": BLUE, f"50% to {SURE:.0%}": ORANGE, "under 50%": WINE}
COLUMNS = {
    "zone": ("Zone", ""),
    "meters": ("Meters", ","),
    "confidence": ("Mean confidence", ".0%"),
    "unsure": ("Unsure meters", ",.0f"),
    "overlap": ("Overlap with refits", ".0%"),
    "p_value": ("p", ".3f"),
}


@dataclass(frozen=True, eq=False, repr=False)
class Confidence(Result):
    """How often refits confirmed the `meters` and the `zones`.

    `excluded` lists the meters that have no confidence. `failures` says for each refit that could
    draw no zones why; it counts against every meter.
    """

    settings: ConfidenceSettings
    meters: gpd.GeoDataFrame
    zones: gpd.GeoDataFrame
    excluded: pd.DataFrame
    failures: list[str]

    def headline(self) -> Finding:
        zoned, sure = self.meters["confidence"].count(), (self.meters["confidence"] >= SURE).sum()
        text = (
            f"{sure:,} of {count(zoned, 'zoned meter')} ({share(sure, zoned)}) stayed in their "
            f"zone in {SURE:.0%} or more of {self.settings.refits} refits on resampled weeks."
        )
        return Finding("sure_meters", text, meters=zoned, sure=sure)

    def contents(self) -> Contents:
        confidence = self.meters["confidence"]
        marks = pd.cut(confidence, [0, 0.5, SURE, 2], right=False, labels=list(COLOURS)[::-1])
        parts: list[str | Table | Picture] = [
            Picture(
                kinds_map(self.meters, marks, COLOURS, self.zones),
                "Each dot is a meter, coloured by the share of refits that kept it in its zone.",
            ),
            Table(self.zones.sort_values("overlap"), COLUMNS),
            "Each refit draws every month's weeks anew from that month, and fits types and zones "
            "again. A zone's partner in a refit is the zone that overlaps it most. The overlap is "
            "the share of the meters in either that are in both, so it falls when a zone splits or "
            "merges.",
            "Sure is not the same as distinct: a zone that barriers enclose, or that --n-zones "
            "forces, can come back every time. Its p says whether it stands out from chance.",
        ]
        return Contents(
            title="Confidence in the zones",
            findings=[*_findings(self)],
            sections=[Section("Zones, the least sure first", parts)],
            summary={
                "counts": self.headline().data,
                "mean_confidence": confidence.mean(),
                "failed_refits": len(self.failures),
            },
            files={
                "meter_confidence.gpkg": self.meters.reset_index(),
                "zone_confidence.gpkg": self.zones,
                "excluded.csv": self.excluded,
            },
        )


def _findings(found: Confidence) -> Iterator[Finding]:
    yield found.headline()
    zoned = found.meters.dropna(subset="confidence")
    in_zone, of_type = zoned[["confidence", "type_conf"]].mean()
    text = (
        f"On average, a meter kept its zone in {share(in_zone, 1)} of the refits, and its type in "
        f"{share(of_type, 1)}."
    )
    yield Finding("mean_confidence", text, zone=in_zone, type=of_type)
    zone, overlap = found.zones.loc[found.zones["overlap"].idxmin()][["zone", "overlap"]]
    if overlap < 1:
        text = f"Zone {zone} is the least sure: its overlap with the refits is {share(overlap, 1)}."
        yield Finding("least_sure_zone", text, zone=zone, overlap=overlap)
    if unread := found.meters["zone"].count() - len(zoned):
        text = (
            f"The readings lack {count(unread, 'zoned meter')}. The refits were drawn without "
            "them, which lowers the confidence of the others."
        )
        yield Finding("unread_meters", text, meters=unread)
    if failed := len(found.failures):
        text = f"{count(failed, 'refit')} could draw no zones, which counts against every meter."
        yield Finding("failed_refits", text, refits=failed)
