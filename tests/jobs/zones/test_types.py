"""The options of the types, as the zones' job and the jobs after it see them."""

import geopandas as gpd
import pandas as pd

import geoload as gl
from geoload.sample import sample_street
from tests.conftest import ROOT

RELEASED = ROOT / "tests/released"


def finding(result, code):
    return next((found for found in result.contents().findings if found.code == code), None)


def test_a_street_of_one_habit_is_told_so():
    readings, meters = sample_street()
    study = gl.run_zones(readings.select(meters.index[:20]), meters[:20])
    assert "share one habit (evening peak)" in finding(study, "load_types")


def test_own_names_reach_the_files_and_a_later_job_draws_the_types_again(tmp_path):
    readings, meters = sample_street()
    gl.run_zones(readings, meters[:36], type_names="cooks, heaters").save(tmp_path / "named")
    names = pd.read_csv(tmp_path / "named/types.csv")["description"].tolist()
    assert names == ["cooks", "heaters"]
    zones = gpd.read_file(tmp_path / "named/zones.gpkg", layer="zones")
    assert set(zones["type_name"]) == set(names)
    assert gl.run_confidence(readings, tmp_path / "named", refits=2).meters["type_conf"].min() == 1


def test_a_number_that_the_data_chose_is_not_handed_to_a_backtest():
    readings, meters = sample_street()
    weeks = gl.typical_weeks(readings)
    for k in (None, 2):
        types = gl.cluster_profiles(weeks, k=k)
        assert (types.k, gl.find_zones(meters, types).recipe.k) == (2, k)


def test_the_papers_preset_has_three_types_of_weeks_from_0_to_1():
    types = gl.run_zones(
        *sample_street(), preset="paper", compare_methods=False, method="euclidean"
    ).types
    assert (types.k, types.gamma, types.scaling) == (3, 1, "range")


def test_a_released_result_is_compared_with_a_new_one_by_shape():
    meters = gpd.read_file(RELEASED / "result/zones.gpkg", layer="meters")[["meter_id", "geometry"]]
    new = gl.run_zones(RELEASED / "readings.parquet", meters)
    compared = gl.run_compare(RELEASED / "result", new)
    assert compared.types["correlation"].min() > 0.99
    assert set(compared.meters["change"]) == {"same"}
    assert finding(compared, "scaled_differently")
    assert not finding(gl.run_compare(new, new), "scaled_differently")
