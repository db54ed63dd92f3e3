import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from shapely import LineString, Polygon, box

from geoload.core.errors import InputError
from geoload.spatial import partition, proximity_filter

GRID = 50.0 * np.argwhere(np.ones((10, 10)))
RIVER = LineString([(205, -3000), (205, 3000)])


def alike(meters, barriers=(), **options):
    return partition(meters, pd.Series("a", meters.index), barriers, test_zones=False, **options)


@pytest.mark.parametrize("seed", range(16))
def test_zones_are_sound_among_random_barriers(meters_at, layer, assert_sound, seed):
    rng = np.random.default_rng(seed)
    xy = [
        rng.uniform(0, 1000, (200, 2)),
        rng.integers(0, 14, (200, 2)) * 70.0,
        500 + rng.standard_t(2, (200, 2)) * 100,
        np.outer(rng.integers(0, 500, 200), [2.0, 1.0]),
    ][seed % 4]
    crs = [4326, 32632, 3857][seed % 3]
    scribbles = rng.uniform(0, 1000, (2, 4, 2))
    barriers = [layer(LineString(scribbles[0])), layer(Polygon(scribbles[1] / 2), crs=4326)]
    meters = meters_at(xy, crs)
    types = pd.Series(np.where(rng.random(200) < 0.3, 2, xy[:, 0] // 300 % 2), meters.index)
    options = {"rule": ["smooth", "strict"][seed // 8 % 2], "min_meters": 1 + seed % 5}
    result = partition(meters, types, barriers, test_zones=False, **options)
    assert len(result.zones) > 1
    assert_sound(result, barriers, options["min_meters"])


@pytest.mark.parametrize("crs", [32632, 4326])
def test_no_zone_reappears_on_the_far_bank_and_no_bank_is_left_bare(meters_at, layer, crs):
    zones = alike(meters_at(GRID, crs), layer(RIVER)).zones.to_crs(32632)
    river_x = layer(RIVER).total_bounds[0]
    west, east = zones.bounds.sort_values("minx").itertuples()
    assert west.maxx == pytest.approx(river_x - 0.5, abs=0.05)
    assert east.minx == pytest.approx(river_x + 0.5, abs=0.05)
    assert zones["area_km2"].to_numpy() == pytest.approx(zones.area / 1e6, rel=0.01)


@pytest.mark.parametrize(
    "xy", [[(0, 0)] * 6, [(0, 0), (30, 0)] * 3, [(x, x) for x in range(0, 400, 20)]]
)
def test_meters_on_one_point_or_one_line_make_a_zone(meters_at, assert_sound, xy):
    result = alike(meters_at(xy, 4326))
    assert result.zones["meters"].tolist() == [len(xy)]
    assert_sound(result)


def test_meters_centimetres_apart_lie_inside_their_own_zones(meters_at):
    rng = np.random.default_rng(0)
    meters = meters_at([*rng.uniform(0, 0.6, (60, 2)), (300_000, 0)], 4326)
    types = pd.Series(rng.integers(3, size=61), meters.index)
    result = partition(meters, types, rule="strict", min_meters=1, test_zones=False)
    own = result.zones.geometry.to_numpy()[result.meters["zone"].to_numpy(int) - 1]
    assert shapely.contains_properly(own, meters.geometry.to_numpy()).all()


def test_meters_in_or_on_a_barrier_are_listed(meters_at, layer, assert_sound):
    barriers = [layer(RIVER, box(290, 290, 360, 310))]
    result = alike(meters_at([*GRID, (205.03, 20), (206.5, 70)]), barriers)
    assert result.excluded["meter_id"].tolist() == ["m66", "m76", "m100"]
    assert (result.notes[0].code, result.notes[0].data) == ("in_barrier", {"meters": 3})
    assert_sound(result, barriers)


def test_a_barrier_over_everything_leaves_no_zone(meters_at, layer, assert_sound):
    result = alike(meters_at(GRID), layer(box(-9e3, -9e3, 9e3, 9e3)))
    assert result.zones.empty
    assert "No zone was drawn" in result.notes[-1]
    assert_sound(result)


def test_distant_villages_are_separate_zones(meters_at):
    assert alike(meters_at([*GRID, *(GRID[:30] + 3000)])).zones["meters"].tolist() == [100, 30]


def test_untidy_layers_are_repaired_with_a_note(meters_at, layer):
    bow_tie = Polygon([(-40, -40), (140, 140), (140, -40), (-40, 140)])
    untidy = layer(bow_tie, shapely.GeometryCollection([RIVER, shapely.Point(1, 1)]), None)
    result = alike(meters_at(GRID), [untidy.force_3d(7), layer(), layer(box(9e3, 0, 1e4, 9))])
    assert len(result.zones) == 2
    assert {"m1", "m21"} <= set(result.excluded["meter_id"])
    for words in ("1 invalid shape", "1 point", "2 is empty", "3 has nothing near"):
        assert words in " ".join(result.notes)


def test_a_worldwide_barrier_follows_its_parallel(meters_at, layer):
    latitude = layer(shapely.Point(225, 225), crs=4326).y[0]
    parallel = gpd.GeoSeries([LineString([(-179, latitude), (179, latitude)])], crs=4326)
    assert alike(meters_at(GRID), parallel).zones["meters"].tolist() == [50, 50]


def test_a_town_on_the_180th_meridian_is_zoned_in_a_local_crs(assert_sound):
    lon, lat = (GRID / 1e5 + [179.9978, -16.8]).T
    points = gpd.points_from_xy((lon + 180) % 360 - 180, lat)
    meters = gpd.GeoDataFrame(geometry=points, index=map(str, range(100)), crs=4326)
    with pytest.raises(InputError, match="180th meridian"):
        alike(meters)
    result = alike(meters.to_crs(3460))
    assert result.zones["meters"].tolist() == [100]
    assert result.zones["area_km2"].sum() < 1
    assert_sound(result)


def test_misplaced_layers_are_refused(meters_at, layer):
    river = layer(RIVER, crs=4326)
    for barrier, message in [
        (river.set_crs(None, allow_override=True), "layer 1 has no CRS"),
        (river.transform(lambda xy: xy[:, ::-1]), "swapped"),
        (layer(RIVER).set_crs(4326, allow_override=True), "Check its CRS"),
        (layer(shapely.Point(0, 0)), "only points"),
        ("river.gpkg", "not a GeoDataFrame"),
    ]:
        with pytest.raises(InputError, match=message):
            alike(meters_at(GRID), barrier)


def test_a_row_of_shops_parts_zones_but_flats_above_shops_do_not(meters_at, assert_sound):
    street = GRID[:, 0] == 200
    meters = meters_at(GRID)
    result = alike(meters, commercial=pd.Series(street, meters.index))
    assert result.zones["meters"].tolist() == [50, 40]
    assert result.excluded["reason"].tolist() == ["commercial"] * 10
    assert not meters[street].intersects(result.zones.union_all()).any()
    assert_sound(result)
    mixed = meters_at([*GRID, *GRID[street]])
    result = alike(mixed, commercial=pd.Series(True, mixed.index[100:]))
    assert result.zones["meters"].tolist() == [100]


@pytest.mark.parametrize(
    ("city", "layers"),
    [
        ("west-london", ["waterways"]),
        ("west-london", ["waterways", "recreation_grounds"]),
        ("sydney", ["water"]),
    ],
)
def test_real_locations_and_water_give_sound_zones(real_data, assert_sound, city, layers):
    table = pd.read_csv(real_data / city / "locations.csv", index_col="meter_id")
    meters = gpd.GeoDataFrame(table, geometry=gpd.points_from_xy(table.lon, table.lat), crs=4326)
    barriers = [gpd.read_file(real_data / city / f"{name}.geojson") for name in layers]
    stripes = table.lon * 20 // 1 % 3
    result = partition(proximity_filter(meters).meters, stripes, barriers, test_zones=False)
    assert result.zones["meters"].sum() >= 0.7 * len(meters)
    assert_sound(result, barriers)


@pytest.mark.parametrize(
    "lone_x",
    [[1700], [650], [1000, 1750, 2500], [1700, 1710, 1720], range(750, 3000, 300)],
    ids=["one", "one near a town", "three", "a farmstead", "along a road"],
)
def test_lone_meters_join_the_nearer_town_and_never_join_two(meters_at, assert_sound, lone_x):
    block = 50.0 * np.argwhere(np.ones((10, 10)))
    far_m = 1050 if lone_x == [650] else 3100
    lone = [(x, 225) for x in lone_x]
    result = alike(meters_at([*block, *(block + np.array([far_m, 0])), *lone]))
    west, east, between = np.split(result.meters["zone"].to_numpy(), [100, 200])
    assert {*west} | {*east} == {1, 2}
    assert len({*west}) == len({*east}) == 1
    assert between.tolist() == [west[0] if x - 450 < far_m - x else east[0] for x in lone_x]
    assert_sound(result)


def test_a_tight_estate_stays_in_the_sparse_town_around_it(meters_at):
    town = 300.0 * np.argwhere(np.ones((8, 8)))
    estate = 1040 + 10.0 * np.argwhere(np.ones((3, 3)))
    assert alike(meters_at([*town, *estate])).zones["meters"].tolist() == [73]
