"""The paper's comparison of methods and numbers of types."""

import numpy as np
import pandas as pd

from geoload.cluster.methods import Model, fit_model, usual_gamma
from geoload.cluster.months import Months
from geoload.cluster.profiles import Profiles
from geoload.cluster.validity import sampled_divergences, silhouette
from geoload.cluster.value_checks import checked_band, checked_whole
from geoload.core import progress
from geoload.core.errors import InputError
from geoload.core.threads import in_threads

SETTINGS = [
    (method, k, gamma)
    for k in (3, 4, 5)
    for method, gamma in [
        *(("soft-dtw", gamma) for gamma in (1.0, 0.5, 2.0)),
        *((method, np.nan) for method in ("dtw", "euclidean", "k-shape")),
    ]
]
"""Gammas are multiples of the usual one for the profiles' scale."""


def sweep_profiles(
    profiles: pd.DataFrame | Profiles, *, band: int | None = 2, seed: int = 0
) -> pd.DataFrame:
    """Rank the paper's 18 settings by silhouette, best first.

    Silhouettes under different distances cannot be compared, so all settings are scored on one
    sample under the soft-DTW divergence with the usual gamma. Typical weeks that are divided by
    their mean are compared as each meter's mean week, since their types are types of meters.

    Parameters
    ----------
    profiles, band, seed
        As for `cluster_profiles`.

    Returns
    -------
    pandas.DataFrame
        `method`, `k`, `gamma` (NaN except for soft-DTW) and `silhouette`. A setting that asks for
        more types than the profiles can fill comes last, with a silhouette of NaN.

    Examples
    --------
    >>> rows = pd.DataFrame(np.eye(3).repeat(2, axis=0).repeat(4, axis=1))
    >>> sweep_profiles(rows).loc[0, ["k", "silhouette"]].astype(int).tolist()
    [3, 1]
    """
    band, seed = checked_band(band), checked_whole(seed, "--seed", least=0)
    checked = Profiles.of(profiles)
    usual = usual_gamma(checked)
    settings = [(method, k, usual * gamma) for method, k, gamma in SETTINGS]
    if checked.scaling == "mean":
        meters = Months.sample(checked, seed).without_loners(keep=SETTINGS[-1][1])
        checked = Profiles.of(pd.DataFrame(meters.usual))

    def fit(setting: tuple[str, int, float]) -> Model | None:
        try:
            return fit_model(checked, *setting, band, seed)
        except InputError:
            if setting == settings[0]:  # What stops the default setting would stop them all.
                raise
            return None

    fitted = progress.staged(in_threads(fit, settings), ["Comparing methods"] * len(settings))
    models = {n: model for n, model in enumerate(fitted) if model}
    rows, divergences = sampled_divergences(checked, usual, band, seed)
    values, fingerprints = checked.take(rows), checked.fingerprints[rows]
    table = pd.DataFrame(settings, columns=["method", "k", "gamma"])
    labels = {n: m.label(values, m.fitted_labels(fingerprints)) for n, m in models.items()}
    table["silhouette"] = pd.Series({n: silhouette(divergences, labels[n]) for n in labels})
    return table.sort_values("silhouette", ascending=False, kind="stable", ignore_index=True)
