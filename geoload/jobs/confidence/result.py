"""The result of `geoload confidence`: its findings, files and report."""

from dataclasses import dataclass

import geopandas as gpd
import pandas as pd

from geoload.core.errors import count
from geoload.jobs.base_result import Contents, Result
from geoload.jobs.confidence.bootstrap import SURE
from geoload.jobs.confidence.settings import ConfidenceSettings
from geoload.report import Picture, Section, Table
from geoload.report.point_maps import marked_map
from geoload.report.style import PALETTE
from geoload.report.words import share

COLOURS = {
    f"{SURE:.0%} or more": PALETTE[0],
    f"50% to {SURE:.0%}": PALETTE[1],
    "under 50%": PALETTE[8],
}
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

    def contents(self) -> Contents:
        confidence = self.meters["confidence"]
        marks = pd.cut(confidence, [0, 0.5, SURE, 2], right=False, labels=list(COLOURS)[::-1])
        parts: list[str | Table | Picture] = [
            Picture(
                marked_map(self.zones, self.meters, marks, COLOURS),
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
            findings=_findings(self),
            sections=[Section("Zones, the least sure first", parts)],
            summary={
                "counts": {"meters": confidence.count(), "sure": (confidence >= SURE).sum()},
                "mean_confidence": confidence.mean(),
                "failed_refits": len(self.failures),
            },
            files={
                "meter_confidence.gpkg": self.meters.reset_index(),
                "zone_confidence.gpkg": self.zones,
                "excluded.csv": self.excluded,
            },
        )


def _findings(found: Confidence) -> list[str]:
    zoned = found.meters.dropna(subset="confidence")
    sure = int((zoned["confidence"] >= SURE).sum())
    weakest = found.zones.loc[found.zones["overlap"].idxmin()]
    findings = [
        f"{sure:,} of {count(len(zoned), 'zoned meter')} ({share(sure, len(zoned))}) stayed in "
        f"their zone in {SURE:.0%} or more of {found.settings.refits} refits on resampled weeks.",
        f"On average, a meter kept its zone in {share(zoned['confidence'].mean(), 1)} of the "
        f"refits, and its type in {share(zoned['type_conf'].mean(), 1)}.",
    ]
    if weakest["overlap"] < 1:
        findings.append(
            f"Zone {weakest['zone']} is the least sure: its overlap with the refits is "
            f"{share(weakest['overlap'], 1)}."
        )
    if unread := found.meters["zone"].count() - len(zoned):
        findings.append(
            f"The readings lack {count(unread, 'zoned meter')}. The refits were drawn without "
            "them, which lowers the confidence of the others."
        )
    if found.failures:
        findings.append(
            f"{count(len(found.failures), 'refit')} could draw no zones, which counts against "
            "every meter."
        )
    return findings
