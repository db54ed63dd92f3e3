import re

import numpy as np
import pandas as pd
import pytest
from geopandas.testing import assert_geodataframe_equal
from sklearn.metrics import adjusted_rand_score, precision_recall_fscore_support

from geoload.core.errors import InputError
from geoload.jobs.zones.chance_report import holdout_finding
from geoload.sample.planted import planted_city
from geoload.spatial import partition
from geoload.spatial.graph import Graph
from geoload.spatial.holdout import _dealt_out, _scores
from geoload.spatial.permutation import structure_test, zone_p_values
from geoload.spatial.rules import Rule
from geoload.spatial.site_loads import SiteLoads

GRID = 50.0 * np.argwhere(np.ones((20, 20)))


@pytest.fixture(scope="module")
def town():
    return planted_city(600, contrary=0.2, blocks=2)


def zones_of(city, types=None, **options):
    types = city.types if types is None else types
    return partition(city.meters, types, city.river, **{"test_zones": False, **options})


def shuffled(types):
    return types.sample(frac=1, random_state=0).set_axis(types.index)


def lattice(side, meters=1):
    sites = np.arange(side**2).reshape(side, side)
    pairs = [np.stack([rows[:-1], rows[1:]], axis=2) for rows in (sites, sites.T)]
    return Graph(np.full(side**2, meters), np.vstack(pairs).reshape(-1, 2))


def test_planted_neighbourhoods_are_found_through_contrary_homes(assert_sound):
    city = planted_city(5000, contrary=0.3)
    result = zones_of(city)
    assert adjusted_rand_score(city.zones, result.meters["zone"].fillna(0)) >= 0.85
    assert result.structure_p == 0.001
    # Knowing the true zones, 70% of homes would be guessed right.
    assert 0.6 < result.holdout.loc["zones", "accuracy"] < 0.76
    assert result.holdout.loc["commonest type", "accuracy"] < 0.45
    # Three types of like shares, guessed at random.
    assert result.holdout.loc["shuffled zones", "f_score"] == pytest.approx(1 / 3, abs=0.02)
    assert "meters better than chance" in holdout_finding(result.holdout)
    assert_sound(result, [city.river])


def test_real_zones_beat_the_best_chance_zone(town):
    assert (zones_of(town, test_zones=True).zones["p_value"][:3] == 0.005).all()


def test_random_types_get_no_border_but_the_river(town):
    result = zones_of(town, shuffled(town.types))
    assert len(result.zones) == 2
    assert "no border was drawn" in result.notes[-1]
    assert result.structure.observed == pytest.approx(result.structure.by_chance, abs=0.03)


def test_held_out_types_do_not_leak_into_their_zones(town):
    result = zones_of(town, shuffled(town.types), rule="strict", min_meters=1)
    assert (result.zones["purity"] == 1).all()
    assert result.holdout.loc["zones", "accuracy"] < 0.55
    assert "no better than chance" in holdout_finding(result.holdout)


def test_guesses_at_random_beat_shuffled_zones_half_the_time_and_rarely_clearly(monkeypatch):
    monkeypatch.setattr("geoload.spatial.holdout.SHUFFLES", 39)
    rng, wins, claims = np.random.default_rng(0), 0, 0
    for truth, guess in rng.choice(3, (200, 2, 60), p=[0.6, 0.3, 0.1]):
        by_chance, p_value = _dealt_out(guess, np.eye(3)[truth], rng)
        wins += _scores(guess[None], np.eye(3)[truth])[0, 4] > by_chance[4]
        claims += p_value <= 0.05
    assert 75 <= wins <= 115
    assert claims <= 16


def test_the_structure_test_raises_about_five_false_alarms_in_a_hundred():
    rng, graph = np.random.default_rng(0), lattice(10, meters=4)
    maps = np.eye(3)[rng.choice(3, (200, 100), p=[0.6, 0.3, 0.1])]
    assert 3 <= sum(structure_test(graph, SiteLoads(shares), rng).found for shares in maps) <= 18


@pytest.mark.parametrize(("rule", "maps"), [(Rule("strict", 5), 20), (Rule("smooth", 5, 4), 6)])
def test_chance_zones_are_rarely_called_real(rule, maps):
    rng, graph = np.random.default_rng(0), lattice(10)
    best = [
        zone_p_values(graph, loads, rule.zones(graph, loads), rule, rng).min()
        for loads in map(SiteLoads, np.eye(2)[rng.integers(2, size=(maps, 100))])
    ]
    assert np.count_nonzero(np.array(best) <= 0.05) <= maps / 5
    assert 0.15 < np.median(best) < 0.85


