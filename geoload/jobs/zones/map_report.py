"""The report's maps of the zones and of the excluded meters."""

import math
from collections.abc import Sequence

from geoload.core.errors import count
from geoload.jobs.readings_report import reasons_table
from geoload.jobs.zone_names import names_of, noun_of
from geoload.jobs.zones.zone_layers import Zones
from geoload.report import DotMap, Overlay, Section, Table, ZoneMap
from geoload.report.cartography import located, zone_colours
from geoload.spatial.locations import locate


def zones_section(zones: Zones, overlays: Sequence[Overlay] = ()) -> Section:
    shares = {
        f"share_{label}": (f"Type {label}", ".0%")
        for label in zones.names
        if f"share_{label}" in zones.zones
    }
    columns = {
        "zone": ("Zone", ""),
        "type_name": ("Its type", ""),
        **({"within": ("Within", "")} if "within" in zones.zones else {}),
        "meters": ("Meters", ","),
        **shares,
        "peak_kw": ("Peak, kW", ",.0f"),
        **({"p_value": ("p", ".3f")} if zones.zones["p_value"].notna().any() else {}),
    }
    tints = zone_colours(zones.zones)
    noun = noun_of(zones.zones)
    return Section(
        f"{noun.capitalize()}s",
        [
            _map(zones, overlays),
            Table(zones.zones, columns, [tints[zone] for zone in zones.zones["zone"]]),
            f"A {noun}'s type is the one that is most clearly above its share of the whole area, "
            "or else its commonest. The peak is its meters' highest hourly load together."
            + (
                " A p above 0.05 means that shuffling the sites often gives a zone as distinct."
                if "p_value" in columns
                else ""
            ),
        ],
    )


def _map(zones: Zones, overlays: Sequence[Overlay]) -> ZoneMap | None:
    meters = zones.meters[zones.meters["zone"].notna()] if len(zones.zones) else zones.meters
    if names_of(zones.zones) or zones.zones.empty:  # Drawn zones hold only usable locations.
        meters = meters[locate(meters)[1]]
    if meters.empty and located(zones.zones).empty:
        return None
    caption = (
        "Each dot is a meter, in the colour of its type. Meters at one point make a larger dot, "
        "shared among their types. The pale colours only tell the zones apart."
    )
    names = names_of(zones.zones)
    return ZoneMap(zones.zones, meters, zones.barriers, zones.names, names, caption, overlays)


def excluded_section(zones: Zones, radius_m: float) -> Section:
    meters = zones.meters.assign(stage=zones.excluded.set_index("meter_id")["stage"])
    meters = meters[locate(meters)[1]] if meters["stage"].notna().any() else meters
    isolation = f" A meter counts as isolated with too few neighbours within {radius_m:,.0f} m."
    return Section(
        "Excluded meters",
        [
            f"Excluded: {count(len(zones.excluded), 'meter')}."
            + (isolation if math.isfinite(radius_m) else "")
            if len(zones.excluded)
            else "No meter was excluded.",
            reasons_table(zones.excluded),
            DotMap(
                meters.geometry,
                meters["stage"],
                "in a zone",
                zones.barriers.geometry,
                "Excluded meters that have a location, by the step that excluded them.",
            )
            if meters["stage"].notna().any()
            else None,
        ],
    )
