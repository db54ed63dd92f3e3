"""`geoload addresses`."""