def test_meters_that_share_a_site_are_no_evidence_of_structure(meters_at):
    meters = meters_at(GRID.repeat(5, axis=0))
    types = pd.Series(np.random.default_rng(1).integers(3, size=400).repeat(5), meters.index)
    assert partition(meters, types, test_zones=False).structure_p > 0.05


def test_a_minority_that_stands_out_names_its_zone(meters_at):
    meters, estate = meters_at(GRID.repeat(5, axis=0)), (GRID < 300).all(axis=1).repeat(5)
    types = pd.Series(np.where(estate & (np.arange(2000) % 5 < 2), "night", "day"), meters.index)
    zones = partition(meters, types, test_zones=False).zones
    assert zones["type"].tolist() == ["day", "night"]
    assert 0.25 < zones["purity"][1] == zones["share_night"][1] <= 0.4


def test_strict_zones_are_unbroken_runs(meters_at):
    meters = meters_at([(20 * at, 0) for at in range(18)])
    result = partition(meters, pd.Series(list("aaaaaaabbaaaaaabbb"), meters.index), rule="strict")
    assert result.meters["zone"].fillna(0).tolist() == [1] * 7 + [0] * 2 + [2] * 6 + [0] * 3
    assert result.holdout.empty


def test_every_number_of_zones_in_the_stated_range_can_be_had(town, assert_sound):
    with pytest.raises(InputError, match=r"only 2 to \d+ zones") as refusal:
        zones_of(town, n_zones=10**9)
    most = int(re.search(r"to (\d+) zones", str(refusal.value))[1])
    for n_zones in (2, 3, 20, most):
        result = zones_of(town, n_zones=n_zones)
        assert len(result.zones) == n_zones
        assert_sound(result, [town.river])
    for n_zones in (1, most + 1):
        with pytest.raises(InputError, match=f"only 2 to {most} zones"):
            zones_of(town, n_zones=n_zones)


def test_row_order_changes_nothing(town):
    mixed = town.meters.sample(frac=1, random_state=0)
    first, second = zones_of(town), partition(mixed, town.types, town.river, test_zones=False)
    assert_geodataframe_equal(first.zones, second.zones)
    pd.testing.assert_frame_equal(first.holdout, second.holdout)
    assert second.meters.index.equals(mixed.index)


def test_meters_without_type_or_location_keep_their_row_and_get_a_reason(meters_at, assert_sound):
    meters = meters_at(GRID[:30]).assign(feeder="F1")
    meters.loc["m0", "geometry"] = None
    result = partition(meters, pd.Series(7, meters.index[:-1]))
    assert result.excluded["reason"].tolist() == ["no coordinates", "no load type"]
    assert list(result.meters) == ["geometry", "feeder", "type", "zone"]
    assert result.zones["share_7"].tolist() == [1]
    assert_sound(result)


def test_holdout_scores_agree_with_scikit_learn():
    truth, guess = np.random.default_rng(0).integers(3, size=(2, 60))
    accuracy, precision, recall, _, f_score, _ = _scores(guess[None], np.eye(3)[truth])[0]
    expected = precision_recall_fscore_support(truth, guess, average="macro")[:3]
    assert (precision, recall, f_score) == pytest.approx(expected)
    assert accuracy == np.mean(truth == guess)


def test_bad_types_and_options_are_explained(town):
    for options, message in [
        ({"types": town.types.reset_index(drop=True)}, "No id of the types"),
        ({"types": pd.Series(range(600), town.types.index)}, "limit is 100"),
        ({"commercial": pd.Series("no", town.types.index)}, "True and False"),
        ({"rule": "loose"}, "--zone-rule"),
        ({"min_meters": 0}, "--min-meters"),
        ({"rule": "strict", "n_zones": 2}, "strict rule finds exactly"),
    ]:
        with pytest.raises(InputError, match=message):
            zones_of(town, **options)


@pytest.mark.parametrize("gone", [0, 7])
def test_an_earlier_mesh_changes_no_zone(town, gone):
    earlier, types = zones_of(town), town.types.iloc[gone:]
    fresh, quick = zones_of(town, types), zones_of(town, types, mesh=earlier.mesh, details=False)
    assert (quick.mesh.triangles is earlier.mesh.triangles) == (not gone)
    assert_geodataframe_equal(quick.zones, fresh.zones)
    assert quick.meters["zone"].equals(fresh.meters["zone"])
    assert quick.links.empty
