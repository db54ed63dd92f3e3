"""`geoload maintenance`."""
