"""`geoload sample`."""
