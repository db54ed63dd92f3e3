"""`geoload demo`."""
