import inspect
import subprocess
import sys

import geopandas as gpd
import matplotlib
import numpy as np
import pandas as pd
import pytest
import shapely

import geoload as gl
from geoload.cluster.methods import METHODS
from geoload.forecast import MODELS
from geoload.jobs.run.settings import RunSettings
from tests.builders import town

matplotlib.use("agg")


def test_the_steps_give_the_zones_of_the_workflow(tmp_path):
    table, layer, river = town()
    cleaned = gl.clean(gl.read_readings(table))
    types = gl.cluster_profiles(gl.typical_weeks(cleaned.readings), k=2)
    nearby = gl.proximity_filter(gl.read_meters(layer))
    zones = gl.find_zones(nearby.meters, types.by_meter, barriers=[river])
    assert zones.meters["zone"].equals(gl.run_zones(table, layer, river, k=2).zones.meters["zone"])
    zones.to_file(tmp_path / "zones.shp")
    assert list(gpd.read_file(tmp_path / "zones.shp")["meters"]) == [20] * 4
    assert {"1", "2", "3", "4"} < {text.get_text() for text in zones.plot().texts}


def test_types_with_long_names_fit_a_shapefile(tmp_path):
    meters = gl.read_meters(town()[1])
    types = pd.Series(np.repeat(["heating, gas", "heating, wood"], 40), meters.index)
    gl.find_zones(meters, types).to_file(tmp_path / "zones.shp")
    written = gpd.read_file(tmp_path / "zones.shp").set_index("type")
    assert written.loc["heating, wood", "share_1"] == 1


def test_every_meter_is_in_a_zone_or_excluded_once():
    table, meters, river = town()
    table.loc[table["meter_id"] == "001", "kW"] = 0.0
    table = table[table["meter_id"] != "002"].replace({"meter_id": {"003": "3"}})
    meters.loc[4, "geometry"] = None
    meters.loc[5, "geometry"] = shapely.Point(520_000, 5_000_000)
    meters["Use"] = np.where(meters.index == 6, "Commercial", None)
    zones = gl.run_zones(table, meters, river, k=2, commercial_column="use").zones
    stages = dict(zip(zones.excluded["meter_id"], zones.excluded["stage"], strict=True))
    assert len(stages) == len(zones.excluded)
    assert stages == {
        **{"001": "cleaning", "002": "matching", "003": "matching", "3": "matching"},
        **{"004": "location", "005": "proximity", "006": "commercial"},
    }
    assert set(zones.meters.dropna(subset="zone").index) == set(meters["meter_id"]) - set(stages)
    assert 'which has "003"' in zones.excluded.set_index("meter_id").loc["3", "reason"]


def test_barriers_that_leave_no_zone_are_refused_with_the_cause():
    _, layer, river = town()
    meters = gl.read_meters(layer)
    types = pd.Series(0, meters.index)
    with pytest.raises(gl.InputError, match=r"leave no zone: they cover 80 meters\."):
        gl.find_zones(meters, types, [river.buffer(500)])
    with pytest.raises(gl.InputError, match="part 80 meters into groups of fewer than 50"):
        gl.find_zones(meters, types, [river], min_meters=50)


def test_a_study_of_the_mapped_meters_alone_holds_in_later_jobs(tmp_path):
    table, meters, _ = town()
    found = gl.run_zones(table, meters[20:60], k=2, mapped_only=True).save(tmp_path / "zones")
    assert any(one.startswith("40 of 40 chosen meters (100%)") for one in found)
    later = gl.forecast_load(table, tmp_path / "zones", model="last-week", test_weeks=0)
    last_week = table[table["meter_id"].between("020", "059")].tail(40 * 168)
    assert later.area["kw"].sum() == pytest.approx(last_week["kW"].sum(), rel=0.01)


def test_lost_leading_zeros_are_named_as_the_cause():
    table, meters, _ = town()
    with pytest.raises(gl.InputError, match=r'"001" against "1".*leading zeros'):
        gl.run_zones(table, meters.assign(meter_id=range(1, 81)))


def test_too_short_a_history_is_named_as_the_cause():
    with pytest.raises(gl.InputError, match=r"too short a history.*\(80\)"):
        gl.run_zones(*town(days=3))


