"""Let a tool take a result's layer in place of its folder, and find the readings behind it."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingParameters,
    QgsProject,
    QgsVectorLayer,
)

from .links import STALE, is_stale, project_results, result_of
from .origins import files_of, names_of, readings_layer_of, zones_of
from .results import ZONES, Result, table_of
from .toolbox import Declared, label_of

LAYER = "_layer"
LAYER_LABELS = {"zones": "Zones", "before": "Earlier zones", "after": "Later zones"}
SAMPLE_READINGS = "readings.parquet"


def with_result_layers(options: list[Declared]) -> list[Declared]:
    """Put a layer before each result folder, and let readings be left blank where they follow."""
    follows = any(option["name"] in ("zones", "edited") for option in options)
    offered = []
    for option in options:
        name = option["name"]
        if name in LAYER_LABELS:
            layer = {"name": name + LAYER, "kind": "layer", "label": LAYER_LABELS[name]}
            layer["help"] = "The Zones layer of an earlier run, or another layer of its result."
            folder = {"label": f"{LAYER_LABELS[name]}, as a result folder", "advanced": True}
            offered += [option | layer | {"required": False, "shapes": ["polygon", "point"]}]
            # Without a flag of its own, the engine's messages name the layer.
            folder |= {"flag": "", "required": False, "needed": option["required"]}
            offered += [option | folder]
        elif name == "readings":
            whose = "those that the zones were made from" if follows else "the sample city's"
            words = {"help": f"{option['help']} Left blank: {whose}.", "required": False}
            label = {"label": "Readings (blank: those of the zones)"} if follows else {}
            offered.append(option | words | label)
        else:
            offered.append(option)
    return sorted(offered, key=lambda option: option["advanced"])


def preselect(tool: QgsProcessingAlgorithm, active: Any) -> None:
    """Have a dialog start with the zones of the active layer, or else with the uppermost."""
    shown = [pair for pair in project_results(QgsProject.instance()) if pair[0].isSpatial()]
    zones = [(layer, its) for layer, its in shown if its.zoning and table_of(layer) == "zones"]
    wanted = zones_of(result).folder if (result := result_of(active)) else None
    zones.sort(key=lambda pair: pair[1].folder != wanted)
    if zones and (parameter := tool.parameterDefinition("ZONES_LAYER")):
        parameter.setGuiDefaultValueOverride(zones[0][0].id())


class FollowOn:
    """The `parameters` of one run of a `tool`, as far as they lead to earlier results."""

    def __init__(
        self,
        tool: QgsProcessingAlgorithm,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> None:
        self._tool, self._context, self._feedback = tool, context, feedback
        self._parameters = dict(parameters)

    def filled_in(self, options: list[Declared]) -> dict[str, Any]:
        """Return the parameters with a folder for each result's layer, and with readings."""
        for option in options:
            if option["name"] in LAYER_LABELS:
                self._fill_folder(option)
        readings = next((option for option in options if option["name"] == "readings"), None)
        if readings and not any(map(self._parameters.get, ("READINGS", "READINGS_LAYER"))):
            self._fill_readings(readings)
        return self._parameters

    def readings_layer_id(self) -> str:
        """Return the id of the table layer that gave all of its rows as readings, if one did."""
        layer = self.layer("READINGS_LAYER")
        given = self._parameters.get("READINGS_LAYER")
        return layer.id() if layer and not getattr(given, "selectedFeaturesOnly", False) else ""

    def layer(self, name: str) -> QgsVectorLayer | None:
        given, definition = self._parameters.get(name), self._tool.parameterDefinition(name)
        if not given or definition is None:
            return None
        source = getattr(given, "source", given)
        source = given if callable(source) else source  # A layer's `source` is a method.
        return QgsProcessingParameters.parameterAsVectorLayer(definition, source, self._context)

    def result(self, name: str) -> Result:
        """Return the result with the zones of the layer that is given as `name`."""
        layer = self.layer(name)
        result = zones_of(its) if (its := result_of(layer)) else None
        if not result or not result.has(ZONES):
            label = self._tool.parameterDefinition(name).description()
            raise QgsProcessingException(
                f'"{label}": {layer.name() if layer else "this"} is no layer of a geoload result '
                'with zones, or its result folder is gone. Load one with "Open a result".'
            )
        return result

    def _fill_folder(self, option: Declared) -> None:
        name, label = option["name"].upper(), LAYER_LABELS[option["name"]]
        as_layer = name + LAYER.upper()
        # The layer may only have been preselected, so a folder counts for more.
        if self._parameters.get(as_layer) and not self._parameters.get(name):
            result = self.result(as_layer)
            if is_stale(result, self._context.project()):
                raise QgsProcessingException(STALE.format(result.folder.name))
            self._parameters[name] = str(result.folder)
        self._parameters.pop(as_layer, None)
        if option["needed"] and not self._parameters.get(name):
            raise QgsProcessingException(f'"{label}" is empty. Choose a Zones layer.')

    def _fill_readings(self, option: Declared) -> None:
        zones, project = self._zones(), self._context.project()
        if zones and project and (layer := project.mapLayer(readings_layer_of(zones))):
            self._parameters["READINGS_LAYER"] = layer.id()
            self._feedback.pushInfo(f'Readings: the layer "{layer.name()}"')
            return
        files = self.files(zones, "readings", "Readings") if zones else self._of_sample(option)
        self._parameters["READINGS"] = [*map(str, files)]
        self._feedback.pushInfo(f"Readings: {', '.join(map(str, files))}")

    def _of_sample(self, option: Declared) -> list[Path]:
        if self._tool.parameterDefinition("METERS") and self._parameters.get("METERS"):
            results = [result_of(self.layer("METERS"))]
        else:
            results = [result for _, result in project_results(self._context.project())]
        for result in results:
            if result and result.has(SAMPLE_READINGS):
                return [result.folder / SAMPLE_READINGS]
        raise QgsProcessingException(
            f'"{label_of(option)}" is empty. Fill it or "{label_of(option["or_else"])}" in.'
        )

    def _zones(self) -> Result | None:
        if self._parameters.get("EDITED"):
            return self.result("EDITED")
        definition = self._tool.parameterDefinition("ZONES")
        if definition is None or definition.isDestination() or not self._parameters.get("ZONES"):
            return None
        folder = self._tool.parameterAsFile(self._parameters, "ZONES", self._context)
        return Result.at(Path(folder).resolve())

    def files(self, result: Result, option: str, label: str) -> list[Path]:
        """Return the files that a result had as `option`."""
        if files := files_of(result, option):
            return files
        named = ", ".join(names_of(result, option)[:3]) or "a file"
        raise QgsProcessingException(
            f'"{result.folder.name}" was made from {named}, which has moved or changed. '
            f'Choose it as "{label}".'
        )
