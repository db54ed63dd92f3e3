"""Play the zones' forecast in the temporal controller."""

from __future__ import annotations

from typing import Any

from qgis.core import Qgis, QgsDateTimeRange, QgsInterval, QgsMapLayer, QgsProject
from qgis.PyQt.QtCore import QDateTime, Qt
from qgis.PyQt.QtWidgets import QDockWidget

from .results import FOLDER, Result, folders_of

FRAMES_PER_SECOND = 4


def forecast_week(result: Result) -> QgsDateTimeRange:
    """The controller shows UTC, so the readings' wall clock is passed off as that."""
    text = f"{result.forecast_start:%Y-%m-%dT%H:%M:%S}Z"
    start = QDateTime.fromString(text, Qt.DateFormat.ISODate)
    return QgsDateTimeRange(start, start.addSecs(round(3600 * result.forecast_hours)), True, False)


def playable(result: Result) -> QgsMapLayer | None:
    """Return the project's layer with the zones' forecast of this result."""
    for layer in QgsProject.instance().mapLayers().values():
        if layer.customProperty(FOLDER) == str(result.folder) and is_forecast(layer):
            return layer
    return None


def is_forecast(layer: QgsMapLayer) -> bool:
    return layer.temporalProperties().isActive()


def play(iface: Any, layer: QgsMapLayer, result: Result) -> None:
    """Show `layer` in place of the result's other layers, and play its forecast."""
    for node in QgsProject.instance().layerTreeRoot().findLayers():
        if node.layerId() == layer.id():
            node.setItemVisibilityCheckedParentRecursive(True)
            node.setExpanded(True)
        elif (
            node.layer() and node.layer().isSpatial() and result.folder in folders_of(node.layer())
        ):
            node.setItemVisibilityChecked(False)
    if panel := iface.mainWindow().findChild(QDockWidget, "Temporal Controller"):
        panel.show()
        iface.mainWindow().resizeDocks([panel], [1], Qt.Orientation.Vertical)  # Its least height.
    controller = iface.mapCanvas().temporalController()
    controller.setNavigationMode(Qgis.TemporalNavigationMode.Animated)
    controller.setTemporalExtents(forecast_week(result))
    controller.setFrameDuration(QgsInterval(1, Qgis.TemporalUnit.Hours))
    controller.setFramesPerSecond(FRAMES_PER_SECOND)
    controller.rewindToStart()
    controller.playForward()
