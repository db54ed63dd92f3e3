import lightgbm
import numpy as np
import pandas as pd
import pytest

from geoload.forecast.arrays import add_rows, mean_known, median_of_days
from geoload.forecast.models.lightgbm.forest import Forest

pytestmark = pytest.mark.filterwarnings("ignore:(Mean of empty|All-NaN) slice")


def gappy_days():
    """Meters that lack from none to all of their hours, some of them by whole days."""
    rng = np.random.default_rng(0)
    kw = rng.normal(1, 2, (11, 28, 24)).round(1).astype(np.float32)
    kw[rng.random(kw.shape) < np.linspace(0, 1, 11)[:, None, None]] = np.nan
    kw[::2, 5::7] = np.nan
    return kw


@pytest.mark.parametrize("days", [1, 2, 3, 28])
def test_medians_are_numpys(days):
    kw = gappy_days()[:, -days:]
    np.testing.assert_array_equal(median_of_days(kw), np.nanmedian(kw, axis=1))


@pytest.mark.parametrize("axis", [0, 1, 2, (1, 2), (0, 1)])
def test_means_are_numpys(axis):
    kw = gappy_days()
    np.testing.assert_allclose(mean_known(kw, axis), np.nanmean(kw, axis, float), rtol=1e-6)


def test_sums_by_group_are_pandas():
    kw, groups = gappy_days()[:, 0], np.arange(11) % 4 - 1
    totals = np.zeros((3, 24))
    add_rows(totals, groups, kw)
    np.testing.assert_allclose(totals, pd.DataFrame(kw, dtype=float).groupby(groups).sum()[1:])


@pytest.mark.parametrize("least_in_leaf", [5, 10_000], ids=["trees", "a bare leaf"])
def test_a_forest_answers_as_lightgbm_does_also_on_its_thresholds(least_in_leaf):
    rng = np.random.default_rng(0)
    table = rng.normal(size=(700, 4)).astype(np.float32) * (rng.random((700, 4)) > 0.2)
    settings = {"min_data_in_leaf": least_in_leaf, "verbosity": -1, "num_threads": 1}
    data = lightgbm.Dataset(table, 3 + table[:, 0] * table[:, 1] + table[:, 2])
    booster = lightgbm.train(settings, data, 20)
    edges = booster.trees_to_dataframe()["threshold"].dropna().to_numpy(np.float32)
    edges = edges[np.abs(edges) > 1e-30]  # LightGBM reads smaller values as zero.
    near = np.r_[edges, np.nextafter(edges, 9), np.nextafter(edges, -9)]
    asked = np.vstack([table, np.tile(near[:, None], 4)])
    forest = Forest.of(booster.model_to_string())
    np.testing.assert_array_equal(forest.predict(asked), booster.predict(asked))
