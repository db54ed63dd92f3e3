"""`geoload forecast`."""
