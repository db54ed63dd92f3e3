"""Use the plugin in the QGIS desktop as a person would, and note what is seen.

`qgis --code` runs this. DESKTOP_JOB holds the folder for the notes and screenshots, and the
parameters of `geoload:run`.
"""

import json
import os
import time
import traceback
from array import array
from pathlib import Path

import processing
from qgis.core import QgsProject, QgsRectangle, QgsVectorLayer
from qgis.PyQt.QtCore import QEventLoop, QTimer
from qgis.PyQt.QtWidgets import QDockWidget, QGroupBox, QLineEdit
from qgis.utils import iface

JOB = json.loads(os.environ["DESKTOP_JOB"])
OUT = Path(JOB["out"])
window, canvas, project = iface.mainWindow(), iface.mapCanvas(), QgsProject.instance()
seen = {}


def pause(seconds):
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


def shoot(widget, name):
    pause(0.3)
    canvas.waitWhileRendering()
    widget.grab().save(str(OUT / f"{name}.png"))


def colours(widget):
    image = widget.grab().toImage()
    pixels = array("I", image.constBits().asstring(image.sizeInBytes()))
    return sorted(f"#{pixel & 0xFFFFFF:06x}" for pixel in set(pixels))


def look_at_the_toolbox():
    toolbox = window.findChild(QDockWidget, "ProcessingToolbox")
    toolbox.show()
    toolbox.findChild(QLineEdit).setText("geoload")
    shoot(toolbox, "toolbox")
    toolbox.hide()


def run_from_the_dialog():
    inputs = [QgsVectorLayer(path, Path(path).stem) for path in JOB["layers"]]
    project.addMapLayers(inputs)
    dialog = processing.createAlgorithmDialog("geoload:run", JOB["parameters"])
    dialog.resize(900, 760)
    dialog.show()
    shoot(dialog, "dialog")
    for box in dialog.findChildren(QGroupBox):
        box.setProperty("collapsed", False)
    pause(0.1)
    dialog.resize(900, 1900)
    shoot(dialog, "advanced")
    finished = []
    dialog.algorithmFinished.connect(lambda ok, results: finished.append(ok))
    canvas.setExtent(QgsRectangle(0, 0, 9, 9))
    dialog.runButton().click()
    seen["turns_while_running"] = 0
    deadline = time.monotonic() + 200
    while not finished and time.monotonic() < deadline:
        pause(0.05)
        seen["turns_while_running"] += 1
    pause(0.3)
    seen["finished"] = finished
    dialog.resize(900, 760)
    shoot(dialog, "log")
    dialog.close()
    seen["in_view"] = canvas.extent().intersects(named("Zones").extent())
    project.removeMapLayers([layer.id() for layer in inputs])


def save_move_and_reopen():
    (OUT / "here").mkdir()
    project.write(str(OUT / "here/study.qgz"))
    project.clear()
    iface.addProject(str((OUT / "here").rename(OUT / "moved") / "study.qgz"))
    seen["files"] = [layer.source() for layer in project.mapLayers().values()]


def named(label):
    return next(one for one in project.mapLayers().values() if one.name().startswith(label))


def look_at_the_map():
    nodes = project.layerTreeRoot().findLayers()
    seen["layers"] = [[node.name().partition(" (")[0], node.isVisible()] for node in nodes]
    zones = named("Zones")
    seen["legend"] = [item.label() for item in zones.renderer().legendSymbolItems()]
    dock = window.findChild(QDockWidget, "GeoloadDock")
    iface.setActiveLayer(zones)
    pause(0.1)
    iface.zoomToActiveLayer()
    seen["before_selecting"] = [dock.isVisible(), dock.note.text()]
    for name, layer in ("meter", named("Meters by type")), ("zone", zones):
        iface.setActiveLayer(layer)
        layer.selectByExpression("zone = 1")
        layer.selectByIds(sorted(layer.selectedFeatureIds())[:1])
        shoot(window, name)
        charts = [colours(chart) for chart in (dock.week, dock.forecast) if chart.isVisible()]
        seen[name] = {"title": dock.title.text(), "charts": charts}
        if name == "meter":
            layer.removeSelection()
    return dock


def play_the_forecast(dock):
    dock.button.click()
    controller = canvas.temporalController()
    controller.pause()
    seen["frames"] = {}
    for frame in (2, 19):
        controller.setCurrentFrameNumber(frame)
        shoot(window, f"frame{frame}")
        seen["frames"][canvas.temporalRange().begin().toString("HH:mm")] = colours(canvas)


def main():
    try:
        window.setGeometry(0, 0, 1150, 800)
        window.findChild(QDockWidget, "Browser").hide()
        look_at_the_toolbox()
        run_from_the_dialog()
        for panel in window.findChildren(QDockWidget):
            if panel.windowTitle() == "Results Viewer":
                panel.hide()
        seen["active"] = iface.activeLayer().name()
        save_move_and_reopen()
        iface.messageBar().clearWidgets()
        play_the_forecast(look_at_the_map())
    except Exception:
        seen["error"] = traceback.format_exc()
    (OUT / "seen.json").write_text(json.dumps(seen))
    os._exit(0)  # Quitting would ask whether to save the project.


QTimer.singleShot(0, main)
