"""Bring a result's layers into the project."""

from __future__ import annotations

from functools import partial
from itertools import count

from qgis import utils
from qgis.core import (
    Qgis,
    QgsMapLayerStyle,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsProject,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QTimer, QUrl
from qgis.PyQt.QtWidgets import QDockWidget

from .links import project_results
from .playing import forecast_week
from .renderers import follow_the_clock
from .results import CURVES, Result
from .styles import STYLES, dress, store_style
from .toolbox import Declared


def store_styles(outputs: list[Declared], result: Result) -> None:
    """Store the styles in the result's GeoPackages, before any of their layers is opened to stay.

    QGIS reads a GeoPackage without locks, and such a layer fails once the file has been written.
    """
    for output in outputs:
        if output["layer"] and (result.folder / output["file"]).exists():
            layer = _open(output, result)
            if dress(output["name"], layer, result):
                store_style(layer, result)
            del layer  # Closes the file.


def open_output(output: Declared, result: Result) -> QgsVectorLayer:
    """Open a layer or a table where it lies in the result folder, in its style."""
    layer = _open(output, result)
    dress(output["name"], layer, result)  # A table has no stored style, nor has a read-only folder.
    return layer


def _open(output: Declared, result: Result) -> QgsVectorLayer:
    file, label = result.folder / output["file"], output["label"]
    if output["layer"]:
        return QgsVectorLayer(f"{file}|layername={output['layer']}", label, "ogr")
    with file.open(encoding="utf-8") as table:
        header = table.readline().rstrip().split(",")
    ids = [name for name in header if name.endswith("_id") or name in ("name", "key")]
    query = "type=csv&geomType=none&watchFile=no" + "".join(f"&field={name}:text" for name in ids)
    url = bytes(QUrl.fromLocalFile(str(file)).toEncoded()).decode()
    return QgsVectorLayer(f"{url}?{query}", label, "delimitedtext")


def load(
    output: Declared,
    layer: QgsVectorLayer,
    result: Result,
    context: QgsProcessingContext,
    project: QgsProject,
    title: str = "",
) -> str:
    """Have QGIS add the layer once the tool ends, and return its id.

    Without a `title` from the user, it is named after its output and its result folder.
    """
    title = "" if title == output["label"] else title
    details = QgsProcessingContext.LayerDetails(title or output["label"], project, output["name"])
    details.forceName = True
    context.temporaryLayerStore().addMapLayer(layer)
    context.addLayerToLoadOnCompletion(layer.id(), details)
    _await(layer.id(), _Arrival(output["name"], result, named=bool(title)), context)
    return layer.id()


def dress_copy(
    output: Declared, target: str, result: Result, context: QgsProcessingContext
) -> None:
    """Style an output that was copied to `target`."""
    name = output["name"]
    layer = context.temporaryLayerStore().mapLayer(target) or QgsVectorLayer(target, name, "ogr")
    if dress(name, layer, result):
        store_style(layer, result)
    if context.willLoadLayerOnCompletion(target):
        # A file is opened anew, and styling reads every feature: no work for the main thread.
        look = QgsMapLayerStyle()
        look.readFromLayer(layer)
        _await(target, _Arrival(name, result, named=True, look=look), context)


def _await(target: str, arrival: _Arrival, context: QgsProcessingContext) -> None:
    details = context.layerToLoadOnCompletionDetails(target)
    details.layerSortKey = list(STYLES).index(arrival.name) if arrival.name in STYLES else -1
    # Outside a group they would lie just above the active layer, often under an earlier run's
    # points, and in QGIS 3.40 in reverse order.
    details.groupName = details.groupName or arrival.result.folder.name
    details.setPostProcessor(arrival)


class _Arrival(QgsProcessingLayerPostProcessorInterface):
    """What happens on the main thread once a layer is in the project."""

    waiting: set[_Arrival] = set()  # noqa: RUF012  Unless held here, Python collects them.

    def __init__(
        self, name: str, result: Result, named: bool, look: QgsMapLayerStyle | None = None
    ) -> None:
        super().__init__()
        self.name, self.result, self._named, self._look = name, result, named, look
        self.waiting.add(self)

    def postProcessLayer(
        self, layer: QgsVectorLayer, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        self.waiting.discard(self)
        project = layer.project() or QgsProject.instance()
        if self._look and self._look.isValid():
            self._look.writeToLayer(layer)
        if not self._named:
            layer.setName(f"{layer.name()} ({_run_name(self.result, project)})")
        for other in project.mapLayers().values():
            if other is not layer and other.source() == layer.source():
                other.reload()  # It still holds the file that this run has replaced.
        if self.result.has(CURVES) and utils.iface:
            for dock in utils.iface.mainWindow().findChildren(QDockWidget, "GeoloadDock"):
                dock.show()
        if self.name == "ZONE_FORECAST":
            self._add_forecast(layer, project)
        if self._would_cover() and (node := project.layerTreeRoot().findLayer(layer)):
            node.setItemVisibilityChecked(False)
            node.setExpanded(False)
        if self.name in STYLES and (hint := STYLES[self.name].hint):
            feedback.pushInfo(hint)
            if utils.iface:
                utils.iface.messageBar().pushMessage("geoload", hint, Qgis.MessageLevel.Info, 0)
        if utils.iface and layer.isSpatial():
            # After QGIS's own zoom, which may miss a new project's first layers.
            QTimer.singleShot(0, partial(_bring_into_view, layer.id(), self.name == "ZONES"))
        layer.triggerRepaint()

    def _add_forecast(self, layer: QgsVectorLayer, project: QgsProject) -> None:
        follow_the_clock(layer)
        if project.timeSettings().temporalRange().isInfinite():
            project.timeSettings().setTemporalRange(forecast_week(self.result))

    def _would_cover(self) -> bool:
        """Say whether it would hide zones: those that came with it, or those drawn next."""
        if self.name == "ZONE_FORECAST":
            return bool(self.result.types)
        return self.name == "TRANSFORMERS"


def _bring_into_view(layer_id: str, activate: bool) -> None:
    canvas, layer = utils.iface.mapCanvas(), QgsProject.instance().mapLayer(layer_id)
    if layer is None or layer.extent().isNull():
        return
    extent = canvas.mapSettings().layerExtentToOutputExtent(layer, layer.extent())
    if not canvas.extent().intersects(extent):
        canvas.zoomToFeatureExtent(extent)
    if activate:
        utils.iface.setActiveLayer(layer)


def _run_name(result: Result, project: QgsProject) -> str:
    """Return as much of the folder's path as tells it from the project's other results."""
    others = {its.folder for _, its in project_results(project)} - {result.folder}
    for length in count(1):
        end = result.folder.parts[-length:]
        if all(other.parts[-length:] != end for other in others):
            break
    return "/".join(end)
