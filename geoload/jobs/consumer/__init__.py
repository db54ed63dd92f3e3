"""`geoload consumer`."""
