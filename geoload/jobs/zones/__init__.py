"""`geoload zones`."""
