"""`geoload hotspots`."""
