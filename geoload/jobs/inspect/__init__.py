"""`geoload inspect`."""
