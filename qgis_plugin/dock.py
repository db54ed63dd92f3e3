"""The panel that shows the selected zones' or meters' typical week, forecast and loading."""

from __future__ import annotations

import sqlite3
from contextlib import suppress
from html import escape
from itertools import islice
from pathlib import Path
from typing import Any

from qgis.core import QgsMapLayer, QgsProject, QgsVectorLayer
from qgis.gui import QgsDockWidget
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtWidgets import QGridLayout, QHBoxLayout, QLabel, QPushButton, QVBoxLayout, QWidget

from .chart import Bars, Chart, Line
from .links import FOLDER, STALE, is_stale, project_results, result_of
from .origins import zones_of
from .playing import play, playable
from .renderers import GREY, PALETTE
from .results import CURVES, WEEK_HOURS, ZONES, Result
from .selection import Selected, in_kw

COMPARED = ("#332288", "#cc6677", "#999933", "#1f2933", "#44aa99", "#aa4499")
"""The colours of the features that are compared. On the map, those of `PALETTE` mean types."""

SELECT = (
    "Click a geoload layer of zones or meters in the Layers panel. Then select a zone or a meter "
    "on the map, with Edit > Select > Select Features. Select several to compare them."
)
GONE = 'The result folder {} is gone or cannot be read. If it has moved, use "Open a result".'
REPLACED = "The result folder {} now holds other zones than this layer. Use that run's layers."
NO_FORECAST = 'This result has no forecast. Run "Forecast next week" with its Zones layer.'


class Dock(QgsDockWidget):
    def __init__(self, iface: Any) -> None:
        super().__init__("Typical week and forecast")
        self.setObjectName("GeoloadDock")
        self._iface = iface
        self._result: Any = None
        self._sized = False
        self._watched: Any = None
        self.title, self.warning, self.facts, self.note = (_label() for _ in range(4))
        self.about_week, self.about_forecast, self.about_loading = (_label() for _ in range(3))
        self.title.setStyleSheet("font-weight: bold")
        self.title.setTextFormat(Qt.TextFormat.RichText)
        self.warning.setStyleSheet("background: #fdf0d5; color: #1f2933; padding: 3px")
        self.week, self.forecast, self.loading = Chart(), Chart(), Bars()
        self.button = QPushButton("Play the forecast on the map")
        self.button.clicked.connect(self._play_forecast)
        self.setWidget(QWidget())
        self._lay_out()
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

    def _lay_out(self) -> None:
        head, charts, rows = QHBoxLayout(), QGridLayout(), QVBoxLayout(self.widget())
        head.addWidget(self.title, 1)
        head.addWidget(self.button, 0, Qt.AlignmentFlag.AlignRight)
        captions = self.about_week, self.about_forecast, self.about_loading
        for at, chart in enumerate([self.week, self.forecast, self.loading]):
            charts.addWidget(captions[at], 0, at)
            charts.addWidget(chart, 1, at)
        charts.setRowStretch(1, 1)
        rows.addWidget(self.warning)
        rows.addLayout(head)
        rows.addWidget(self.facts)
        rows.addLayout(charts, 1)
        rows.addWidget(self.note)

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
        self._watch(None)

    def _watch(self, layer: QgsMapLayer | None) -> None:
        """Follow the edits of the layer that is shown, which make its figures stale."""
        if layer is self._watched:
            return
        with suppress(RuntimeError):  # The layer may have been deleted.
            for signal in _edit_signals(self._watched):
                signal.disconnect(self._show_again)
        self._watched = layer
        for signal in _edit_signals(layer):
            signal.connect(self._show_again)

    def _show_again(self) -> None:
        self.show_layer(self._watched)

    def _play_forecast(self) -> None:
        if played := playable(self._result):
            play(self._iface, played, self._result)

    def _welcome(self, layers: list[QgsMapLayer]) -> None:
        if any((result := result_of(layer)) and zones_of(result).has(CURVES) for layer in layers):
            self.setUserVisible(True)

    def show_layer(self, layer: QgsMapLayer | None) -> None:
        self._watch(layer)
        for part in self.widget().findChildren(QWidget):
            part.hide()
        if not (result := result_of(layer)):
            folder = layer and layer.customProperty(FOLDER)
            lost = folder and (REPLACED if Result.at(Path(folder)) else GONE).format(folder)
            _say(self.note, lost or SELECT)
            return
        try:
            self._show_result(layer, result)
        except (OSError, ValueError, sqlite3.Error):
            _say(self.note, GONE.format(result.folder))

    def _show_result(self, layer: QgsVectorLayer, own: Result) -> None:
        zones = zones_of(own)
        self._result = result = _with_forecast(own if own.has(CURVES) else zones)
        self.button.setVisible(playable(result) is not None)
        if zones.zoning and is_stale(zones, QgsProject.instance()):
            _say(self.warning, STALE.format(zones.folder.name))
        features = islice(layer.getSelectedFeatures(), len(COMPARED))
        shown = [one for feature in features if (one := Selected.of(feature, result))]
        if not shown:
            _say(self.note, SELECT)
            return
        colour, words = zones.types.get(shown[0].values.get("type", -1), (PALETTE[0], ""))
        colours = [colour] if len(shown) == 1 else [*COMPARED[: len(shown)]]
        pairs = list(zip(shown, colours))  # noqa: B905
        if len(shown) == 1:
            _say(self.title, escape(shown[0].title(words), quote=False))
            _say(self.facts, shown[0].facts())
        else:
            _say(self.title, _legend(pairs, layer.selectedFeatureCount()))
        self.loading.loadings = [(one.loading, c) for one, c in pairs if one.loading is not None]
        if self.loading.loadings:
            _plot(self.loading, self.about_loading, "Measured peak against the rating")
        if result.has(CURVES):
            self._show_curves(pairs, result, zones)

    def _show_curves(
        self, pairs: list[tuple[Selected, str]], result: Result, zones: Result
    ) -> None:
        first, alone = pairs[0][0], len(pairs) == 1
        these = f"This {first.kind} has" if alone else f"These {first.kind}s have"
        week, ahead = (
            [Line(one.curves[name], colour) for one, colour in pairs if name in one.curves]
            for name in ("typical", "kw")
        )
        rating = (
            [Line([first.rating_kw] * WEEK_HOURS, GREY, True)] if alone and first.rating_kw else []
        )
        usual = _usual_week(first, zones) if alone and first.is_ranked else []
        self.week.lines, self.forecast.lines = [*week, *rating, *usual], [*ahead, *rating]
        low, high = (first.curves.get(name, []) if alone else [] for name in ("kw_p10", "kw_p90"))
        self.forecast.low, self.forecast.high = low, high
        curves = [low, high, *(line.kw for line in [*self.week.lines, *ahead])]
        known = [kw for curve in curves for kw in curve if kw is not None] or [0]
        self.week.span_kw = self.forecast.span_kw = (min(known), max(known))
        if week:
            peak = f". Peak: {_peak(week)}" if alone else ""
            dashed = ". Dashed: its rating" if rating else ". Dashed: its zone's mean" * bool(usual)
            _plot(self.week, self.about_week, f"Typical week, in kW{peak}{dashed}")
        else:
            _say(self.about_week, f"{these} no readings.")
        if (start := result.forecast_start) is None:
            _say(self.note, NO_FORECAST)
        elif not ahead:
            _say(self.note, f"{these} no forecast. The report says why.")
        else:
            self.forecast.start, self.forecast.hours = start, result.forecast_hours
            peak = f". Highest expected: {_peak(ahead)}" if alone else ""
            shaded = ". Shaded: p10 to p90" if low else ""
            words = f"Forecast from {start:%Y-%m-%d}, in kW{peak}{shaded}"
            _plot(self.forecast, self.about_forecast, words)


