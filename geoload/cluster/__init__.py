"""Load types: soft-DTW and DTW, the k-means family, and how good the types are."""

from geoload.cluster.distances import (
    dtw,
    soft_dtw,
    soft_dtw_barycentre,
    soft_dtw_divergence,
    soft_dtw_gradient,
)
from geoload.cluster.load_types import Types, cluster_profiles
from geoload.cluster.methods import METHODS
from geoload.cluster.profiles import Profiles
from geoload.cluster.sweep import sweep_profiles
from geoload.cluster.validity import silhouette

__all__ = [
    "METHODS",
    "Profiles",
    "Types",
    "cluster_profiles",
    "dtw",
    "silhouette",
    "soft_dtw",
    "soft_dtw_barycentre",
    "soft_dtw_divergence",
    "soft_dtw_gradient",
    "sweep_profiles",
]
