"""The result of `geoload publish`. No figure here covers more than one zone's meters."""

from geoload.core.errors import count
from geoload.jobs.base_result import Contents
from geoload.jobs.publish.workflow import Publication
from geoload.report import Picture, Section, Table
from geoload.report.marked_maps import outline_map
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


def publish_contents(public: Publication) -> Contents:
    zones, settings = public.zones, public.settings
    findings = [
        f"Published: {count(len(zones), 'zone')}. Withheld: {public.withheld:,}.",
        f"Each published zone has {settings.min_meters} meters or more, and none of them has over "
        f"{100 * settings.max_share:g}% of its energy.",
        _peaks_finding(public),
        "Figures are rounded so far that no single meter shows: energy and peaks by about a "
        "tenth in a small zone, and the ratios follow from them.",
        f"Outlines are redrawn in squares of {public.grid_m:,.0f} m, so that they show no address.",
    ]
    parts: list[str | Table | Picture | None] = [
        Picture(
            outline_map(zones),
            "A zone has the colour of the load type that stands out in it. Its outline is "
            "approximate, and may cover homes that its figures do not.",
        ),
        Table(zones, {name: shown for name, shown in COLUMNS.items() if name in zones}),
        "The figures cover {} to {}.".format(*map(day, public.period)) if public.period else None,
    ]
    return Contents(
        title="Load zones",
        findings=findings,
        sections=[Section("Zones", parts)],
        summary={
            "published": True,
            "counts": {"zones": len(zones), "withheld": public.withheld},
            "grid_m": public.grid_m,
            **dict(zip(("start", "end"), public.period, strict=False)),
        },
        files={"figures.csv": zones.drop(columns="geometry")},
        layers={"zones": zones},
    )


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
