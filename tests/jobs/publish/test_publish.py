import geopandas as gpd
import numpy as np
import pytest
import shapely
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from geoload.cli.app import app
from geoload.core.errors import InputError
from geoload.jobs.publish.outlines import coarse_outlines
from geoload.jobs.publish.workflow import run_publish
from geoload.jobs.zones.workflow import run_zones
from tests.builders import town


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    """A result with zones of 20, 20, 20 and 12 meters. One meter dominates the first."""
    readings, meters, river = town()
    readings.loc[readings["meter_id"] == "000", "kW"] *= 5
    for table in (readings, meters):
        table["meter_id"] = "SECRET" + table["meter_id"]
    folder = tmp_path_factory.mktemp("private") / "SECRET000"
    run_zones(readings, meters[:72], [river], k=2, method="euclidean").save(folder)
    zone = gpd.read_file(folder / "zones.gpkg", layer="meters").set_index("meter_id")["zone"]
    energy_kwh = readings.groupby("meter_id")["kW"].sum().reindex(zone.index).groupby(zone)
    return folder, energy_kwh


@settings(max_examples=4, phases=[Phase.generate])
@given(st.integers(2, 20), st.floats(0.07, 1), st.sampled_from(["shp", "geojson", "parquet"]))
def test_only_safe_zones_and_no_meter_id_are_published(
    private, tmp_path_factory, least, most, kind
):
    (folder, energy_kwh), out = private, tmp_path_factory.mktemp("public")
    run_publish(folder, min_meters=least, max_share=most).save(out, format=kind)
    safe = (energy_kwh.size() >= least) & (energy_kwh.max() / energy_kwh.sum() <= most)
    zones = gpd.read_file(out / "zones.gpkg")
    assert sorted(zones["zone"]) == list(safe.index[safe])
    assert gpd.list_layers(out / "zones.gpkg")["name"].tolist() == ["zones"]
    assert not {"top_share", "peak_share", "save_rank", "share_0"} & set(zones)
    assert not any(b"SECRET" in path.read_bytes() for path in out.iterdir())


def test_the_command_takes_its_folder_either_way_but_once(private, tmp_path):
    def call(*words):
        return CliRunner().invoke(app, ["publish", *map(str, words), "--overwrite"])

    for words in ([private[0]], ["--zones", private[0]]):
        assert "Published: 2 zones. Withheld: 2." in call(*words, "--out", tmp_path / "a").output
    assert call("--out", tmp_path / "b").exit_code == 2
    assert call(private[0], "--zones", "other", "--out", tmp_path / "b").exit_code == 2


def test_limits_that_leave_nothing_are_named(private):
    with pytest.raises(InputError, match="4 with under 50 meters"):
        run_publish(private[0], min_meters=50)
    with pytest.raises(InputError, match="--max-share is 15"):
        run_publish(private[0], max_share=15)


def test_a_private_result_is_never_turned_into_a_public_one(private):
    with pytest.raises(InputError, match="private result"):
        run_publish(private[0]).save(private[0], overwrite=True)


def estate(spacing_m, seed):
    """A zone with a hole, and with a lone home far from the rest."""
    xy = (np.mgrid[:30, :30].reshape(2, -1).T + 0.5) * spacing_m
    xy = np.vstack(
        [xy[np.abs(xy - 15 * spacing_m).max(axis=1) > 6 * spacing_m], [60.5 * spacing_m] * 2]
    )
    xy += np.random.default_rng(seed).uniform(-3, 3, xy.shape) + np.array([500_000, 5_000_000])
    meters = gpd.GeoDataFrame({"zone": [1] * len(xy)}, geometry=shapely.points(xy), crs=32632)
    return meters.assign(geometry=meters.buffer(spacing_m, 2)).dissolve(), meters


def test_outlines_show_no_point_hole_or_lone_home():
    (one,), (other,) = (coarse_outlines(*estate(25, seed))[0] for seed in (0, 1))
    assert one.equals(other)
    assert one.equals(shapely.box(500_000, 5_000_000, 500_800, 5_000_800))


def test_squares_grow_where_meters_are_sparse():
    assert coarse_outlines(*estate(200, 0))[1] == 800


def test_one_homes_charger_withholds_its_zones_peak_and_no_other():
    readings, meters, river = town()
    at_night = (readings["meter_id"] == "000") & (readings["timestamp"].dt.hour == 3)
    readings.loc[at_night, "kW"] = 11
    zones = run_zones(readings, meters[:40], [river], k=2, method="euclidean").zones
    peaks_kw = run_publish(zones).zones.set_index("zone")["peak_kw"]
    assert peaks_kw.dropna().tolist() == pytest.approx([20 * 2], rel=0.25)
    assert np.isnan(peaks_kw[zones.meters.loc["000", "zone"]])
