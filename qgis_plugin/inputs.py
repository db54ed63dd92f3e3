"""Turn a tool's parameters into the engine's options, with a file for every layer."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsFeatureRequest,
    QgsFeatureSink,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingParameters,
    QgsVectorFileWriter,
)

from .child import Cancelled
from .results import Result, file_of, table_of
from .toolbox import Declared, label_of

RESULT_LAYERS = ("zones", "meters", "links", "barriers", "network")


@dataclass
class Inputs:
    """The `parameters` of one run of a `tool`. Layers are exported into `scratch`."""

    tool: QgsProcessingAlgorithm
    parameters: dict[str, Any]
    context: QgsProcessingContext
    feedback: QgsProcessingFeedback
    scratch: Path
    layer_names: dict[str, str] = field(default_factory=dict)
    """The name of the layer behind each exported file."""
    files: set[Path] = field(default_factory=set)
    """The user's files that are read."""
    tables: set[tuple[Path, str]] = field(default_factory=set)
    """Each file that a layer is read from, with the layer's name in it, in lower case."""

    def options(self, declared: list[Declared]) -> dict[str, Any]:
        """Return the options that differ from their default, so that a preset can set the rest."""
        values = {
            option["name"]: value
            for option in declared
            if self.parameters.get(option["name"].upper()) not in (None, "", [])
            and (value := self._value(option)) not in (option["default"], "", [])
        }
        for option in declared:
            if option["kind"] == "file" and (paths := values.get(option["name"])):
                self.files |= {
                    Path(path).resolve() for path in (paths if option["many"] else [paths])
                }
            if option["kind"] == "folder" and (folder := values.get(option["name"])):
                self._add_result(Path(folder).resolve())
            if option["required"] and option["name"] not in values:
                raise QgsProcessingException(f'"{label_of(option)}" is empty. Fill it in.')
        return values

    def _add_result(self, folder: Path) -> None:
        with suppress(OSError, ValueError, LookupError):  # The engine says what is wrong with it.
            self.files |= {folder / name for name in Result.open(folder).summary["files"]}
            self.tables |= {(folder / "zones.gpkg", name) for name in RESULT_LAYERS}

    def _value(self, option: Declared) -> Any:
        tool, kind = self.tool, option["kind"]
        where = (self.parameters, option["name"].upper(), self.context)
        if kind in ("points", "layer"):
            return self._layers(option)
        if kind == "file" and option["many"]:
            return tool.parameterAsFileList(*where)
        if kind == "crs":
            crs = tool.parameterAsCrs(*where)
            return crs.toWkt(Qgis.CrsWktVariant.Preferred) if crs.isValid() else ""
        read = {
            "file": tool.parameterAsFile,
            "folder": tool.parameterAsFile,
            "flag": tool.parameterAsBoolean,
            "integer": tool.parameterAsInt,
            "number": tool.parameterAsDouble,
        }
        value = read.get(kind, tool.parameterAsString)(*where)
        if option["many"]:
            return [part.strip() for part in value.split(";") if part.strip()]
        return value

    def _layers(self, option: Declared) -> str | list[str]:
        definition = self.tool.parameterDefinition(option["name"].upper())
        given = self.parameters[definition.name()]
        # Each is opened as a feature source, since a list of layers drops those that fail to load.
        paths = [
            self._export(option, definition, one)
            for one in (given if isinstance(given, list) else [given])
        ]
        return paths if option["many"] else paths[0]

    def _export(self, option: Declared, definition: Any, given: Any) -> str:
        source = QgsProcessingParameters.parameterAsSource(definition, given, self.context)
        if source is None:
            raise QgsProcessingException(
                f'"{label_of(option)}": {given} cannot be opened as a layer. Choose another.'
            )
        name = source.sourceName()
        whole = not isinstance(given, QgsProcessingFeatureSourceDefinition)
        layer = QgsProcessingParameters.parameterAsVectorLayer(
            definition, given if whole else given.source, self.context
        )
        file = file_of(layer) if layer else None
        if file:
            self.files.add(file.resolve())
            self.tables.add((file.resolve(), table_of(layer).lower()))
        if source.wkbType() == Qgis.WkbType.NoGeometry:
            # The engine reads a plain text table better than QGIS does.
            is_text = file and file.suffix.lower() in (".csv", ".tsv", ".txt")
            if is_text and whole and not layer.subsetString():
                return str(file)
        elif not source.sourceCrs().isValid() and not self.parameters.get("CRS"):
            raise QgsProcessingException(
                f'The layer "{name}" has no CRS. Right-click it, and choose Layer CRS to set one.'
            )
        stem = re.sub(r"\W+", "_", name)[:60]
        target = self.scratch / f"layer{len(self.layer_names)}_{stem}.gpkg"
        if not self._write(source, target) and (option["required"] or not whole):
            raise QgsProcessingException(
                f'"{label_of(option)}" has no features from the layer "{name}". Select some, clear '
                'its filter, or untick "Selected features only".'
            )
        self.layer_names[str(target)] = name
        return str(target)

    def _write(self, source: Any, target: Path) -> int:
        crs = source.sourceCrs()
        if not crs.isValid() and self.parameters.get("CRS"):
            crs = self.tool.parameterAsCrs(self.parameters, "CRS", self.context)
        options = QgsVectorFileWriter.SaveVectorOptions()
        options.driverName = "GPKG"
        # Under this name a column `fid` stays a column, whatever it holds and repeats.
        options.layerOptions = ["FID=geoload_row", "SPATIAL_INDEX=NO"]
        shape = source.wkbType()
        writer = QgsVectorFileWriter.create(
            str(target), source.fields(), shape, crs, self.context.transformContext(), options
        )
        # The engine repairs invalid polygons, and says so.
        unchecked = Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks
        written = 0
        for feature in source.getFeatures(QgsFeatureRequest(), unchecked):
            if self.feedback.isCanceled():
                raise Cancelled
            if not writer.addFeature(feature, QgsFeatureSink.Flag.FastInsert):
                raise QgsProcessingException(
                    f'The layer "{source.sourceName()}" could not be passed on: '
                    f"{writer.errorMessage()}. Export it as a GeoPackage, and use that."
                )
            written += 1
        del writer  # Closes the file.
        return written
