"""Ways to draw a layer. Each function returns a painter, which takes a layer and its result."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from qgis.core import (
    Qgis,
    QgsCategorizedSymbolRenderer,
    QgsFillSymbol,
    QgsGraduatedSymbolRenderer,
    QgsLineSymbol,
    QgsMarkerSymbol,
    QgsPalLayerSettings,
    QgsRendererCategory,
    QgsRendererRange,
    QgsSingleSymbolRenderer,
    QgsStyle,
    QgsSymbol,
    QgsSymbolLayerUtils,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
    QgsVectorLayerUtils,
)
from qgis.PyQt.QtGui import QColor

from .results import Result

Painter = Callable[[QgsVectorLayer, Result], None]
Categories = Mapping[Any, tuple[str, str]]
"""The colour and the legend's words for each value. None stands for all other values."""

INK, GREY, PALE = "#1f2933", "#7b8794", "#b8c2cc"
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#f0e442")
HOUR_FIELD = re.compile(r"h(\d\d)(\d\d)_(\d\d)")
KW_NOW = (
    "if(@map_start_time IS NULL, coalesce(attribute('peak_p50'), peak_kw), "
    "attribute('h' || format_date(@map_start_time, 'MMdd_HH')))"
)


def plain(colour: str) -> Painter:
    def paint(layer: QgsVectorLayer, result: Result) -> None:
        layer.setRenderer(QgsSingleSymbolRenderer(_symbol(layer, colour, 0.6)))

    return paint


def categorized(value: str, categories: Categories, opacity: float = 0.7) -> Painter:
    """Colour by a field or an expression. Only what occurs is in the legend."""

    def paint(layer: QgsVectorLayer, result: Result) -> None:
        present = set(_values(layer, value))
        if present - set(categories):
            present.add(None)
        entries = [
            QgsRendererCategory("" if key is None else key, _symbol(layer, colour, opacity), words)
            for key, (colour, words) in categories.items()
            if key in present
        ]
        layer.setRenderer(QgsCategorizedSymbolRenderer(value, entries))

    return paint


def by_type(value: str, others: str = "No type") -> Painter:
    """Colour load types as the report does."""

    def paint(layer: QgsVectorLayer, result: Result) -> None:
        categorized(value, {**result.types, None: (PALE, others)}, 0.3)(layer, result)

    return paint


def by_words(field: str, others: str = "None", calm: str = "") -> Painter:
    """Give each text in a field a colour. The text `calm`, and no text, are grey."""

    def paint(layer: QgsVectorLayer, result: Result) -> None:
        # A type keeps the colour of its number, as in the report.
        numbered = field == "type_name"
        pairs = zip(_values(layer, "type" if numbered else field), _values(layer, field))  # noqa: B905
        present = sorted({pair for pair in pairs if pair[1] not in (None, calm)})
        categories: dict[Any, tuple[str, str]] = {
            words: (PALETTE[int(key if numbered else at) % len(PALETTE)], words.capitalize())
            for at, (key, words) in enumerate(present)
        }
        quiet = {calm: (PALE, calm.capitalize())} if calm else {}
        categorized(field, {**categories, **quiet, None: (PALE, others)})(layer, result)

    return paint


def standing_out(painter: Painter) -> Painter:
    """Enlarge the few points that `painter` gives a colour among many grey ones."""

    def paint(layer: QgsVectorLayer, result: Result) -> None:
        painter(layer, result)
        renderer = layer.renderer()
        for at, category in enumerate(renderer.categories()):
            if (colour := category.symbol().color().name()) != PALE:
                look = {"color": colour, "size": "3", "outline_color": "white"}
                renderer.updateCategorySymbol(at, QgsMarkerSymbol.createSimple(look))

    return paint


def graduated(value: str, unit: str, ramp: str = "YlOrRd") -> Painter:
    """Colour by a number, which is a field or an expression, in round steps."""

    def paint(layer: QgsVectorLayer, result: Result) -> None:
        _graduate(layer, value, _values(layer, value), unit, ramp)

    return paint


