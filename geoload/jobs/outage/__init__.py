"""`geoload outage`."""
