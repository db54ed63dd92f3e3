import numpy as np
import pandas as pd
import pytest
from esda import Moran_Local
from scipy import stats

import geoload as gl
from geoload.jobs.hotspots.daily_peaks import compare_peaks, daily_peaks
from geoload.jobs.hotspots.local_moran import find_hotspots
from geoload.sample.planted import planted_city
from geoload.spatial.weights import linked_sites, neighbour_graph
from tests.builders import home


@pytest.fixture(scope="module")
def town():
    """Zones of a synthetic town, and the meters of its western district."""
    city = planted_city(300)
    x = city.meters.geometry.x
    return gl.find_zones(city.meters, city.types, test_zones=False), x.index[x < x.quantile(0.2)]


def late_district(town, winter=1.0, times=1.0, seed=0):
    """Ten weeks of homes with equal habits. The district has Thursday to Wednesday near the end."""
    zones, district = town
    habit, rng = home(days=70, step="1h"), np.random.default_rng(seed)
    habit *= np.geomspace(1, winter, len(habit))
    noise = rng.gamma(2, 0.5, (len(habit), len(zones.meters)))
    kw = pd.DataFrame(noise, habit.index, zones.meters.index).mul(habit, axis=0)
    kw[district] = times * kw.loc["2024-02-22":"2024-02-28", district]
    return kw


def clusters(town, kw):
    meters = gl.run_hotspots(gl.Readings.from_frame(kw), town[0]).meters
    return meters.loc[town[1]], meters.drop(town[1])


@pytest.mark.parametrize("winter", [1, 3, 1 / 3])
def test_a_short_history_makes_no_cluster_in_any_season(town, winter):
    district, rest = clusters(town, late_district(town, winter))
    assert set(district["cluster"]) == {"no cluster"}
    assert district["peak_kw"].mean() == pytest.approx(rest["peak_kw"].mean(), rel=0.06)


def test_a_high_district_is_found_from_one_week_of_the_low_season(town):
    district, rest = clusters(town, late_district(town, winter=1 / 3, times=1.5))
    assert (district["cluster"] == "hot spot").mean() > 0.8
    assert (rest["cluster"] == "hot spot").mean() < 0.05
    assert district["peak_kw"].mean() == pytest.approx(1.5 * rest["peak_kw"].mean(), rel=0.06)


def test_short_histories_are_no_likelier_to_score_far_out(town):
    scores = compare_peaks(daily_peaks(late_district(town)))["peak_score"]
    assert scores[town[1]].std() == pytest.approx(scores.drop(town[1]).std(), rel=0.3)


def test_a_peak_is_brought_to_the_mean_season():
    daily_kw = pd.DataFrame([[1, 2, 3], [2, 4, 6], [np.nan, np.nan, 9]])
    assert compare_peaks(daily_kw)["peak_kw"].tolist() == pytest.approx([2, 4, 6])


def test_a_meter_without_one_whole_day_is_left_out_with_its_reason(town):
    kw = late_district(town)
    kw.iloc[:, 0] = home(days=70, step="1h")
    # Cleaning would fill gaps of up to two days.
    kw.iloc[np.arange(len(kw)) % 71 < 52, 0] = np.nan
    study = gl.run_hotspots(gl.Readings.from_frame(kw), town[0])
    assert kw.columns[0] not in study.meters.index
    assert study.customers.excluded["reason"].str.startswith("no day").tolist() == [True]


def test_the_local_moran_statistic_and_its_p_value_agree_with_esda(town):
    meters = town[0].meters.drop_duplicates("geometry")
    score = meters.geometry.x.rank() + np.random.default_rng(0).normal(0, 100, len(meters))
    peaks = pd.DataFrame({"peak_kw": 1.0, "peak_score": score})
    ours = find_hotspots(peaks, *linked_sites(meters, ()), false_share=1)
    near = neighbour_graph(meters).higher_order(2, lower_order=True)
    theirs = Moran_Local(score.rank().to_numpy(), near, permutations=0)
    p_values = 2 * stats.norm.sf(abs(theirs.Is - theirs.EIc) / theirs.VIc**0.5)
    np.testing.assert_allclose(ours[["moran_i", "p_value"]].T, [theirs.Is, p_values])
    kinds = np.array(["hot spot", "low among high", "cold spot", "high among low"])
    assert (ours["cluster"] == kinds[theirs.q - 1])[abs(theirs.Is) > 1e-12].all()
