"""Style a tool's layers. A new output needs an entry in `STYLES`, and its fields in aliases.py."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass, field

from qgis.core import QgsVectorLayer

from .aliases import ALIASES
from .links import is_part, link
from .renderers import (
    GREY,
    KW_NOW,
    PALE,
    Painter,
    by_hour,
    by_type,
    by_words,
    categorized,
    graduated,
    plain,
    soften_selection,
    standing_out,
    write_labels,
)
from .results import Result, file_of, rows_of, table_of

STYLE_NAME = "geoload"


@dataclass(frozen=True)
class Style:
    """`labels` is an expression. `aliases` add to `ALIASES`. `hint` is shown on loading."""

    paint: Painter | None = None
    labels: str = ""
    aliases: Mapping[str, str] = field(default_factory=dict)
    hint: str = ""


ZONE_LABEL = "coalesce(attribute('name'), 'Zone ' || zone)"
ASSETS = {"kind": "Kind", "key": "Meter or zone", "peak_time": "Time of the peak"}
STATES = {
    "overloaded": ("#882255", "Overloaded"),
    "at risk": ("#d55e00", "At risk next week"),
    "near its rating": ("#e69f00", "Above 80% of its rating"),
    "within its rating": ("#56b4e9", "Within its rating"),
    None: (PALE, "No rating or readings"),
}

# By the output's name. The first lies lowest on the map.
STYLES = {
    "SCORES": Style(),
    "PEAK_FORECAST": Style(aliases={"kind": "Peak of", "key": "Meter or zone"}),
    "EXCLUDED": Style(),
    "EMPTY_DISTRICTS": Style(aliases={"reason": "Why it has no figures"}),
    "BILL_CLASSES": Style(),
    "INDUSTRY": Style(plain("#a9a9a6")),
    "RIVER": Style(plain("#56b4e9")),
    "TRANSFORMERS": Style(plain(PALE), "name"),
    "METERS": Style(
        plain(GREY),
        hint='Choose this layer as "Meters" in a tool, and leave "Readings" blank: it then takes '
        "the sample city's readings.",
    ),
    "ZONES": Style(by_type("type"), ZONE_LABEL, {"type": "Type that stands out"}),
    "LINKS": Style(plain(GREY)),
    "BORDERS": Style(by_words("kind"), aliases={"kind": "Parted by", "other": "Other zone"}),
    "CLUSTERS": Style(
        by_type("type"), aliases={"share": "Share of that type", "usual": "Its share around"}
    ),
    "TYPED_METERS": Style(by_type("if(zone IS NULL, -1, type)", others="In no zone")),
    "ZONE_FORECAST": Style(
        by_hour,
        f"{ZONE_LABEL} || if(@map_start_time IS NULL, ': peak ', ': ') "
        f"|| format_number({KW_NOW}, if(peak_kw < 100, 1, 0)) || ' kW'",
        {"meters": "Meters with a forecast", "peak_kw": "Highest expected load, kW"},
    ),
    "CAPACITY": Style(aliases=ASSETS),
    "UNUSED_RATINGS": Style(aliases={**ASSETS, "reason": "Why it is not used"}),
    "ZONE_LOADING": Style(
        categorized("state", STATES, 0.5),
        f"{ZONE_LABEL} || coalesce(': ' || round(100 * loading) || '%', '')",
        ASSETS,
    ),
    "LOADING": Style(categorized("state", STATES), aliases=ASSETS),
    "PUBLIC_ZONES": Style(by_words("type_name"), ZONE_LABEL, {"peak_time": "Time of the peak"}),
    "ZONE_CONFIDENCE": Style(graduated("100 * confidence", "% sure", "Blues"), ZONE_LABEL),
    "ZONE_CHANGES": Style(by_words("change", calm="same")),
    "BEST_WINDOW": Style(
        graduated("energy_kwh", "kWh interrupted"), "start", {"energy_kwh": "Interrupted, kWh"}
    ),
    "WINDOWS": Style(aliases={"energy_kwh": "Interrupted, kWh"}),
    "METER_CONFIDENCE": Style(graduated("100 * confidence", "% sure", "Viridis")),
    "METER_CHANGES": Style(by_words("change", calm="same")),
    "OUTAGE": Style(graduated("lost_kwh", "kWh not supplied")),
    "ESTIMATES": Style(by_words("type_name", others="In no zone"), aliases={"type": "Likely type"}),
    "UNUSUAL": Style(standing_out(by_words("sign", others="No lead"))),
    "HOTSPOTS": Style(
        categorized(
            "cluster",
            {
                "hot spot": ("#d55e00", "Hot spot"),
                "cold spot": ("#0072b2", "Cold spot"),
                "high among low": ("#e69f00", "High among low"),
                "low among high": ("#56b4e9", "Low among high"),
                None: ("#b8c2cc", "No cluster"),
            },
        )
    ),
}


def dress(name: str, layer: QgsVectorLayer, result: Result) -> bool:
    """Style the layer of the output `name`, and say whether it needed that."""
    if name not in STYLES or not layer.isValid() or _has_style(layer, result):
        return False
    style = STYLES[name]
    shares = {f"share_{label}": f"Share of type {label}" for label in result.types}
    aliases = {**ALIASES, **shares, **style.aliases}
    for at, column in enumerate(layer.fields().names()):
        layer.setFieldAlias(at, aliases.get(column, ""))
    if style.paint and layer.isSpatial():
        style.paint(layer, result)
        soften_selection(layer)
        if style.labels:
            write_labels(layer, style.labels)
    link(layer, result)
    return True


def _has_style(layer: QgsVectorLayer, result: Result) -> bool:
    """The user's own default style stays. Ours does not outlive the result that it was made for."""
    file = file_of(layer)
    if not file or file.suffix != ".gpkg" or not is_part(layer, result):
        return False
    query = """SELECT 1 FROM layer_styles
        WHERE useAsDefault AND f_table_name = ? AND (styleName != ? OR description = ?)"""
    try:
        return bool(rows_of(file, query, table_of(layer), STYLE_NAME, _description(result)))
    except sqlite3.OperationalError:  # It has no styles yet.
        return False


def _description(result: Result) -> str:
    return f"Made for the result {result.mark}".strip()


def store_style(layer: QgsVectorLayer, result: Result) -> None:
    """Keep the style with the file, so that it opens alike in any project."""
    if not (file := file_of(layer)) or not os.access(file, os.W_OK):
        return
    if file.suffix.lower() == ".gpkg":
        newer = getattr(layer, "saveStyleToDatabaseV2", None)  # From QGIS 3.44.
        (newer or layer.saveStyleToDatabase)(STYLE_NAME, _description(result), True, "")
    elif layer.isSpatial():
        layer.saveNamedStyle(str(file.with_suffix(".qml")))
