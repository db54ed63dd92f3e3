"""`geoload compare`."""
