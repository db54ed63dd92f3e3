import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import normalized_mutual_info_score

from geoload.jobs.consumer.artmap import Artmap
from geoload.jobs.consumer.cases import Cases, make_cases, statistics, with_future
from geoload.jobs.consumer.feature_filter import measure_relevance, mutual_information


def test_fuzzy_artmap_matches_a_case_worked_by_hand():
    # 0.2 and 0.4 make one box, and 0.55 matches it by only 0.65. 0.3 chooses that box, whose
    # output is wrong, so vigilance rises to 0.801 and shuts out 0.55, which matches by 0.75.
    x, y = np.array([[0.2], [0.4], [0.55], [0.3]]), np.array([0.1, 0.11, 0.9, 0.9])
    net = Artmap.fit(x, y, vigilance=0.7, alpha=0.001)
    assert net.inputs == pytest.approx(np.array([[0.2, 0.6], [0.55, 0.45], [0.3, 0.7]]))
    assert net.links.tolist() == [0, 1, 1]
    assert net.predict(np.array([[0.22], [0.3], [0.7]])) == pytest.approx([0.105, 0.9, 0.9])


def test_information_agrees_with_scikit_learn():
    a, noise = np.random.default_rng(0).integers(0, 5, (2, 300))
    assert mutual_information(a, a + noise) == pytest.approx(
        normalized_mutual_info_score(a, a + noise)
    )


def test_moments_agree_with_scipy():
    rows = np.random.default_rng(0).gamma(2, size=(3, 24))
    assert statistics(rows)["skewness"] == pytest.approx(stats.skew(rows, axis=1))
    assert statistics(rows)["kurtosis"] == pytest.approx(stats.kurtosis(rows, axis=1))


def test_selection_drops_noise_and_the_weaker_twin():
    a, b, noise, blur = np.random.default_rng(0).normal(size=(4, 3000))
    features = pd.DataFrame({"twin": a + 0.1 * blur, "a": a, "b": b, "noise": noise})
    verdict = measure_relevance(Cases(features, (a + 0.2 * b)[:, None])).judge(0.1, 0.5)
    assert verdict["reason"].tolist() == ["repeats a", "", "", "weak correlation"]


def test_lags_precede_their_targets_across_a_clock_change():
    times = pd.date_range("2024-10-24", periods=300, freq="30min", tz="Europe/London")
    kw = pd.Series(np.arange(300.0), times)
    cases = make_cases(kw, kw.to_numpy(), pd.DataFrame(index=with_future(times)))
    assert cases.features.loc[times[200], ["lag_1", "lag_25"]].tolist() == [199, 175]
    assert cases.kw[cases.features.index.get_loc(times[200])].tolist() == list(range(200, 212))
    assert cases.features.filter(like="usual").le(cases.features["lag_1"], axis=0).all(axis=None)
