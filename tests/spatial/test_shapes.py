"""Zones drawn from load shapes, on synthetic weeks."""

import numpy as np
import pandas as pd
import pytest
import shapely
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsRegressor

from geoload.cluster import cluster_profiles
from geoload.cluster import shapes as shapes_module
from geoload.cluster.profiles import Profiles
from geoload.cluster.shapes import Shapes
from geoload.sample.planted import planted_city
from geoload.spatial import partition
from geoload.spatial.skill import skill_of_districts

HOURS = np.arange(24)
HABITS = 1 + np.exp(-((HOURS - np.array([[2], [8], [13], [19]])) ** 2) / 8)
GRID = 50.0 * np.argwhere(np.ones((20, 20)))


def typed(weeks, meters, k=3, noise=0.1):
    weeks = weeks + np.random.default_rng(0).normal(0, noise, weeks.shape)
    return cluster_profiles(pd.DataFrame(weeks, meters.index), "euclidean", k)


def quickly(meters, types, *barriers, **options):
    return partition(meters, types, barriers, **{"test_zones": False, **options})


@pytest.fixture(scope="module")
def gradient(meters_at):
    """Load that drifts across the map, with a few very odd sites."""
    rng = np.random.default_rng(1)
    xy = rng.uniform(0, 3000, (200, 2))
    weeks = np.sin(xy @ rng.normal(0, 1 / 500, (2, 4)) + rng.uniform(0, 6, 4)) @ HABITS
    weeks += 0.6 * rng.standard_t(4, (200, 4)) @ HABITS
    meters = meters_at(xy)
    return meters, typed(weeks, meters), xy


def test_planted_neighbourhoods_are_found_from_shapes_through_contrary_homes(assert_sound):
    city = planted_city(5000, contrary=0.3)
    result = quickly(city.meters, typed(HABITS[city.types], city.meters), city.river)
    assert adjusted_rand_score(city.zones, result.meters["zone"].fillna(0)) >= 0.95
    assert_sound(result, [city.river])


def test_zones_go_by_more_than_the_types(meters_at):
    meters, quarter = meters_at(GRID), (GRID >= 500) @ [1, 2]
    result = quickly(meters, typed(HABITS[quarter], meters, k=1))
    assert adjusted_rand_score(quarter, result.meters["zone"]) == 1


def test_shuffled_shapes_rarely_get_a_border(meters_at):
    meters, rng = meters_at(GRID[:100]), np.random.default_rng(0)
    maps = (typed(HABITS[rng.integers(4, size=100)], meters) for _ in range(20))
    assert sum(len(quickly(meters, types, holdout=False).zones) > 1 for types in maps) <= 3


def test_gradual_zones_tell_hidden_sites_better_than_k_means_on_coordinates(gradient, assert_sound):
    meters, types, xy = gradient
    weeks, errors = types.profiles.take(np.arange(200)), np.zeros(4)
    for kept, hidden in KFold(10, shuffle=True, random_state=0).split(xy):
        ours = quickly(meters.iloc[kept], types, holdout=False).meters["zone"].to_numpy(int)
        theirs = KMeans(ours.max(), random_state=0).fit_predict(xy[kept])
        means = [pd.DataFrame(weeks[kept]).groupby(one).transform("mean") for one in (ours, theirs)]
        fits = [(1, means[0]), (1, means[1]), (8, weeks[kept]), (len(kept), weeks[kept])]
        guesses = [KNeighborsRegressor(n).fit(xy[kept], y).predict(xy[hidden]) for n, y in fits]
        errors += [((weeks[hidden] - guess) ** 2).sum() for guess in guesses]
    zones, k_means, nearest = 1 - errors[:3] / errors[3]
    assert zones > max(k_means, 0.75 * nearest)
    result = quickly(meters, types)
    # Another deal of the folds moves either figure by about 0.02.
    assert (result.skill.zones, result.skill.nearest) == pytest.approx((zones, nearest), abs=0.06)
    assert result.skill.meters == 200
    assert_sound(result)


def test_another_seed_and_row_order_give_the_same_map(gradient):
    meters, types, _ = gradient
    first = quickly(meters, types, holdout=False).meters["zone"]
    again = quickly(meters.iloc[::-1], types, holdout=False, seed=7).meters["zone"]
    assert first.max() > 5
    assert first.equals(again[first.index])


@pytest.mark.parametrize("number", [2, 9, 22])
def test_gradual_zones_meet_a_given_number_and_size(gradient, assert_sound, number):
    meters, types, _ = gradient
    result = quickly(meters, types, holdout=False, n_zones=number, min_meters=6)
    assert len(result.zones) == number
    assert_sound(result, min_meters=6)


