"""The result of `geoload publish`: its findings, files and report."""

from dataclasses import dataclass
from typing import Any

import geopandas as gpd
import pandas as pd

from geoload.core.errors import count
from geoload.jobs.base_result import Contents, Result
from geoload.jobs.publish.plots import outline_map
from geoload.jobs.publish.settings import PublishSettings
from geoload.report import Picture, Section, Table
from geoload.report.words import day

COLUMNS = {
    "zone": ("Zone", ""),
    "type_name": ("Stands out for", ""),
    "meters": ("Meters", ","),
    "energy_kwh": ("Energy, kWh", ",.0f"),
    "measured": ("Measured", ".0%"),
    "peak_kw": ("Peak, kW", ",.10g"),
    "peak_time": ("Time of the peak", ""),
    "load_fact": ("Load factor", ".2f"),
    "diversity": ("Diversity factor", ".2f"),
    "kw_meter": ("kW per meter", ".2f"),
}


@dataclass(frozen=True, eq=False, repr=False)
class Publication(Result):
    """The `zones` that may be published, in squares of `grid_m`, and how many were `withheld`.

    `period` is the start and end of the readings, where the zones came from a folder.
    `peaks_checked` is false for zones that do not know their largest meter's peak.
    """

    settings: PublishSettings
    zones: gpd.GeoDataFrame
    withheld: int
    grid_m: float
    period: tuple[pd.Timestamp, ...]
    peaks_checked: bool

    def contents(self) -> Contents:
        zones, settings = self.zones, self.settings
        findings = [
            f"Published: {count(len(zones), 'zone')}. Withheld: {self.withheld:,}.",
            f"Each published zone has {settings.min_meters} meters or more, and none of them has "
            f"over {100 * settings.max_share:g}% of its energy.",
            _peaks_finding(self),
            "Figures are rounded so far that no single meter shows: energy and peaks by about a "
            "tenth in a small zone, and the ratios follow from them.",
            f"Outlines are redrawn in squares of {self.grid_m:,.0f} m, so that they show no "
            "address.",
        ]
        parts: list[str | Table | Picture | None] = [
            Picture(
                outline_map(zones),
                "A zone has the colour of the load type that stands out in it. Its outline is "
                "approximate, and may cover homes that its figures do not.",
            ),
            Table(zones, {name: shown for name, shown in COLUMNS.items() if name in zones}),
            "The figures cover {} to {}.".format(*map(day, self.period)) if self.period else None,
        ]
        return Contents(
            title="Load zones",
            findings=findings,
            sections=[Section("Zones", parts)],
            summary={
                "published": True,
                "counts": {"zones": len(zones), "withheld": self.withheld},
                "grid_m": self.grid_m,
                **dict(zip(("start", "end"), self.period, strict=False)),
            },
            files={"figures.csv": zones.drop(columns="geometry")},
            layers={"zones": zones},
        )

    def _summary(self, contents: Contents) -> dict[str, Any]:
        summary = super()._summary(contents)
        del summary["settings"]["zones"]  # A folder may be named after a meter or a customer.
        return summary


def _peaks_finding(public: Publication) -> str:
    if not public.peaks_checked:
        return (
            "Peaks are withheld, since these zones do not say how much of one a single meter may "
            "have. Draw them again with `geoload zones` to publish peaks."
        )
    blank = int(public.zones["peak_kw"].isna().sum())
    return (
        f"A peak is withheld where one meter alone can draw over "
        f"{100 * public.settings.max_share:g}% of it: in {count(blank, 'zone')}."
    )
