"""`geoload confidence`."""
