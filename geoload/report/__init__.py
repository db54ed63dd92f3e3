"""Plots, maps and the HTML page. Importing this loads matplotlib."""

from geoload.report.page import Picture, Section, render
from geoload.report.tables import Table

__all__ = ["Picture", "Section", "Table", "render"]
