"""`geoload run`."""
