"""The tool that works out facts and a forecast for zones that were edited by hand."""

from __future__ import annotations

from typing import Any

from qgis.core import Qgis, QgsProcessingException, QgsVectorLayer

from .follow_on import FollowOn
from .job_tool import JobTool
from .results import ZONES, Result
from .toolbox import MAIN, Declared

OPTIONS = {option["name"]: option for option in MAIN["options"]}
EDITED = OPTIONS["meters"] | {
    "name": "edited",
    "kind": "layer",
    "shapes": ["polygon", "point"],
    "label": "Edited layer",
    "help": "Zones, if you merged or reshaped them or moved meters' points. Meters by type, if "
    "you changed the zone in their table.",
}
UPDATE: Declared = MAIN | {
    "name": "update",
    "group": "steps",
    "tags": ["merge", "edit", "move", "stale", "refresh", "recalculate", "forecast"],
    "title": "Update after editing zones",
    "help": "Work out the facts and the forecast anew, for zones that you merged or meters that "
    "you moved. It follows the earlier run's readings and options, and writes a new result in "
    "which the old numbers are the zones' names.",
    "options": [EDITED, *(OPTIONS[name] for name in ("readings", "weather", "overwrite"))],
}

# What only drawing zones takes, and what is already applied in the result's own layers.
NOT_REPEATED = {
    *("n_zones", "max_meters", "max_peak_kw", "within", "test_zones", "compare_rules", "sweep"),
    *("crs", "meter_id_column", "commercial_column", "name_column", "exclude"),
}


class UpdateTool(JobTool):
    job = "run"

    def completed(self, options: dict[str, Any], earlier: FollowOn) -> dict[str, Any]:
        result, options = earlier.result("EDITED"), dict(options)
        if not result.summary.get("zone_recipe"):
            raise QgsProcessingException(
                f'The zones of "{result.folder.name}" were not drawn from interval readings. Give '
                'the layer to "Zones and forecast" as your own districts.'
            )
        if result.summary["settings"].get("weather") and "weather" not in options:
            options["weather"] = str(earlier.files(result, "weather", "Weather")[0])
        districts = _districts(earlier.layer("EDITED"), options.pop("edited"), result)
        return _repeated(result) | districts | options


def _repeated(result: Result) -> dict[str, Any]:
    """Return the earlier run's options, with its map's layers as the result holds them."""
    summary, layer = result.summary, f"{result.folder / ZONES}|layername="
    # Results of 0.1.0 name no scaling.
    settings = {"scaling": "range", **summary["settings"], "k": summary["k"]}
    read_as = summary.get("read_as", {})
    plain = {
        name for name, one in OPTIONS.items() if one["kind"] not in ("file", "layer", "points")
    }
    options = {name: settings.get(name) for name in plain - NOT_REPEATED}
    options |= read_as.get("options", {})
    options |= {
        "exclude": read_as.get("excluded"),
        "commercial_column": settings.get("commercial_column") and "commercial",
        "barriers": settings.get("barriers") and [layer + "barriers"],
        "network": layer + "network" if summary.get("zone_network") else None,
    }
    return {name: value for name, value in options.items() if value not in (None, [])}


def _districts(layer: QgsVectorLayer, exported: str, result: Result) -> dict[str, Any]:
    """Districts keep their names, unless it is the meters' zone numbers that were changed."""
    fields = layer.fields().names()
    if "zone" not in fields:
        raise QgsProcessingException(
            f'"{layer.name()}" has no field "zone". Choose the result\'s Zones or Meters by type.'
        )
    if layer.geometryType() == Qgis.GeometryType.Polygon:
        meters = f"{result.folder / ZONES}|layername=meters"
        name = "name" if "name" in fields else "zone"
        return {"meters": meters, "districts": exported, "name_column": name}
    by_name = "in_zone" in fields and not any(layer.getFeatures("zone != in_zone"))
    return {"meters": exported, "districts": "name" if by_name else "zone"}
