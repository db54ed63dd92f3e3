"""`geoload ensemble`."""