def _with_forecast(result: Result) -> Result:
    """Return the project's latest forecast made on these zones, or else the result itself."""
    later = [
        its
        for _, its in project_results(QgsProject.instance())
        if its.forecast_start and not its.types and its.zoning == result.zoning
    ]
    if not result.types or not result.zoning or not later:
        return result
    candidates = [*later, *([result] if result.forecast_start else [])]
    return max(candidates, key=lambda one: str(one.forecast_start))


def _usual_week(meter: Selected, zones: Result) -> list[Line]:
    """Return the mean meter of its zone, to hold an unusual customer against."""
    zone = meter.values.get("zone")
    if zone is None or not zones.has(ZONES) or not (meters := zones.meters_in(zone)):
        return []
    week = zones.curves("zone", str(zone)).get("typical", [])
    return [Line([None if kw is None else kw / meters for kw in week], GREY, True)]


def _legend(pairs: list[tuple[Selected, str]], selected: int) -> str:
    names = [f'<font color="{colour}">■</font>&nbsp;{escape(one.name)}' for one, colour in pairs]
    more = [f"({len(pairs)} of {selected:,} selected)"] if selected > len(pairs) else []
    return " &nbsp; ".join([*names, *more])


def _peak(lines: list[Line]) -> str:
    return in_kw(max((kw for kw in lines[0].kw if kw is not None), default=0))


def _edit_signals(layer: QgsMapLayer | None) -> list[Any]:
    if not isinstance(layer, QgsVectorLayer):
        return []
    return [layer.editCommandEnded, layer.afterCommitChanges, layer.afterRollBack]


def _plot(chart: QWidget, caption: QLabel, words: str) -> None:
    _say(caption, words)
    chart.show()
    chart.update()


def _label() -> QLabel:
    label = QLabel()
    label.setWordWrap(True)
    label.setMinimumWidth(160)  # Or else a long path would widen the panel.
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return label


def _say(label: QLabel, text: str) -> None:
    label.setText(text)
    label.setVisible(bool(text))