def test_zones_forced_on_random_shapes_have_no_skill(meters_at):
    meters = meters_at(GRID[:200])
    types = typed(HABITS[np.random.default_rng(0).integers(4, size=200)], meters)
    assert quickly(meters, types, n_zones=12).skill.zones < 0


def test_districts_have_the_skill_of_their_share_of_the_variance(meters_at):
    meters, east = meters_at(GRID), GRID[:, 0] >= 500
    weeks = np.where(east[:, None], 0.1, -0.1) * np.ones(24)
    shapes = Shapes.of(typed(weeks, meters, noise=0.1).profiles)
    halves, stripes = pd.Series(east, meters.index), pd.Series(np.arange(400) % 2, meters.index)
    assert skill_of_districts(halves, shapes, meters.geometry, 0).zones == pytest.approx(0.5, 0.05)
    unplaced = skill_of_districts(stripes, shapes, meters.geometry[:0], 0)
    assert unplaced.zones == pytest.approx(0, abs=0.02)
    assert np.isnan(unplaced.nearest)


def test_a_meter_that_missed_a_season_keeps_its_shape_and_few_components_keep_the_variance(
    monkeypatch,
):
    rng = np.random.default_rng(0)
    own, seasons = rng.normal(size=(300, 1, 24)), 5 * rng.normal(size=(2, 24))
    own[1] = own[0]
    index = pd.MultiIndex.from_product([range(300), ["summer", "winter"]])
    weeks = pd.DataFrame((own + seasons).reshape(600, 24), index).drop((0, "winter"))
    monkeypatch.setattr(shapes_module, "MOST_VALUES", 1)
    shapes = Shapes.of(Profiles.of(weeks))
    assert np.allclose(*shapes.scores.iloc[:2].to_numpy(), atol=0.02)
    assert shapes.scores.shape == (300, 12)
    assert shapes.scores.var(ddof=0).sum() + shapes.rest == pytest.approx(own.var(0).sum(), 0.01)


def test_each_border_says_what_parts_its_zones(meters_at, layer):
    street = 50.0 * np.argwhere(np.ones((40, 4)))
    block = (street[:, 0] // 500).astype(int)
    street[block == 3, 0] += 2000
    meters, river = meters_at(street), layer(shapely.LineString([(975, -500), (975, 700)]))
    types = typed(HABITS[np.minimum(block, 1)], meters, k=2)

    def kinds(**options):
        result = quickly(meters, types, river, holdout=False, **options)
        lines = result.borders.iloc[result.borders.centroid.x.argsort()]
        return lines["kind"].tolist(), lines.centroid.x - meters.total_bounds[0]

    found, east_m = kinds()
    assert found == ["load", "barrier", "gap"]
    assert east_m.tolist() == pytest.approx([475, 975, 2475], abs=1)
    assert set(kinds(max_meters=25)[0]) == {"load", "barrier", "gap", "limit"}
    feeder = pd.Series(street[:, 0] > 220, meters.index)
    assert kinds(within=feeder)[0] == ["within", "load", "barrier", "gap"]


def test_an_estate_of_a_rare_type_shows_though_it_makes_no_zone(meters_at):
    xy, rng = 40.0 * np.argwhere(np.ones((60, 60))), np.random.default_rng(0)
    meters, estate = meters_at(xy), np.hypot(*(xy - 800).T) < 90
    scattered = [rng.choice(3, 3600, p=[0.6, 0.35, 0.05]) for _ in range(6)]
    found = [quickly(meters, pd.Series(one, meters.index), holdout=False) for one in scattered]
    assert sum(len(result.clusters) for result in found) <= 1
    types = pd.Series(np.where(estate, 2, scattered[0]), meters.index)
    result = quickly(meters, types, holdout=False, min_meters=200)
    [cluster] = result.clusters.itertuples()
    assert (len(result.zones), cluster.type) == (1, 2)
    assert meters[estate].within(cluster.geometry).all()
    assert cluster.meters == pytest.approx(estate.sum(), abs=3)


def test_one_wild_meter_does_not_decide_the_skill(meters_at):
    meters, weeks = meters_at(GRID), HABITS[(GRID[:, 0] >= 500) * 1]
    skill = quickly(meters, typed(weeks, meters)).skill.zones
    weeks[0, 5] = 200
    assert quickly(meters, typed(weeks, meters)).skill.zones == pytest.approx(skill, abs=0.05)
