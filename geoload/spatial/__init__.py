"""From meter locations and types to zones that no barrier crosses."""

from geoload.spatial.permutation import Structure
from geoload.spatial.proximity import Nearby, proximity_filter
from geoload.spatial.skater import skater
from geoload.spatial.weights import neighbour_graph
from geoload.spatial.zoning import Partition, partition

__all__ = [
    "Nearby",
    "Partition",
    "Structure",
    "neighbour_graph",
    "partition",
    "proximity_filter",
    "skater",
]
