"""The panel that shows the selected zone's or meter's typical week and forecast."""

from __future__ import annotations

import sqlite3
from typing import Any

from qgis.core import QgsFeature, QgsFeatureRequest, QgsMapLayer, QgsProject, QgsVectorLayer
from qgis.gui import QgsDockWidget
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QGridLayout, QLabel, QPushButton, QWidget

from .chart import Chart
from .playing import play, playable
from .renderers import GREY
from .results import ZONING, Curve, Result, folders_of

SELECT = (
    "Click a geoload layer of zones or meters in the Layers panel. Then select a zone or a meter "
    "on the map, with Edit > Select > Select Features."
)
GONE = (
    "The result folder {} is gone or cannot be read; a temporary one ends with its QGIS session. "
    'Run the tool again, and choose a "Result folder" to keep.'
)
REPLACED = "The result folder {} now holds other zones than this layer. Use that run's layers."
NO_FORECAST = 'This result has no forecast. Run "Forecast next week" with the zones folder {}.'


class Dock(QgsDockWidget):
    def __init__(self, iface: Any) -> None:
        super().__init__("Typical week and forecast")
        self.setObjectName("GeoloadDock")
        self._iface = iface
        self._result: Any = None
        self._sized = False
        self.title, self.about_week, self.about_forecast, self.note = (_label() for _ in range(4))
        self.title.setStyleSheet("font-weight: bold")
        self.week, self.forecast = Chart(), Chart()
        self.button = QPushButton("Play the forecast on the map")
        self.button.clicked.connect(self._play_forecast)
        self.setWidget(QWidget())
        grid = QGridLayout(self.widget())
        self._parts = {
            self.title: (0, 0),
            self.button: (0, 1, Qt.AlignmentFlag.AlignRight),
            self.about_week: (1, 0),
            self.about_forecast: (1, 1),
            self.week: (2, 0),
            self.forecast: (2, 1),
            self.note: (3, 0, 1, 2),
        }
        for part, place in self._parts.items():
            grid.addWidget(part, *place)
        grid.setRowStretch(2, 1)
        # Or else the map would jump whenever the selection is cleared.
        self.widget().setMinimumHeight(200)
        self._signals = [
            (iface.currentLayerChanged, self.show_layer),
            (iface.mapCanvas().selectionChanged, self.show_layer),
            (QgsProject.instance().layersAdded, self._welcome),
        ]
        for signal, slot in self._signals:
            signal.connect(slot)
        self.show_layer(iface.activeLayer())

    def showEvent(self, event: Any) -> None:
        super().showEvent(event)
        if not self._sized:  # Qt would give the panel half of the map's height.
            self._sized = True
            QTimer.singleShot(0, self._shrink)

    def _shrink(self) -> None:
        self._iface.mainWindow().resizeDocks([self], [240], Qt.Orientation.Vertical)

    def detach(self) -> None:
        for signal, slot in self._signals:
            signal.disconnect(slot)

    def _play_forecast(self) -> None:
        if played := playable(self._result):
            play(self._iface, played, self._result)

    def _welcome(self, layers: list[QgsMapLayer]) -> None:
        if any(isinstance(layer, QgsVectorLayer) and folders_of(layer) for layer in layers):
            self.setUserVisible(True)

    def show_layer(self, layer: QgsMapLayer | None) -> None:
        for part in self._parts:
            part.hide()
        if not isinstance(layer, QgsVectorLayer) or not (folders := folders_of(layer)):
            _say(self.note, SELECT)
            return
        try:
            results = [Result.open(folder) for folder in folders if folder.is_dir()]
            zoning = layer.customProperty(ZONING)
            if same := [one for one in results if zoning in (None, one.summary.get("zoning", ""))]:
                self._show_result(layer, same[0], same[-1].types)
            else:
                _say(self.note, (REPLACED if results else GONE).format(folders[-1]))
        except (OSError, ValueError, sqlite3.Error):
            _say(self.note, GONE.format(folders[0]))

    def _show_result(
        self, layer: QgsVectorLayer, result: Result, types: dict[int, tuple[str, str]]
    ) -> None:
        self._result = result
        self.button.setVisible(playable(result) is not None)
        feature = next(layer.getSelectedFeatures(QgsFeatureRequest()), None)
        values = {} if feature is None else _values(feature)
        kind, key = ("meter", "meter_id") if "meter_id" in values else ("zone", "zone")
        if key not in values:
            _say(self.note, SELECT)
            return
        curves = result.curves(kind, str(values[key]))
        colour, words = types.get(values.get("type", -1), (GREY, ""))
        number = layer.selectedFeatureCount()
        parts = [
            *_named(kind, values),
            f"(one of {number:,} selected)" if number > 1 else "",
            f"· {words}" if words else "",
            f"· Excluded: {values['reason']}" if values.get("reason") else "",
        ]
        _say(self.title, " ".join(filter(None, parts)))
        self.week.colour = self.forecast.colour = QColor(colour)
        self._show_curves(curves, kind, result)

    def _show_curves(self, curves: dict[str, Curve], kind: str, result: Result) -> None:
        known = [kw for curve in curves.values() for kw in curve if kw is not None] or [0]
        self.week.span_kw = self.forecast.span_kw = (min(known), max(known))
        if "typical" in curves:
            _plot(self.week, self.about_week, "Typical week, in kW. Peak", curves["typical"])
        else:
            _say(self.about_week, f"This {kind} has no readings.")
        if (start := result.forecast_start) is None:
            _say(self.note, NO_FORECAST.format(result.folder))
        elif "kw" not in curves:
            _say(self.note, f"This {kind} has no forecast. The report says why.")
        else:
            chart = self.forecast
            chart.start, chart.hours = start, result.forecast_hours
            chart.low, chart.high = curves.get("kw_p10", []), curves.get("kw_p90", [])
            words = f"Forecast from {start:%Y-%m-%d}, in kW. Highest expected"
            _plot(chart, self.about_forecast, words, curves["kw"])
            if chart.low:
                _say(self.about_forecast, f"{self.about_forecast.text()}. Shaded: p10 to p90")


def _values(feature: QgsFeature) -> dict[str, Any]:
    """Return the attributes that are not null. A shapefile may hold zone 1 as 1.0."""
    return {
        name: int(one) if isinstance(one, float) and one.is_integer() else one
        for name, one in feature.attributeMap().items()
        if isinstance(one, (int, float, str))
    }


def _named(kind: str, values: dict[str, Any]) -> tuple[str, str]:
    if kind == "zone":
        size = f"with {values['meters']:,} meters" if "meters" in values else ""
        return str(values.get("name", f"Zone {values['zone']}")), size
    # Among zones that geoload drew, `name` is a column of the user's own.
    name = values.get("name") if "in_zone" in values else None
    zone = name or f"zone {values.get('zone')}"
    return f"Meter {values['meter_id']}", f"in {zone}" if "zone" in values else ""


def _plot(chart: Chart, caption: QLabel, words: str, line: Curve) -> None:
    peak_kw = max(kw for kw in line if kw is not None)
    _say(caption, f"{words}: {peak_kw:,.{2 if peak_kw < 10 else 0}f}")
    chart.line = line
    chart.show()
    chart.update()


def _label() -> QLabel:
    label = QLabel()
    label.setWordWrap(True)
    label.setMinimumWidth(260)  # Or else a long path would widen the panel.
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return label


def _say(label: QLabel, text: str) -> None:
    label.setText(text)
    label.show()