def test_the_papers_filters_drop_changing_meters_and_the_loosest_type():
    table, meters, river = town(days=60)
    changing = (table["meter_id"] == "000") & (table["timestamp"].dt.month == 2)
    table.loc[changing, "kW"] = table.loc[changing, "kW"].shift(7).bfill()
    noisy = table["meter_id"].astype(int) % 40 >= 20
    table.loc[noisy, "kW"] += np.random.default_rng(0).uniform(0, 1, noisy.sum())
    study = gl.run_zones(
        table, meters, river, k=2, scaling="range", stable_only=True, drop_loosest=True
    )
    reasons = study.zones.excluded.set_index("meter_id")["reason"]
    assert "changes" in reasons.pop("000")
    assert set(reasons.index) == set(table.loc[noisy, "meter_id"])


def test_the_sweep_finds_the_planted_number_of_types():
    table, meters, river = town(days=14)
    for shift, ids in [(5, ["000", "001", "002", "003", "004"]), (12, ["040", "041", "042"])]:
        rows = table["meter_id"].isin(ids)
        table.loc[rows, "kW"] = np.roll(table.loc[rows, "kW"], -shift * len(ids))
    study = gl.run_zones(table, meters, river, sweep=True)
    assert (study.types.k, len(study.contents().files["sweep.csv"])) == (4, 18)


def test_the_settings_agree_with_the_steps():
    options = {option.name: option for option in RunSettings.options()}
    assert set(options["method"].choices) == set(METHODS)
    assert set(options["model"].choices) == set(MODELS)
    for step in (
        gl.read_readings,
        gl.clean,
        gl.cluster_profiles,
        gl.proximity_filter,
        gl.find_zones,
    ):
        for name, parameter in inspect.signature(step).parameters.items():
            if name in options and parameter.default is not parameter.empty:
                assert options[name].default == parameter.default, name


def test_one_faulty_meter_is_excluded_for_its_own_reason_and_stops_no_other():
    table, meters, river = town()
    table = table.rename(columns={"kW": "kWh"})
    register = table["meter_id"] == "001"
    table.loc[register, "kWh"] = table.loc[register, "kWh"].cumsum()
    table = table[(table["meter_id"] != "002") | (table["timestamp"].dt.hour == 0)]
    places = meters.to_crs(4326)
    places = pd.DataFrame(
        {"id": places["meter_id"], "lon": places.geometry.x, "lat": places.geometry.y}
    )
    places.loc[3, "lat"] = 451
    places.loc[4, "id"] = "x4"
    study = gl.run_zones(table, places, river, k=2)
    assert study.zones.excluded.set_index("meter_id")["reason"].to_dict() == {
        "001": "its values keep rising like a register: see --cumulative",
        "002": "it has a reading every 24 h, not every hour",
        "003": "coordinates are impossible in the layer's CRS",
        "004": "not in the meter layer",
        "x4": "not in the readings",
    }
    assert any('lacks ("004")' in finding for finding in study.contents().findings)


def test_a_small_job_waits_for_no_library_that_it_can_do_without():
    script = "import sys, geoload.jobs.zones.workflow; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"matplotlib", "sklearn", "scipy.stats", "geoload.forecast"} & {*loaded}


def test_the_preset_gives_the_papers_tables_as_counted_by_hand(tmp_path):
    """Six months need five complete ones in a row. One half of the street is the looser type."""
    table, meters, river = town(days=182)
    month, number = table["timestamp"].dt.month, table["meter_id"].astype(int)
    changing, noisy = (number == 0) & (month == 2), number % 40 >= 20
    table.loc[changing, "kW"] = table.loc[(number == 39) & (month == 2), "kW"].to_numpy()
    table.loc[noisy, "kW"] += np.random.default_rng(0).uniform(0, 1, noisy.sum())
    table = table[~(number.isin([1, 2]) & (month == 1)) & ~((number == 3) & (month == 3))]
    far = meters["meter_id"] == "039"
    meters.loc[far, "geometry"] = meters.geometry[far].translate(5000)
    study = gl.run_zones(table, meters, river, preset="paper", k=2, band=2)
    study.save(tmp_path / "out")
    by_months, types, sweep = (
        pd.read_csv(tmp_path / "out" / f"{name}.csv") for name in ("constancy", "types", "sweep")
    )
    assert by_months.iloc[:, :3].to_numpy().tolist() == [
        [6, "constant", 76],
        [5, "constant", 2],
        [6, "variable", 1],
    ]
    funnel = types.sort_values("rmse")[["stable", "isolated", "near", "zoned"]]
    assert funnel.to_numpy().tolist() == [[38, 0, 38, 38], [40, 1, 39, 0]]
    assert (len(sweep), study.types.k) == (18, 2)
