import json
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pyogrio
import pytest

ZONES = "zones readings.csv --meters meters.gpkg --barrier river.geojson --k 2"
RUN = ZONES.replace("zones", "run") + " --model median-days"


def summary(folder="out"):
    return json.loads(Path(folder, "summary.json").read_text())


def zone_of(folder="out"):
    return gpd.read_file(f"{folder}/zones.gpkg", layer="meters").set_index("meter_id")["zone"]


def test_the_main_job_finds_the_planted_streets_and_forecasts_every_meter(geoload):
    output = geoload(f"{RUN} --out out").output
    assert "80 of 80 meters (100%) lie in 4 zones" in output
    streets = pd.crosstab(zone_of(), zone_of().index.astype(int) // 20)
    assert sorted(streets.to_numpy().ravel()) == [0] * 12 + [20] * 4
    forecast = pd.read_parquet("out/forecast.parquet")
    assert list(forecast) == ["meter_id", "timestamp", "kw", "kw_p10", "kw_p50", "kw_p90"]
    assert len(forecast) == 80 * 168
    assert forecast["timestamp"].min() == pd.Timestamp("2024-01-29")
    planted_kwh = 80 * 7 * (3 * 2.0 + 21 * 0.3)
    assert summary()["forecast_kwh"] == pytest.approx(planted_kwh, rel=0.02)
    assert summary()["files"] == sorted(path.name for path in Path("out").iterdir())


def test_a_zones_peak_is_that_of_its_meters_together(geoload):
    geoload(f"{ZONES} --out out")
    readings = pd.read_csv("readings.csv", dtype={"meter_id": str})
    by_hand = readings.groupby([readings["meter_id"].map(zone_of()), "timestamp"])["kW"].sum()
    zones = gpd.read_file("out/zones.gpkg", layer="zones").set_index("zone")
    assert zones["peak_kw"].to_dict() == pytest.approx(by_hand.groupby(level=0).max().to_dict())


@pytest.mark.parametrize("ending", ["shp", "geojson", "parquet"])
def test_every_format_keeps_the_fields_of_the_geopackage(geoload, ending):
    geoload(f"{ZONES} --out out --format {ending}")
    read = gpd.read_parquet if ending == "parquet" else gpd.read_file
    for name in ("zones", "meters", "links"):
        whole, other = gpd.read_file("out/zones.gpkg", layer=name), read(f"out/{name}.{ending}")
        assert list(other) == list(whole)
        assert len(other) == len(whole)
        assert (whole.crs, other.crs) == (32632, 4326 if ending == "geojson" else 32632)


def test_the_same_input_gives_the_same_result(geoload):
    geoload(f"{RUN} --out one")
    geoload(f"{RUN} --out two")
    for name in summary("one")["files"]:
        assert Path("one", name).read_bytes() == Path("two", name).read_bytes(), name


def test_a_forecast_can_use_the_zones_of_an_earlier_run(geoload):
    geoload(f"{ZONES} --out zoned")
    geoload("forecast readings.csv --zones zoned --model last-week --out out")
    meters = pd.read_parquet("out/forecast.parquet")
    by_hand = meters.groupby(meters["meter_id"].map(zone_of("zoned")))["kw"].sum()
    by_zone = pd.read_csv("out/zone_forecast.csv").groupby("zone")["kw"].sum()
    assert by_zone.to_dict() == pytest.approx(by_hand.to_dict())
    assert "would be lost" in geoload("forecast readings.csv --zones out --out out", 2).output


def test_the_preset_sets_the_papers_recipe_but_yields_to_options(geoload):
    geoload(
        f"{ZONES} --preset paper --no-drop-loosest --no-compare-methods --radius-m 500 --out out"
    )
    settings = summary()["settings"]
    assert (settings["zone_rule"], settings["min_months"], settings["band"]) == ("strict", 10, 168)
    assert (settings["drop_loosest"], settings["radius_m"], settings["k"]) == (False, 500, 2)


def test_a_run_without_any_zone_still_explains_every_meter(geoload):
    assert "No zone was drawn" in geoload(f"{RUN} --min-meters 81 --format shp --out out").output
    assert len(pd.read_csv("out/excluded.csv")) == 80
    assert pyogrio.read_info("out/zones.shp")["geometry_type"] == "Polygon"


def test_inspect_gives_the_energy_of_a_direct_sum(geoload):
    found = json.loads(geoload("inspect readings.csv --json").stdout)
    assert found["meters"] == 80
    assert found["import_kwh"] == pytest.approx(pd.read_csv("readings.csv")["kW"].sum())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--unit therm", "W, kW, MW"),
        ("--k 0", "--k is 0"),
        ("--gamma nan", "--gamma is nan"),
        ("--n-zones 70", "--n-zones is 70"),
        ("--barrier absent.gpkg", "absent.gpkg"),
        ("--commercial-column shop", 'no column "shop"'),
        ("--radius-m 1", "isolated"),
        ("--timezone Atlantis", "Atlantis"),
    ],
)
def test_bad_input_exits_with_2_and_leaves_nothing(geoload, files, options, message):
    before = set(files.iterdir())
    assert message in geoload(f"{ZONES} {options} --out out", 2).stderr
    assert set(files.iterdir()) == before


def test_an_earlier_result_is_replaced_only_on_request(geoload):
    geoload(f"{ZONES} --out out --format shp")
    assert "--overwrite" in geoload(f"{ZONES} --out out", 2).stderr
    geoload(f"{ZONES} --out out --overwrite")
    assert not Path("out/zones.shp").exists()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_leaves_no_folder_and_no_traceback(files, stop):
    before = set(files.iterdir())
    command = [sys.executable, "-m", "geoload", *RUN.split(), "--out", "out"]
    # A shell that starts the tests in the background makes its children ignore Ctrl-C.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=listen) as process:
        process.stderr.readline()
        process.send_signal(stop)
        errors = process.stderr.read()
    assert (process.returncode, "Traceback" in errors) == (130, False)
    assert set(files.iterdir()) == before


def test_help_loads_no_heavy_library():
    code = "import sys, geoload.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "numba", "matplotlib", "pandas"} & set(loaded)
