"""Let go of a result folder's files while a run replaces them. Windows moves no open file."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsDataProvider,
    QgsMapLayer,
    QgsProcessingException,
    QgsProject,
    QgsReadWriteContext,
)
from qgis.PyQt.QtCore import QCoreApplication, QEvent, QObject, pyqtSignal, pyqtSlot
from qgis.PyQt.QtXml import QDomDocument

from .links import is_part
from .playing import is_forecast
from .renderers import follow_the_clock
from .results import Result, file_of, table_of


class ShownLayers(QObject):
    """The layers of a `project` that read from `folder`. They keep their ids and their places.

    A tool runs on a thread of its own, so signals hand the work to the main one.
    """

    _closing, _opening = pyqtSignal(), pyqtSignal()
    _waiting: set[ShownLayers] = set()  # noqa: RUF012  Unless held here, Python collects them.

    def __init__(self, project: QgsProject, folder: Path) -> None:
        super().__init__()
        self._project, self._folder, self._earlier = project, folder, Result.at(folder)
        self._sources: dict[str, str] = {}
        self._ids: dict[tuple[Path | None, str], str] = {}
        self.moveToThread(QCoreApplication.instance().thread())
        self._closing.connect(self._close)
        self._opening.connect(self._open)

    def release(self) -> None:
        for layer in self._project.mapLayers().values():
            if (file := file_of(layer)) and file.resolve().is_relative_to(self._folder):
                if layer.isEditable():
                    raise QgsProcessingException(
                        f'"{layer.name()}" is being edited, and lies in the result folder that '
                        "would be replaced. End the editing, or choose another folder."
                    )
                self._sources[layer.id()] = layer.source()
                self._ids[_place(layer)] = layer.id()
        self._waiting.add(self)
        self._closing.emit()

    def restore(self) -> None:
        """Show what the folder holds now, which after a failure is what it held before."""
        if self in self._waiting:
            self._opening.emit()

    def twin_of(self, layer: QgsMapLayer) -> str | None:
        """Return the id of the released layer that will show the same as this one."""
        return self._ids.get(_place(layer))

    def _layers(self) -> list[QgsMapLayer]:
        """The user may have removed some meanwhile."""
        return [layer for id_ in self._sources if (layer := self._project.mapLayer(id_))]

    @pyqtSlot()
    def _close(self) -> None:
        for layer in self._layers():
            # This is what a project that is saved meanwhile holds of a layer without a source.
            layer.setOriginalXmlProperties(_as_saved(layer, self._project))
            layer.setDataSource("", layer.name(), layer.providerType())
        # QGIS's pool of connections closes its files only then.
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    @pyqtSlot()
    def _open(self) -> None:
        self._waiting.discard(self)
        result, options = Result.at(self._folder), QgsDataProvider.ProviderOptions()
        for layer in self._layers():
            layer.setDataSource(
                self._sources[layer.id()], layer.name(), layer.providerType(), options
            )
            layer.setOriginalXmlProperties("")
            if result and result != self._earlier and layer.isSpatial() and is_part(layer, result):
                layer.loadDefaultStyle()  # The old legend names the old types.
                if is_forecast(layer):
                    follow_the_clock(layer)
            layer.triggerRepaint()


def _place(layer: QgsMapLayer) -> tuple[Path | None, str]:
    file = file_of(layer)
    return file and file.resolve(), table_of(layer) if layer.isSpatial() else ""


def _as_saved(layer: QgsMapLayer, project: QgsProject) -> str:
    document, context = QDomDocument("qgis"), QgsReadWriteContext()
    context.setPathResolver(project.pathResolver())
    element = document.createElement("maplayer")
    layer.writeLayerXml(element, document, context)
    document.appendChild(element)
    return document.toString()
