"""The user's own districts as zones. Expected figures are sums of the readings by hand."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import geoload as gl
from geoload.forecast import History
from geoload.forecast.neighbours import nearest_in_zone
from geoload.io.formats.district_layers import read_districts
from geoload.jobs.known_zones import KnownZones
from geoload.jobs.zones.map_inputs import load_map
from geoload.jobs.zones.settings import ZonesSettings
from geoload.sample import sample_street

QUICK = {"k": 2, "method": "euclidean"}
READINGS, STREET = sample_street()
KW = READINGS.to_frame().assign(**{"39": 0.5}, blank=np.nan)  # A stuck meter has no load type.
FEEDERS = ["007"] * 17 + ["=1+1"] * 20 + [None, "1.10", "1.1"]


def strip(west, east):
    """A polygon across the street, whose columns of four meters stand 30 m apart from 0."""
    return shapely.box(480_000 + west, 6_059_900, 480_000 + east, 6_060_200)


def layer(crs=32631, **shapes):
    return gpd.GeoDataFrame({"name": [*shapes]}, geometry=[*shapes.values()], crs=32631).to_crs(crs)


def districts_of(districts, meters=STREET, **options):
    return load_map(ZonesSettings.of(readings=KW, meters=meters, districts=districts, **options))


@pytest.fixture(scope="module")
def feeders(tmp_path_factory):
    """A saved run on a table without coordinates, which lists a meter that is not read yet."""
    folder = tmp_path_factory.mktemp("feeders")
    table = pd.DataFrame({"meter_id": STREET.index, "Feeder": FEEDERS, "name": "own", "kva": 25})
    table.loc[40], table.loc[41] = ("new", "007", "own", 25), ("unread", "spare", "own", 25)
    table.loc[42] = "blank", "spare", "own", 25
    table.to_csv(folder / "meters.csv", index=False)
    given = READINGS.from_frame(KW), folder / "meters.csv"
    gl.run(*given, districts="feeder", model="median-days", test_weeks=1, **QUICK).save(
        folder / "out"
    )
    return gl.open_result(folder / "out")


def test_a_column_needs_no_coordinates_and_every_meter_counts_in_its_district(feeders):
    zones = feeders.layer("zones").set_index("name")
    loads = KW.T[:40].groupby(FEEDERS).sum().loc[zones.index]
    assert zones["zone"].to_dict() == {"=1+1": 1, "007": 2, "1.1": 3, "1.10": 4}
    assert zones["meters"].tolist() == [20, 17, 1, 1]
    np.testing.assert_allclose(zones["peak_kw"], loads.max(axis=1), rtol=1e-5)
    np.testing.assert_allclose(zones["energy_kwh"], loads.sum(axis=1), rtol=1e-5)
    assert zones["type"].isna().tolist() == [False, False, True, False]


def test_meters_in_no_district_and_empty_districts_are_listed(feeders):
    codes = feeders.table("excluded").set_index("meter_id")["code"].to_dict()
    assert codes == {
        "37": "no_district",
        "new": "not_in_readings",
        "unread": "not_in_readings",
        "blank": "no_readings",
    }
    empty = feeders.table("empty_districts")
    assert empty[["name", "code"]].to_numpy().tolist() == [["spare", "no_readings"]]


def test_every_file_with_a_zone_has_its_name(feeders, tmp_path):
    readings, results = READINGS.from_frame(KW), [feeders]
    for name, study in {
        "maintenance": gl.run_maintenance(readings, feeders),
        "unusual": gl.run_unusual(readings, feeders),
        "publish": gl.run_publish(feeders),
    }.items():
        study.save(tmp_path / name)
        results.append(gl.open_result(tmp_path / name))
    names = {1: "=1+1", 2: "007", 3: "1.1", 4: "1.10"}
    for result in results:
        tables = [*map(result.table, result.tables), *map(result.layer, result.layers)]
        zoned = [table.dropna(subset="zone") for table in tables if "zone" in table]
        assert zoned
        for table in zoned:
            assert table["name"].tolist() == table["zone"].map(names).tolist()
        assert "=1+1" in (result.folder / "report.html").read_text("utf-8")


def test_small_districts_are_not_published(feeders):
    public = gl.run_publish(feeders)
    assert (public.zones["name"].tolist(), public.withheld) == (["=1+1", "007"], 2)


def test_a_meter_that_is_read_later_joins_its_district(feeders):
    later = READINGS.from_frame(KW.assign(new=KW["00"] * 3))
    weeks = gl.run_maintenance(later, feeders).weeks_kw
    expected = KW.iloc[:, :17].sum(axis=1) + KW["00"] * 3
    assert weeks.loc[2].mean() == pytest.approx(expected.mean(), rel=1e-4)


def test_a_backtest_keeps_the_districts_and_finds_neighbours_without_places(feeders):
    known = KnownZones.of(feeders)
    meters = known.blind_to(READINGS.times[336])
    assert meters["zone"].equals(known.meters["zone"])
    nearest = nearest_in_zone(History(READINGS, meters), READINGS.meter_ids, 2)
    assert nearest[[16, 17, 39]].tolist() == [[15, 14], [18, 19], [-1, -1]]


def test_a_job_that_needs_places_says_so(feeders):
    with pytest.raises(gl.InputError, match="needs the meters' places"):
        gl.run_hotspots(READINGS, feeders)


def test_polygons_keep_their_outlines_and_an_isolated_meter():
    meters = STREET.copy()
    meters.loc["00", "geometry"] = shapely.Point(460_000, 6_060_000)
    wards = layer(west=strip(-25_000, 75), east=strip(75, 300))
    zones = gl.run_zones(READINGS, meters, districts=wards, **QUICK).zones
    assert zones.zones.set_index("name")["meters"].to_dict() == {"east": 28, "west": 12}
    assert zones.zones.geom_equals(wards.geometry[::-1], align=False).all()
    assert zones.zones["area_km2"].tolist() == pytest.approx([0.0675, 7.5225], rel=0.01)
    assert zones.own.zones["meters"].tolist() == [20, 19]


def test_districts_of_a_column_cover_their_meters_also_at_a_shared_point():
    meters = STREET.assign(feeder=["odd", "even"] * 19 + ["odd", "flat"])
    meters.loc[["37", "39"], "geometry"] = meters.geometry["35"]
    zones = gl.run_zones(READINGS, meters, districts="feeder", **QUICK).zones
    outlines = zones.zones.set_index("name").geometry
    assert outlines[meters["feeder"]].contains(meters.geometry, align=False).all()
    assert outlines["odd"].intersection(outlines["even"]).area < 1e-6


@pytest.mark.parametrize("crs", [32631, 4326, "+proj=utm +zone=32 +datum=WGS84 +units=ft"])
def test_a_meter_on_a_border_counts_once_and_one_in_an_overlap_not_at_all(crs):
    shapes = {"b": strip(60, 135), "a": strip(0, 60), "c": strip(105, 195), "far": strip(900, 990)}
    found = districts_of(layer(crs, **shapes)).districts
    assert found.of_meter.value_counts().to_dict() == {"a": 8, "b": 8, "c": 8}
    by_code = found.excluded.groupby("code")
    assert by_code.size().to_dict() == {"no_district": 12, "several_districts": 4}
    assert by_code["reason"].first()["several_districts"] == 'in 2 districts: "b", "c"'
    assert [note.data for note in found.notes] == [{"meters": 4}]
    assert found.outlines.crs == STREET.crs


def test_a_meter_that_a_table_lists_on_two_feeders_is_in_neither():
    table = pd.DataFrame({"meter_id": ["1", "1", "2", "2"], "feeder": [7.0, 8.0, 7.0, 7.0]})
    found = districts_of("feeder", table).districts
    assert found.of_meter.to_dict() == {"2": "7"}
    assert found.excluded["reason"].tolist() == ['in 2 districts: "7", "8"']


def test_unseen_blanks_part_no_district_and_other_spellings_are_pointed_out():
    typed = ["Mill Lane", "Mill\xa0Lane", " Mill  Lane\x00", "mill lane"]
    table = pd.DataFrame({"meter_id": STREET.index, "ward": typed * 10})
    zones = gl.run_zones(READINGS, table, districts="ward", **QUICK).zones
    assert zones.zones[["name", "meters"]].to_numpy().tolist() == [
        ["Mill Lane", 30],
        ["mill lane", 10],
    ]
    assert [note.data for note in zones.notes] == [{"names": ["Mill Lane", "mill lane"]}]


def test_invalid_polygons_are_repaired_and_rows_of_one_name_joined():
    bow_tie = shapely.Polygon([(0, 0), (2, 2), (2, 0), (0, 2)])
    shapes = [bow_tie, shapely.box(5, 0, 6, 1), None, shapely.box(3, 0, 4, 1)]
    wards = gpd.GeoDataFrame({"Name": ["a", "a", "b", None]}, geometry=shapes, crs=4326)
    outlines, notes = read_districts(wards)
    assert outlines.index.tolist() == ["a", "b", "Unnamed, row 4"]
    assert (outlines["a"].area, outlines["a"].is_valid, outlines["b"]) == (3, True, None)
    assert [note.code for note in notes] == [
        *("districts_unnamed", "districts_repaired", "districts_joined")
    ]


@pytest.mark.parametrize(
    ("columns", "name_column", "expected"),
    [
        ({"borough_name": "B", "code": ["E1", "E2"], "WD_NM": ["x", "y"]}, None, ["x", "y"]),
        ({"region": "B", "WD23CD": ["E1", "E2"]}, None, ["E1", "E2"]),
        ({"area": [1.5, 2.5], "id": [7, 9]}, None, ["7", "9"]),
        ({"area": [1.5, 2.5]}, None, ["District 1", "District 2"]),
        ({"name": ["x", "y"], "borough": "B"}, "Borough", ["B"]),
    ],
)
def test_the_column_of_names_is_found(columns, name_column, expected):
    wards = gpd.GeoDataFrame(columns, geometry=[strip(0, 9), strip(9, 20)], crs=32631)
    assert read_districts(wards, name_column)[0].index.tolist() == expected


@pytest.mark.parametrize(
    ("districts", "options", "message"),
    [
        ("feeder", {"n_zones": 3, "within": "feeder"}, "--n-zones and --within cannot apply"),
        ("feeder", {"name_column": "feeder"}, "Leave --name-column out"),
        (None, {"name_column": "feeder"}, "Pass --districts"),
        ("feder", {}, 'neither a file nor a column .* one of "feeder"'),
        (STREET, {}, "holds no polygon"),
        (layer(a=strip(900, 990)), {}, "None of the 40 located meters lies in"),
        (layer(a=strip(0, 90)), {"name_column": "ward"}, 'no column "ward" .* one of "name"'),
        (layer(a=strip(0, 90)), {"meters": pd.DataFrame({"meter_id": [1]})}, "has no coordinates"),
    ],
)
def test_what_cannot_work_is_refused_with_the_remedy(districts, options, message):
    with pytest.raises(gl.InputError, match=message):
        districts_of(districts, **{"meters": STREET.assign(feeder="a")} | options)


def test_layers_keep_the_meters_own_columns_whatever_their_names(feeders, tmp_path):
    assert feeders.layer("meters").loc[0, ["name", "own_name", "kva"]].tolist() == [
        "007",
        "own",
        25,
    ]
    own = {"Zone": "x", "fid": 1, "name": "Mill Lane", "rank": 9, "tags": [["a"]] * 40, "no": "07"}
    gl.run_zones(READINGS, STREET.assign(**own), **QUICK).save(tmp_path / "zones", format="shp")
    gl.run_unusual(READINGS, tmp_path / "zones").save(tmp_path / "unusual")
    kept = {"own_Zone": "x", "own_fid": 1, "name": "Mill Lane", "tags": "['a']", "no": "07"}
    for folder, name, rank in (("zones", "meters", "rank"), ("unusual", "unusual", "own_rank")):
        first = gl.open_result(tmp_path / folder).layer(name).iloc[0]
        assert first[[*kept, rank]].to_dict() == kept | {rank: 9}


def test_a_vast_district_is_published_in_wider_squares(monkeypatch):
    monkeypatch.setattr("geoload.jobs.publish.outlines.MOST_SQUARES", 1000)
    county = layer(4326, county=shapely.box(430_000, 6_010_000, 530_000, 6_110_000))
    study = gl.run_zones(READINGS, STREET, districts=county, **QUICK)
    assert study.zones.zones.geom_type.tolist() == ["MultiPolygon"]
    public = gl.run_publish(study)
    assert (public.grid_m, public.zones.area[0]) == (3200, pytest.approx(1e10, rel=0.1))
    with pytest.raises(gl.InputError, match="--grid-m 100 is too fine"):
        gl.run_publish(study, grid_m=100)
