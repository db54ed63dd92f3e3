"""Hand the files of a result folder on as a tool's outputs."""

from __future__ import annotations

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsDataSourceUri,
    QgsFeature,
    QgsFeatureSink,
    QgsField,
    QgsFields,
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingDestinationParameter,
    QgsProcessingException,
    QgsProcessingOutputFile,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFileDestination,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QMetaType

from .keeping import temporary_folder
from .loading import dress_copy, load, open_output
from .replacing import ShownLayers
from .results import Result
from .toolbox import Declared

# A spreadsheet runs a cell that starts so, unless the cell is a plain number.
FORMULA = re.compile(r"(?![+-]?\d+(\.\d+)?$)(\s*[=+\-@]|[\t\r])")


def declare_output(tool: QgsProcessingAlgorithm, output: Declared) -> None:
    """Let users choose where a layer, a table or the report goes. Other files stay in place."""
    name, label, ending = output["name"], output["label"], Path(output["file"]).suffix
    parameter: QgsProcessingDestinationParameter
    if ending == ".html":
        parameter = QgsProcessingParameterFileDestination(
            name, label, "HTML files (*.html)", optional=True
        )
        parameter.setHelp("One page with the findings, maps and tests. It needs no network.")
    elif ending in (".gpkg", ".csv"):
        types = Qgis.ProcessingSourceType
        kind = types.VectorAnyGeometry if output["layer"] else types.Vector
        parameter = QgsProcessingParameterFeatureSink(name, label, kind, optional=True)
        parameter.setHelp(
            f"{label}. Left temporary, it loads from the result folder, and lasts as that does. "
            "Name a file for a copy, in any format that QGIS writes."
        )
    else:
        tool.addOutput(QgsProcessingOutputFile(name, label))
        return
    parameter.setCreateByDefault(output["by_default"])
    tool.addParameter(parameter)


