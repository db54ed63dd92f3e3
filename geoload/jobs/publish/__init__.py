"""`geoload publish`."""
