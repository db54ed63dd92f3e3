"""Plots, maps and the HTML page. Importing this loads matplotlib."""

from geoload.report.page import Picture, Section, render
from geoload.report.tables import Table
from geoload.report.zoom_map import Overlay, ZoneMap

__all__ = ["Overlay", "Picture", "Section", "Table", "ZoneMap", "render"]
