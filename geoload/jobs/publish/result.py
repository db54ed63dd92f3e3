"""The result of `geoload publish`: its findings, files and report."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import geopandas as gpd
import pandas as pd

from geoload.core.errors import count
from geoload.core.findings import Finding
from geoload.jobs.base_result import Contents, Result
from geoload.jobs.publish.plots import outline_map
from geoload.jobs.publish.settings import PublishSettings
from geoload.jobs.zone_names import names_of
from geoload.report import Picture, Section, Table
from geoload.report.words import day

COLUMNS = {
    "zone": ("Zone", ""),
    "type_name": ("Load type", ""),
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

    `period` is the start and end of the readings, where the zones came with their result.
    `peaks_checked` is false for zones that do not know their largest meter's peak.
    Districts without a map have no `grid_m`.
    """

    settings: PublishSettings
    zones: gpd.GeoDataFrame
    withheld: int
    grid_m: float | None
    period: tuple[pd.Timestamp, ...]
    peaks_checked: bool

    def headline(self) -> Finding:
        text = f"Published: {count(len(self.zones), 'zone')}. Withheld: {self.withheld:,}."
        return Finding("published", text, zones=len(self.zones), withheld=self.withheld)

    def contents(self) -> Contents:
        zones = self.zones
        parts: list[str | Table | Picture | None] = [
            Picture(
                outline_map(zones.dropna(subset="geometry")),
                "A zone has the colour of the load type that stands out in it. Its outline is "
                "approximate, and may cover homes that its figures do not.",
            )
            if self.grid_m
            else None,
            Table(zones, {name: shown for name, shown in COLUMNS.items() if name in zones}),
            "The figures cover {} to {}.".format(*map(day, self.period)) if self.period else None,
        ]
        return Contents(
            title="Load zones",
            findings=[*_findings(self)],
            sections=[Section("Zones", parts)],
            summary={
                "published": True,
                "counts": self.headline().data,
                "grid_m": self.grid_m,
                **dict(zip(("start", "end"), self.period, strict=False)),
            },
            files={"figures.csv": zones.drop(columns="geometry")},
            layers={"zones": zones},
            zone_names=names_of(zones),
        )

    def _summary(self, contents: Contents) -> dict[str, Any]:
        summary = super()._summary(contents)
        del summary["settings"]["zones"]  # A folder may be named after a meter or a customer.
        return summary


def _findings(public: Publication) -> Iterator[Finding]:
    """Their data is published too, and so holds nothing but what the sentences say."""
    yield public.headline()
    fewest, most = public.settings.min_meters, f"{100 * public.settings.max_share:g}%"
    text = f"Each published zone has {fewest} meters or more, and none of them has over {most}"
    yield Finding("safe_zones", f"{text} of its energy.")
    if public.peaks_checked:
        blank = public.zones["peak_kw"].isna().sum()
        text = f"A peak is withheld where one meter alone can draw over {most} of it"
        yield Finding("peaks_withheld", f"{text}: in {count(blank, 'zone')}.", zones=blank)
    else:
        yield Finding(
            "peaks_unchecked",
            "Peaks are withheld, since these zones do not say how much of one a single meter may "
            "have. Draw them again with `geoload zones` to publish peaks.",
        )
    yield Finding(
        "rounded_figures",
        "Figures are rounded so far that no single meter shows: energy and peaks by about a tenth "
        "in a small zone, and the ratios follow from them.",
    )
    if grid_m := public.grid_m:
        text = f"Outlines are redrawn in squares of {grid_m:,.0f} m, so that they show no address."
        yield Finding("coarse_outlines", text, grid_m=grid_m)
