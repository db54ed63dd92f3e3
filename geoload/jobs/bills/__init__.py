"""`geoload bills`."""
