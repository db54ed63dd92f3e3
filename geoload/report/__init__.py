"""Plots, maps and the HTML page. Only what draws with matplotlib loads it."""

from geoload.report.dot_map import DotMap
from geoload.report.page import Picture, Section, render
from geoload.report.tables import Table
from geoload.report.weeks import Weeks
from geoload.report.zoom_map import Overlay, ZoneMap

__all__ = ["DotMap", "Overlay", "Picture", "Section", "Table", "Weeks", "ZoneMap", "render"]
