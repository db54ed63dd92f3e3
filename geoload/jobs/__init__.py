"""`geoload X` lives in the folder X. The files here are what every job is made of."""