@dataclass
class Outputs:
    """The destinations among the `parameters` of one run of a `tool`."""

    tool: QgsProcessingAlgorithm
    parameters: dict[str, Any]
    context: QgsProcessingContext

    def check(
        self, declared: list[Declared], folder: Path, inputs: set[Path], read: set[tuple[Path, str]]
    ) -> None:
        """Refuse, before the work, a file that cannot be written or would replace another.

        `inputs` are the files that the run reads, and `read` the layers in them.
        """
        taken: dict[Path, set[str]] = {}
        results = {folder / output["file"] for output in declared} - {folder / "report.html"}
        for output in declared:
            path, table = self._destination(output["name"])
            if path is None:
                continue
            writable = os.access(path if path.exists() else path.parent, os.W_OK)
            if path.is_dir() or not (path.parent == folder or (path.parent.is_dir() and writable)):
                raise _unwritable(output, str(path))
            tables = taken.setdefault(path, set())
            if path in results:
                raise _would_replace(output, path, "a file of the result folder")
            if (path in inputs and not table) or (path, table.lower()) in read:
                raise _would_replace(output, path, "an input")
            if tables and (not table or tables & {"", table}):
                raise _would_replace(output, path, "another output")
            tables.add(table)

    def _destination(self, name: str) -> tuple[Path | None, str]:
        """Return the file that an output goes to, if any, and its table where it has its own."""
        text = self._text(name)
        if text.startswith("ogr:"):
            address = QgsDataSourceUri(text[4:])
            return Path(address.database()).resolve(), address.table()
        is_file = Path(text).suffix and not re.match(r"\w{2,}:", text)
        return Path(text).resolve() if is_file else None, ""

    def _text(self, name: str) -> str:
        """Return an output's destination. A batch wraps a blank one, as it does any other."""
        given = self.parameters.get(name)
        if isinstance(given, QgsProcessingOutputLayerDefinition):
            return given.sink.valueAsString(self.context.expressionContext())[0]
        definition = self.tool.parameterDefinition(name)
        return definition.valueAsString(given, self.context)[0] if given and definition else ""

    def folder(self) -> Path:
        """Return the result folder that was chosen, or else a temporary one."""
        if self._text("OUT") in ("", QgsProcessing.TEMPORARY_OUTPUT):
            return temporary_folder(self.tool.name())
        return Path(self.tool.parameterAsFileOutput(self.parameters, "OUT", self.context)).resolve()

    def deliver(self, output: Declared, result: Result, shown: ShownLayers) -> str | None:
        """Hand one output on, and return where it is; None if it is skipped or has no file."""
        name, file = output["name"], result.folder / output["file"]
        if not file.exists():
            return None
        if self.tool.parameterDefinition(name) is None:
            return str(file)
        if file.suffix == ".html":
            return self._copy_report(output, file)
        if not (layer := open_output(output, result)).isValid():
            return None
        given, text = self.parameters.get(name), self._text(name)
        project = getattr(given, "destinationProject", None)
        is_scratch = text == QgsProcessing.TEMPORARY_OUTPUT or text.startswith("memory:")
        if project and (is_scratch or (not text and output["by_default"])):
            title = getattr(given, "destinationName", "") or text.partition("memory:")[2]
            return shown.twin_of(layer) or load(output, layer, result, self.context, project, title)
        if not text:
            return None
        target = self._copy_features(output, layer)
        dress_copy(output, target, result, self.context)
        return target

    def _copy_report(self, output: Declared, file: Path) -> str:
        name = output["name"]
        if self._text(name) in ("", QgsProcessing.TEMPORARY_OUTPUT):
            return str(file)
        target = self.tool.parameterAsFileOutput(self.parameters, name, self.context)
        try:
            if Path(target).resolve() != file.resolve():
                shutil.copyfile(file, target)
        except OSError:
            raise _unwritable(output, target) from None
        return target

    def _copy_features(self, output: Declared, layer: QgsVectorLayer) -> str:
        fields = QgsFields()
        kept = [at for at in layer.attributeList() if at not in layer.primaryKeyAttributes()]
        for at in kept:
            fields.append(_portable(layer, at))
        try:
            sink, target = self.tool.parameterAsSink(
                self.parameters, output["name"], self.context, fields, layer.wkbType(), layer.crs()
            )
        except QgsProcessingException as error:
            raise _unwritable(output, str(error)) from None
        for feature in layer.getFeatures():
            values = [feature[at] for at in kept]
            copy = QgsFeature(fields)
            copy.setGeometry(feature.geometry())
            copy.setAttributes(_as_text(values) if target.lower().endswith(".csv") else values)
            if not sink.addFeature(copy, QgsFeatureSink.Flag.FastInsert):
                raise _unwritable(output, sink.lastError())
        if not sink.flushBuffer():
            raise _unwritable(output, sink.lastError())
        if hasattr(sink, "finalize"):  # From QGIS 3.42.
            sink.finalize()
        return target


def _portable(layer: QgsVectorLayer, at: int) -> QgsField:
    """Give a field a size with which a shapefile keeps whole numbers whole, and text uncut."""
    field = layer.fields().at(at)
    if field.type() == QMetaType.Type.LongLong:
        # The user's own columns may hold longer numbers, such as those of supply points.
        if any(len(str(end)) > 9 for end in layer.minimumAndMaximumValue(at)):
            return QgsField(field.name(), QMetaType.Type.LongLong, len=18)
        return QgsField(field.name(), QMetaType.Type.Int, len=9)
    if field.type() == QMetaType.Type.QString:
        return QgsField(field.name(), QMetaType.Type.QString, len=254)
    return field


def _as_text(values: list[Any]) -> list[Any]:
    return [f"'{v}" if isinstance(v, str) and FORMULA.match(v) else v for v in values]


def _unwritable(output: Declared, detail: str) -> QgsProcessingException:
    return QgsProcessingException(
        f'"{output["label"]}" cannot be written ({detail}). Choose a file in a folder that exists '
        "and that you may write to, and close programs that have it open."
    )


def _would_replace(output: Declared, path: Path, what: str) -> QgsProcessingException:
    return QgsProcessingException(
        f'"{output["label"]}" would replace {path}, which is {what}. Choose another name, or '
        '"Save to GeoPackage" with a layer name of its own.'
    )
