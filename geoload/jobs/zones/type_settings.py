"""The options by which readings become load types."""

from dataclasses import replace
from typing import Any, Self

from geoload.jobs.options import option
from geoload.jobs.shared_options import Seeded

CLUSTERING = ("method", "k", "gamma", "band", "seed")


class TypeRecipe(Seeded):
    """How readings become types."""

    k: int = option(
        "How many shapes of weekly use to tell apart. Three to five suit most cities.",
        default=3,
        minimum=1,
        maximum=50,
        label="Number of load types",
    )
    method: str = option(
        "How typical weeks are compared.",
        default="soft-dtw",
        choices=("soft-dtw", "dtw", "k-shape", "euclidean"),
        advanced=True,
        label="Types: clustering method",
    )
    scaling: str = option(
        "mean: each typical week is divided by its mean. range: it is scaled from 0 to 1, which "
        "makes noise look like shape.",
        default="mean",
        choices=("mean", "range"),
        paper="range",
        advanced=True,
        label="Types: scaling of the weeks",
    )
    gamma: float = option(
        "Smoothing of soft-DTW. The higher, the less small details count.",
        default=1.0,
        minimum=0.001,
        maximum=1000,
        advanced=True,
        label="Types: gamma",
    )
    band: int = option(
        "Hours by which a peak may shift and still match. 168 sets no limit.",
        default=2,
        minimum=0,
        paper=168,
        advanced=True,
        label="Types: allowed shift of a peak (hours)",
    )
    sweep: bool = option(
        "Try the paper's 18 choices of method, k and gamma, and take the best by silhouette.",
        default=False,
        advanced=True,
        label="Sweep methods and settings",
    )

    def after(self, sweep: Any) -> Self:
        """Take the best method, k and gamma of a sweep, if there is one."""
        if sweep is None:
            return self
        best = sweep.fillna({"gamma": 1.0}).iloc[0]
        return replace(self, method=best["method"], k=int(best["k"]), gamma=float(best["gamma"]))

    def clustering(self) -> dict[str, Any]:
        """Return the arguments of `cluster_profiles`."""
        return {name: getattr(self, name) for name in CLUSTERING}

    @staticmethod
    def behind(types: Any) -> dict[str, Any]:
        """Return the options that give such `types` again."""
        return {name: getattr(types, name) for name in (*CLUSTERING, "scaling")}
