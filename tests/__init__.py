"""A regular package, since a peer of the benchmarks installs `tests` of its own."""
