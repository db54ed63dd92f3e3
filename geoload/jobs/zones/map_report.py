"""The report's maps of the zones and of the excluded meters."""

from geoload.core.errors import count
from geoload.jobs.readings_report import (
    reasons_table,
)
from geoload.jobs.zones.zone_layers import Zones
from geoload.report import Picture, Section, Table, maps
from geoload.report.style import type_colours


def zones_section(zones: Zones) -> Section:
    colours = type_colours(zones.names)
    shares = {
        f"share_{label}": (f"Type {label}", ".0%")
        for label in zones.names
        if f"share_{label}" in zones.zones
    }
    columns = {
        "zone": ("Zone", ""),
        "type_name": ("Stands out for", ""),
        **({"within": ("Within", "")} if "within" in zones.zones else {}),
        "meters": ("Meters", ","),
        **shares,
        "peak_kw": ("Peak, kW", ",.0f"),
        "p_value": ("p", ".3f"),
    }
    return Section(
        "Zones",
        [
            Picture(
                maps.figure_of(
                    maps.zone_map(zones.zones, zones.meters, zones.barriers, zones.names)
                ),
                "Each dot is a meter, in the colour of its type. A zone has the colour of the type "
                "that stands out in it against the whole area, which need not be its commonest.",
            ),
            Table(zones.zones, columns, [colours[label] for label in zones.zones["type"]]),
            "The peak is the highest hourly load of the zone's meters together. A p above 0.05 "
            "means that types placed at random give a zone as distinct as this one.",
        ],
    )


def excluded_section(zones: Zones, radius_m: float) -> Section:
    meters = zones.meters.assign(stage=zones.excluded.set_index("meter_id")["stage"])
    meters = meters[meters.geometry.notna() & (meters["stage"] != "location")]
    return Section(
        "Excluded meters",
        [
            f"Excluded: {count(len(zones.excluded), 'meter')}. A meter counts as isolated when it "
            f"has too few neighbours within {radius_m:,.0f} m.",
            reasons_table(zones.excluded),
            Picture(
                maps.excluded_map(meters, zones.barriers),
                "Excluded meters that have a location, by the step that excluded them.",
            )
            if meters["stage"].notna().any()
            else None,
        ],
    )
