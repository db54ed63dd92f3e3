"""Turn the engine's options into Processing parameters."""

from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterCrs,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
)

from .layer_or_column import takes_either
from .toolbox import Declared, label_of

Source = Qgis.ProcessingSourceType


def input_parameter(option: Declared) -> QgsProcessingParameterDefinition:
    # QGIS lets only what has a default be left out, and a flag always has one.
    optional = not option["required"] and option["default"] in (None, [])
    parameter = _of_kind(option, option["name"].upper(), label_of(option), optional)
    listed = option["many"] and option["kind"] == "text"
    parameter.setHelp(option["help"] + (" Put a semicolon between them." if listed else ""))
    if option["advanced"]:
        parameter.setFlags(parameter.flags() | Qgis.ProcessingParameterFlag.Advanced)
    return parameter


def _of_kind(option: Declared, name: str, label: str, optional: bool) -> Any:
    kind, many = option["kind"], option["many"]
    given = {"defaultValue": None if many else option["default"], "optional": optional}
    if kind in ("file", "layer") and many:
        source = Source.File if kind == "file" else Source.VectorAnyGeometry
        return QgsProcessingParameterMultipleLayers(name, label, source, **given)
    if kind in ("points", "layer"):
        source = Source.VectorPoint if kind == "points" else Source.VectorAnyGeometry
        source = Source.VectorPolygon if takes_either(option) else source
        # The list offers points only. A table with coordinates is chosen as a file.
        return QgsProcessingParameterFeatureSource(name, label, [source], **given)
    if kind in ("file", "folder"):
        behaviour = getattr(Qgis.ProcessingFileParameterBehavior, kind.capitalize())
        return QgsProcessingParameterFile(name, label, behaviour, **given)
    if kind == "choice":
        choices = option["choices"]
        return QgsProcessingParameterEnum(name, label, choices, usesStaticStrings=True, **given)
    if kind in ("integer", "number"):
        types = Qgis.ProcessingNumberParameterType
        limits = {"minValue": option["minimum"], "maxValue": option["maximum"]}
        given |= {limit: value for limit, value in limits.items() if value is not None}
        number = types.Integer if kind == "integer" else types.Double
        return QgsProcessingParameterNumber(name, label, number, **given)
    if option["column_of"]:
        layer = option["column_of"].upper()
        return QgsProcessingParameterField(name, label, parentLayerParameterName=layer, **given)
    simple = {"flag": QgsProcessingParameterBoolean, "crs": QgsProcessingParameterCrs}
    return simple.get(kind, QgsProcessingParameterString)(name, label, **given)
