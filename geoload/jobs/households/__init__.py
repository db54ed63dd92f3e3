"""`geoload households`."""
