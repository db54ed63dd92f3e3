from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from tslearn import metrics as peer

from geoload.cluster import (
    dtw,
    soft_dtw,
    soft_dtw_barycentre,
    soft_dtw_divergence,
    soft_dtw_gradient,
)
from geoload.core.errors import InputError


def series(count, length=168, seed=0):
    return np.random.default_rng(seed).random((count, length))


def peer_band(band):
    return {} if band is None else {"global_constraint": "sakoe_chiba", "sakoe_chiba_radius": band}


def assert_agrees_with_tslearn(a, b, gamma, band):
    expected = peer.cdist_soft_dtw(a, b, gamma, **peer_band(band))
    np.testing.assert_allclose(soft_dtw(a, b, gamma, band), expected, rtol=1e-13, atol=1e-7)


@pytest.mark.parametrize("band", [None, 2])
@pytest.mark.parametrize("peak_kw", [1, 8, 50_000])
@pytest.mark.parametrize("gamma", [0.01, 0.25, 1, 10])
def test_soft_dtw_agrees_with_tslearn(gamma, peak_kw, band):
    a = series(3) * peak_kw
    assert_agrees_with_tslearn(a, np.r_[a[:1], series(3, seed=1) * peak_kw], gamma, band)


@pytest.mark.parametrize("length", [1, 2, 174, 176, 396, 398, 900])
@pytest.mark.parametrize("gamma", [0.25, 4, 10])
def test_soft_dtw_neither_underflows_nor_overflows_at_any_length(length, gamma):
    furthest_apart = np.array([np.zeros(length), np.ones(length)])
    assert_agrees_with_tslearn(furthest_apart, furthest_apart.copy(), gamma, None)


@pytest.mark.parametrize(("gamma", "peak"), [(10, 3.16), (2.5, 3.16), (10, 6.3), (30, 5)])
def test_errors_that_add_up_along_flat_series_stay_small(gamma, peak):
    levels = np.linspace(0, peak, 60)[:, None] * np.ones(168)
    assert_agrees_with_tslearn(levels[:1], levels, gamma, None)


@pytest.mark.parametrize("gamma", [0.01, 0.5, 10])
def test_a_large_common_level_changes_nothing(gamma):
    a, b = series(2) + 1e9, series(2, seed=1) + 1e9
    expected = peer.cdist_soft_dtw(a - 1e9, b - 1e9, gamma)
    np.testing.assert_allclose(soft_dtw(a, b, gamma), expected, rtol=0, atol=1e-7)


@pytest.mark.parametrize("peak", [1, 1e50])
def test_the_least_gamma_gives_dtw_and_its_gradient(peak):
    x, y = series(2, 30) * peak
    path, distance = peer.dtw_path(x, y)
    i, j = np.transpose(path)
    np.testing.assert_allclose(soft_dtw(x, y, 1e-50), distance**2, rtol=1e-12)
    gradient = soft_dtw_gradient(x, y, 1e-50)[0]
    np.testing.assert_allclose(gradient, np.bincount(i, 2 * (x[i] - y[j])), atol=1e-9 * peak)


def test_soft_dtw_survives_a_huge_spike():
    a, b = series(2), series(2, seed=1)
    a[0, 80] = 1.3e10
    assert_agrees_with_tslearn(a, b, 0.01, 2)


@pytest.mark.parametrize("gamma", [0.01, 1])
@pytest.mark.parametrize("lengths", [(20, 27), (27, 20)])
def test_series_may_differ_in_length(lengths, gamma):
    assert_agrees_with_tslearn(series(3, lengths[0]), series(2, lengths[1], seed=1), gamma, 2)


@pytest.mark.parametrize("band", [None, 2])
def test_dtw_agrees_with_tslearn(band):
    a, b = series(3) * 1000, series(4, seed=1) * 1000
    np.testing.assert_allclose(dtw(a, b, band), peer.cdist_dtw(a, b, **peer_band(band)))


@pytest.mark.parametrize(("n", "m"), [(0, 3), (1, 64), (65, 2), (130, 400)])
def test_every_pair_lands_in_its_place_and_no_shift_is_euclidean(n, m):
    a, b = series(n, 500), series(m, 500, seed=1)
    np.testing.assert_allclose(dtw(a, b, band=0), cdist(a, b))
    np.testing.assert_allclose(soft_dtw(a, b, band=0), cdist(a, b) ** 2)


@pytest.mark.parametrize("gamma", [0.01, 1])
def test_divergence_agrees_with_tslearn(gamma):
    a = series(4, 40)
    raw = peer.cdist_soft_dtw(a, a.copy(), gamma)
    expected = raw - (np.diag(raw)[:, None] + np.diag(raw)) / 2
    np.testing.assert_allclose(soft_dtw_divergence(a, a, gamma), expected, atol=1e-8)


@pytest.mark.parametrize("band", [None, 0, 2])
@pytest.mark.parametrize(("gamma", "peak_kw"), [(1, 1), (0.01, 1), (1, 500)])
def test_gradient_is_the_slope_of_tslearns_value(gamma, peak_kw, band):
    x, others = series(1, 12) * peak_kw, series(3, 12, seed=1) * peak_kw
    step = 1e-6 * peak_kw
    up, down = (
        peer.cdist_soft_dtw(others, x + sign * step * np.eye(12), gamma, **peer_band(band))
        for sign in (1, -1)
    )
    gradient = soft_dtw_gradient(x[0], others, gamma, band)
    np.testing.assert_allclose(gradient, (up - down) / (2 * step), atol=1e-6 * peak_kw)


def test_barycentre_is_the_minimum_that_a_general_optimizer_finds():
    rows = np.array([np.roll([0, 0, 0, 1, 1, 0, 0, 0.0], shift) for shift in (-1, 0, 1)])
    best = minimize(lambda x: peer.cdist_soft_dtw(x[None], rows).sum(), rows.mean(axis=0))
    assert np.abs(best.x - rows.mean(axis=0)).max() > 0.05
    np.testing.assert_allclose(soft_dtw_barycentre(rows), best.x, atol=1e-4)


def test_threads_ours_or_the_callers_do_not_change_a_value(monkeypatch):
    a = series(300)
    monkeypatch.setattr(pa, "cpu_count", lambda: 1)
    alone = soft_dtw(a, a, band=2)
    monkeypatch.setattr(pa, "cpu_count", lambda: 3)
    with ThreadPoolExecutor(2) as pool:
        for together in pool.map(lambda _: soft_dtw(a, a, band=2), range(2)):
            np.testing.assert_array_equal(together, alone)


@pytest.mark.parametrize(
    ("a", "options", "message"),
    [
        ([[1, np.nan]], {}, "Row 0 of a"),
        ([[1, 2], [1, 1e200]], {}, "Row 1 of a"),
        ([[1, 2], [1]], {}, "one length"),
        (np.zeros((2, 2, 2)), {}, "shape"),
        ([[]], {}, "shape"),
        ([[1, 2]], {"gamma": 0}, "--gamma"),
        ([[1, 2]], {"gamma": np.nan}, "--gamma"),
        ([[1, 2]], {"band": -1}, "--band"),
        ([[1, 2]], {"band": 1.5}, "--band"),
    ],
)
def test_bad_series_and_settings_are_named(a, options, message):
    with pytest.raises(InputError, match=message):
        soft_dtw(a, [[1, 2]], **options)


def test_an_alignment_too_large_for_memory_is_refused():
    with pytest.raises(InputError, match="narrower --band"):
        soft_dtw_barycentre(series(2, 8760))
