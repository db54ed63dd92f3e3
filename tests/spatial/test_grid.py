"""Zones that fit the grid, and PySAL both ways. All maps are synthetic."""

import libpysal
import numpy as np
import pandas as pd
import pytest
import shapely
from shapely import LineString

from geoload.core.errors import InputError
from geoload.core.readings import Readings
from geoload.jobs.zones.zone_layers import find_zones
from geoload.sample.planted import planted_city
from geoload.spatial import neighbour_graph


def zones_of(meters, *args, types=None, **options):
    types = pd.Series(0, meters.index) if types is None else types
    return find_zones(meters, types, *args, test_zones=False, **options)


def loads(ids, seed=0):
    """Two days of spiky load. Every seventh home exports for half of the time."""
    kw = np.random.default_rng(seed).exponential(0.5, (48, len(ids))).astype(np.float32)
    kw[:24, ::7] *= -2
    return pd.DataFrame(kw, pd.date_range("2024-01-01", periods=48, freq="h"), ids)


def street(y, start=0, homes=20):
    return [(start + 10 * n, y) for n in range(homes)]


def sizes(result):
    return result.zones["meters"].tolist()


@pytest.mark.parametrize("seed", range(12))
def test_every_zone_is_connected_and_within_all_its_limits(seed, assert_sound):
    rng, city = np.random.default_rng(seed), planted_city(250, contrary=0.15, seed=seed)
    least, kw = int(rng.integers(1, 7)), loads(city.meters.index, seed)
    most, peak_kw = int(rng.integers(2 * least, 40)), rng.uniform(9, 20)
    feeder = (city.meters.geometry.x // 300).astype(int)
    rule = ["smooth", "strict", "ward"][seed % 3]
    result = zones_of(
        city.meters,
        [city.river],
        types=city.types,
        rule=rule,
        min_meters=least,
        max_meters=most,
        max_peak_kw=peak_kw,
        readings=Readings.from_frame(kw),
        within=feeder,
    )
    zone = result.meters["zone"]
    assert_sound(result, [city.river], least)
    assert zone.notna().mean() > (0.6 if rule == "strict" else 0.95)
    assert zone.value_counts().max() <= most
    assert kw.T.groupby(zone).sum().to_numpy().max() <= peak_kw
    assert feeder.groupby(zone).nunique().max() == 1
    assert rule != "strict" or (result.zones["purity"] == 1).all()


def test_the_peak_is_coincident_and_not_a_sum_of_peaks(meters_at):
    meters = meters_at(street(0))
    kw = pd.DataFrame(np.eye(20), pd.date_range("2024", periods=20, freq="h"), meters.index)
    assert sizes(zones_of(meters, max_peak_kw=1, readings=Readings.from_frame(kw))) == [20]
    together = Readings.from_frame(kw * 0 + 1)
    assert sizes(zones_of(meters, max_peak_kw=5, readings=together)) == [5] * 4


@pytest.mark.parametrize("n_zones", [12, 20])
def test_an_exact_number_of_zones_is_met_within_the_limit(n_zones, assert_sound):
    city = planted_city(300, contrary=0.1)
    result = zones_of(city.meters, [city.river], types=city.types, n_zones=n_zones, max_meters=30)
    assert_sound(result, [city.river])
    assert len(sizes(result)) == n_zones
    assert max(sizes(result)) <= 30
    assert result.excluded["reason"].str.contains("inside a barrier").all()


def test_limits_that_cannot_be_met_name_the_sites_and_the_limit(meters_at):
    meters = meters_at(street(0) + [(0, 0)] * 9)
    with pytest.raises(InputError, match=r'"m0".* 10 meters, against --max-meters 8'):
        zones_of(meters, max_meters=8)
    kw = loads(meters.index).assign(m7=99.0)
    with pytest.raises(InputError, match=r'"m7".* 99.00 kW, against --max-peak-kw 50'):
        zones_of(meters, max_peak_kw=50, readings=Readings.from_frame(kw))
    with pytest.raises(InputError, match=r"--n-zones is 2.*--max-meters 10 is 3"):
        zones_of(meters, max_meters=10, n_zones=2)
    with pytest.raises(InputError, match="below --min-meters 5"):
        zones_of(meters, max_meters=4)
    with pytest.raises(InputError, match="Pass readings"):
        zones_of(meters, max_peak_kw=50)


def test_meters_that_fit_in_no_zone_are_named_and_the_rest_keep_theirs(meters_at):
    result = zones_of(meters_at(street(0, homes=7)), max_meters=6)
    assert sizes(result) == [6]
    assert result.excluded["reason"].item().endswith("--min-meters 5 and --max-meters 6")
    assert result.excluded["meter_id"].item() in result.notes[0]


def test_limits_do_not_make_random_types_look_distinct():
    city = planted_city(200, contrary=2 / 3)
    readings = Readings.from_frame(loads(city.meters.index))
    result = find_zones(city.meters, city.types, max_peak_kw=18, readings=readings)
    assert len(result.zones) > 5
    assert result.zones["p_value"].min() > 0.05


def test_within_gives_a_reason_for_empty_values_and_for_a_mixed_site(meters_at):
    feeders = ["a"] * 10 + ["b "] + ["b"] * 7 + [None, " ", "a", "b"]
    meters = meters_at(street(0) + [(0, 0)] * 2).assign(Feeder=feeders)
    result = zones_of(meters, within="feeder")
    assert result.zones[["within", "meters"]].to_numpy().tolist() == [["a", 11], ["b", 8]]
    reasons = result.excluded.set_index("meter_id")["reason"]
    assert reasons.str.contains("empty").to_dict() == {"m18": True, "m19": True, "m21": False}
    with pytest.raises(InputError, match=r'no column "district".*Feeder'):
        zones_of(meters, within="district")


@pytest.mark.parametrize("crs", [32632, 4326])
@pytest.mark.parametrize(
    ("joint", "expected"),
    [
        ([(95, -20), (95, 60)], [40]),
        ([(95, 0), (95, 40)], [40]),
        ([(95, 1), (95, 39)], [40]),
        ([(95, 0), (95, 30)], [20, 20]),
    ],
    ids=["crossing", "mid-segment", "nearly", "in pieces"],
)
def test_zones_follow_the_network(joint, expected, crs, meters_at, layer, assert_sound):
    meters = meters_at(street(3) + street(37), crs)
    lines = [[(-5, 0), (200, 0)], [(-5, 40), (200, 40)], joint]
    result = zones_of(meters, network=layer(*map(LineString, lines)))
    assert_sound(result)
    assert sizes(result) == expected


def test_a_barrier_cuts_the_network_and_the_way_to_it(meters_at, layer, assert_sound):
    meters = meters_at(street(3) + street(12) + street(900, homes=5))
    rivers = layer(LineString([(95, -50), (95, 90)]), LineString([(-50, 8), (250, 8)]))
    network = layer(LineString([(0, 0), (200, 0)]), LineString([(0, 60), (200, 60)]))
    result = zones_of(meters, [rivers], network=network)
    assert_sound(result, [rivers])
    assert sizes(result) == [10] * 4
    assert result.excluded["reason"].str.contains("network is within 250 m").tolist() == [True] * 5


def test_two_feeders_in_one_street_each_make_a_zone(meters_at, layer, assert_sound):
    meters = meters_at(street(3) + street(-3, start=4)).assign(feeder=[1] * 20 + [2] * 20)
    network = layer(LineString([(0, 0), (200, 0)]), LineString([(77, -30), (77, 30)]))
    result = zones_of(meters, network=network, within="feeder")
    assert_sound(result)
    assert sizes(result) == [20, 20]


def test_holding_sites_out_does_not_break_a_street(meters_at, layer):
    meters = meters_at(street(3, homes=200))
    types = pd.Series([0] * 120 + [1] * 80, meters.index)
    network = layer(LineString([(0, 0), (2000, 0)]))
    result = zones_of(meters, types=types, network=network, min_meters=40)
    assert result.holdout.loc["zones", "accuracy"] >= 0.9


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        (LineString([(0, 5000), (90, 5000)]), "No meter is within 250 m"),
        (LineString([(0, 5e5), (90, 5e5)]), "The network lies over 100 km"),
        (shapely.box(0, 0, 9, 9), "holds no lines"),
    ],
)
def test_an_unusable_network_is_refused(shape, message, meters_at, layer):
    with pytest.raises(InputError, match=message):
        zones_of(meters_at(street(3)), network=layer(shape))


