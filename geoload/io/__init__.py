"""Readers and writers: the only code that opens files."""

from geoload.io.formats.map_layers import read_barriers, read_meters
from geoload.io.readings.inspection import Inspection, inspect_readings
from geoload.io.readings.reader import read_readings
from geoload.io.readings.weather import Weather, read_weather

__all__ = [
    "Inspection",
    "Weather",
    "inspect_readings",
    "read_barriers",
    "read_meters",
    "read_readings",
    "read_weather",
]