def by_hour(layer: QgsVectorLayer, result: Result) -> None:
    """Colour zones by their load in the temporal controller's hour, and else by their peak."""
    hours = {
        at: match
        for at, name in enumerate(layer.fields().names())
        if (match := HOUR_FIELD.fullmatch(name))
    }
    for at, match in hours.items():
        layer.setFieldAlias(at, "{}-{} {}:00, kW".format(*match.groups()))
    loads = [*hours, *({"peak_p50"} & set(layer.fields().names()))]
    extremes = [
        pick(row[at] for at in loads) / row["meters"]
        for row in layer.getFeatures()
        for pick in (min, max)
    ]
    _graduate(layer, f"{KW_NOW} / meters", extremes, "kW per meter", "YlOrRd")
    follow_the_clock(layer)


def follow_the_clock(layer: QgsVectorLayer) -> None:
    """QGIS switches this off on opening a layer, whatever its stored style says."""
    # In any other mode QGIS would filter features, or keep the last frame's picture.
    layer.temporalProperties().setMode(Qgis.VectorTemporalMode.RedrawLayerOnly)
    layer.temporalProperties().setIsActive(True)


def write_labels(layer: QgsVectorLayer, expression: str) -> None:
    labels = QgsPalLayerSettings()
    labels.fieldName, labels.isExpression = expression, True
    labels.placement = Qgis.LabelPlacement.Horizontal
    text = labels.format()
    text.setSize(10)
    text.setForcedBold(True)
    text.setColor(QColor(INK))
    text.buffer().setEnabled(True)
    labels.setFormat(text)
    layer.setLabeling(QgsVectorLayerSimpleLabeling(labels))
    layer.setLabelsEnabled(True)


def soften_selection(layer: QgsVectorLayer) -> None:
    """Outline a selected polygon, which QGIS would fill with solid yellow."""
    if layer.geometryType() == Qgis.GeometryType.Polygon:
        look = {"color": "255,255,0,70", "outline_color": INK, "outline_width": "0.8"}
        layer.selectionProperties().setSelectionSymbol(QgsFillSymbol.createSimple(look))
        mode = Qgis.SelectionRenderingMode.CustomSymbol
        layer.selectionProperties().setSelectionRenderingMode(mode)


def _values(layer: QgsVectorLayer, value: str) -> list[Any]:
    values, _ = QgsVectorLayerUtils.getValues(layer, value)
    return [one if isinstance(one, (int, float, str)) else None for one in values]


def _graduate(layer: QgsVectorLayer, value: str, values: list[Any], unit: str, ramp: str) -> None:
    known = [one for one in values if one is not None] or [0]
    inner = QgsSymbolLayerUtils.prettyBreaks(min(known), max(known), 6)[:-1]
    colours = QgsStyle.defaultStyle().colorRamp(ramp)
    classes = []
    for at, (low, high) in enumerate(zip([None, *inner], [*inner, None])):  # noqa: B905
        words = (
            f"up to {max(known) if high is None else high:.4g}"
            if low is None
            else (f"over {low:.4g}" if high is None else f"{low:.4g} to {high:.4g}")
        )
        symbol = _symbol(layer, colours.color(at / max(len(inner), 1)).name(), 0.85)
        limits = (-1e30 if low is None else low, 1e30 if high is None else high)
        classes.append(QgsRendererRange(*limits, symbol, f"{words} {unit}"))
    layer.setRenderer(QgsGraduatedSymbolRenderer(value, classes))


def _symbol(layer: QgsVectorLayer, colour: str, opacity: float) -> QgsSymbol:
    """`opacity` is that of polygons, under which a base map should show."""
    if layer.geometryType() == Qgis.GeometryType.Point:
        size = "1.6" if layer.featureCount() < 20_000 else "0.8"
        return QgsMarkerSymbol.createSimple({"color": colour, "size": size, "outline_style": "no"})
    if layer.geometryType() == Qgis.GeometryType.Line:
        return QgsLineSymbol.createSimple({"color": colour, "width": "0.4"})
    red, green, blue, _ = QColor(colour).getRgb()
    fill = f"{red},{green},{blue},{round(255 * opacity)}"
    return QgsFillSymbol.createSimple({"color": fill, "outline_color": INK, "outline_width": "0.2"})