def test_a_graph_goes_out_to_pysal_and_comes_back():
    city = planted_city(200, contrary=0.1)
    result = zones_of(city.meters, [city.river], types=city.types)
    assert result.graph == neighbour_graph(city.meters, [city.river])
    assert result.graph.n_components - len(result.graph.isolates) == 2
    again = zones_of(city.meters, types=city.types, graph=result.graph)
    assert again.meters["zone"].equals(result.meters["zone"])


def test_a_given_graph_sets_the_neighbours_and_barriers_still_hold(meters_at, layer):
    meters = meters_at(street(0) + street(40))
    graph = libpysal.graph.Graph.build_distance_band(meters, 15)
    river = layer(LineString([(95, -20), (95, 20)]))
    assert sizes(zones_of(meters, [river], graph=graph)) == [20, 10, 10]
    with pytest.raises(InputError, match="No id of the graph"):
        zones_of(meters.add_prefix("x", axis=0), graph=graph)


def test_max_p_fills_both_banks_and_repeats_itself(assert_sound):
    city = planted_city(50, contrary=0.1)
    first, second = (
        zones_of(city.meters, [city.river], types=city.types, rule="max-p", min_meters=6)
        for _ in range(2)
    )
    assert_sound(first, [city.river], 6)
    assert len(first.zones) >= 5
    assert first.excluded.empty
    assert first.meters["zone"].equals(second.meters["zone"])


def test_a_map_too_large_for_max_p_is_refused():
    with pytest.raises(InputError, match="up to 1,000 sites, and there are 1,001"):
        zones_of(planted_city(1001).meters, rule="max-p")


def test_compared_rules_score_as_each_does_alone():
    city = planted_city(100, contrary=0.1, blocks=2)
    compared = zones_of(city.meters, [city.river], types=city.types, compare_rules=True).comparison
    rules = ["smooth", "strict", "ward", "max-p"]
    assert compared.index.tolist() == [*rules, "commonest type", "shuffled zones"]
    for rule in ("smooth", "ward"):
        alone = zones_of(city.meters, [city.river], types=city.types, rule=rule).holdout
        assert compared.loc[rule, alone.columns].tolist() == alone.loc["zones"].tolist()
