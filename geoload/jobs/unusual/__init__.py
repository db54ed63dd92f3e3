"""`geoload unusual`."""
