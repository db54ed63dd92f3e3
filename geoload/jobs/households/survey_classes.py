"""From a survey's answers to classes that have enough homes to learn from."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from geoload.core.errors import InputError, count, some

MOST_CLASSES = 12
MOST_HOMES = 5000
"""Homes to learn from. An SVM's time grows with their square."""


def binned(values: pd.Series, bins: int | None = None, limits: Sequence[float] = ()) -> pd.Series:
    """Class numbers by `limits`, or else into `bins` classes of about equal size.

    >>> binned(pd.Series([1, 2, 3, 4, 5, 6]), 3).unique().tolist()
    ['up to 2', 'over 2, up to 4', 'over 4']
    """
    known = values.dropna()
    if bins and not limits and known.nunique() > bins:
        edges = np.quantile(known, np.arange(1, bins) / bins, method="inverted_cdf")
        limits = np.minimum(edges, known[known < known.max()].max()).tolist()
    if not limits:
        return values.map("{:.10g}".format, na_action="ignore").astype("str")
    limits = sorted(set(limits))
    above = ["", *(f"over {limit:.10g}" for limit in limits)]
    below = [*(f"up to {limit:.10g}" for limit in limits), ""]
    names = [", ".join(filter(None, sides)) for sides in zip(above, below, strict=True)]
    return pd.cut(values, [-np.inf, *limits, np.inf], labels=names).astype("str")


def learnable(answers: pd.Series, min_class: int, seed: int) -> tuple[pd.Series, pd.Series]:
    """Return the answers to learn from, and the reason for each home of too rare a class."""
    answers, name = answers.dropna(), answers.name
    sizes = answers.value_counts()
    common = sizes[sizes >= min_class]
    if len(common) > MOST_CLASSES or (len(common) < 2 and len(sizes) > MOST_CLASSES):
        raise InputError(
            f'"{name}" has {len(sizes):,} different answers ({some(sizes.index)}). Merge them '
            f"into {MOST_CLASSES} classes or fewer, or pass --bins if they are numbers."
        )
    if len(common) < 2:
        found = ", ".join(f'"{answer}" ({size:,})' for answer, size in sizes.items())
        raise InputError(
            f'"{name}" needs two classes of {min_class} homes or more, but the homes with usable '
            f"readings have {found or 'no answer'}. Survey more homes, merge classes, or lower "
            "--min-class."
        )
    reasons = {
        answer: f'{name} "{answer}" has {count(size, "home")}, and a class needs {min_class}'
        for answer, size in sizes.drop(common.index).items()
    }
    kept = answers[answers.isin(common.index)].sort_index().sample(frac=1, random_state=seed)
    room = (common * MOST_HOMES / len(kept)).clip(lower=min_class)
    kept = kept[kept.groupby(kept).cumcount() < kept.map(room)]
    return kept.sort_index(), answers.map(reasons).dropna().astype("str")
