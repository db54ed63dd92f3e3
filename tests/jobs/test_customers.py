import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from typer.testing import CliRunner

import geoload as gl
from geoload.cli.app import app
from geoload.core.errors import InputError
from geoload.jobs.addresses.workflow import run_addresses
from geoload.jobs.hotspots.local_moran import find_hotspots
from geoload.jobs.hotspots.workflow import run_hotspots
from geoload.jobs.unusual.ranking import rank_unusual
from geoload.jobs.unusual.workflow import run_unusual
from geoload.sample import sample_city
from geoload.sample.planted import planted_city
from geoload.spatial.weights import linked_sites
from tests.builders import town

EVENING_HOME, RIVER = (500_045, 5_000_045), (500_045, 5_000_125)


@pytest.fixture(scope="module")
def place():
    """The north bank uses thrice as much. 005 is a hidden shop, 039 a marked one."""
    table, meters, river = town()
    time = table["timestamp"].dt
    shops = table["meter_id"].isin(["005", "039"])
    table.loc[shops, "kW"] = 0.2 + 2.0 * (time.hour.between(9, 16) & (time.day_of_week < 6))
    table.loc[table["meter_id"] >= "040", "kW"] *= 3
    meters = gl.read_meters(meters)
    types = pd.Series(np.arange(80) % 40 // 20, meters.index)
    marked = pd.Series(meters.index == "039", meters.index)
    zones = gl.find_zones(
        meters, types, [river], rule="strict", commercial=marked, test_zones=False
    )
    return table, zones


def points(*xy, **columns):
    shapes = [at and shapely.Point(at) for at in xy]
    return gpd.GeoDataFrame(columns, geometry=shapes, crs=32632).to_crs(4326)


def test_a_hidden_shop_is_the_only_lead_and_a_marked_one_is_none(place):
    study = run_unusual(*place)
    assert study.ranking.query("lead").index.tolist() == ["005"]
    assert "2.20 kW on weekdays from 9 to 17, against 0.20" in study.ranking["evidence"]["005"]
    assert study.customers.excluded.set_index("meter_id")["code"].to_dict() == {"039": "commercial"}


def test_shops_planted_in_the_sample_city_top_the_ranking():
    city = sample_city(hidden_shops=12)
    homes = gl.read_meters(city.meters).query("not commercial")
    weeks = gl.typical_weeks(gl.clean(gl.read_readings(city.readings)).readings, scale=False)
    weeks = weeks.groupby("meter_id").mean().filter(homes.index, axis=0)
    top = rank_unusual(weeks, homes["district"]).head(len(weeks) // 20)
    assert (homes["habit"][top.index] == "shop").sum() >= 0.8 * 12


def test_size_and_shape_are_judged_against_the_meters_own_zone():
    evening = np.tile(np.where(np.arange(24) >= 19, 2.0, 0.3), 7)
    weeks = pd.DataFrame([evening] * 20 + [8 * evening] * 20)
    weeks.iloc[:3] = [8 * evening, evening / 20, np.roll(evening, 6)]
    ranking = rank_unusual(weeks, pd.Series(np.arange(40) // 20))
    assert ranking["sign"].dropna().to_dict() == {0: "high use", 1: "low use", 2: "unlike shape"}
    assert "peak at 01:00, against 19:00" in ranking["evidence"][2]


def test_an_address_gets_its_zones_mean_week_scaled_to_its_bill(place):
    table, zones = place
    bills = [None, "300", "-4", "300", None]
    addresses = points(*[EVENING_HOME] * 3, RIVER, None, Bill=bills).set_axis(list("aabcd"))
    found = run_addresses(table, zones, addresses, bill_column="bill").estimates
    own = table[table["meter_id"] < "020"]
    time = own["timestamp"].dt
    week = own.groupby([time.day_of_week, time.hour])["kW"].mean().to_numpy()
    billed = week / week.sum() * 300 * 7 / 30.4375
    np.testing.assert_allclose(found.weeks_kw(), [week, billed, week], rtol=1e-4)
    assert found.table["type"].iloc[0] == 0
    assert found.table["basis"].tolist()[3:] == ["outside every zone", "no coordinates"]
    assert found.table["week_kwh"].iloc[3:].isna().all()


@pytest.mark.parametrize(
    ("column", "message"), [("use", 'no column "use".*"bill"'), ("bill", 'holds "lots"')]
)
def test_bad_bills_are_named(place, column, message):
    with pytest.raises(InputError, match=message):
        run_addresses(*place, points(RIVER, RIVER, bill=["3", "lots"]), bill_column=column)


def test_a_bill_that_allows_two_readings_is_refused(place):
    with pytest.raises(InputError, match="decimals or thousands"):
        run_addresses(*place, points(EVENING_HOME, bill=["1,200"]), bill_column="bill")


def test_addresses_that_all_lie_outside_still_get_a_result(place, tmp_path):
    findings = run_addresses(*place, points(RIVER)).save(tmp_path / "out")
    assert "Basis for 1 of them: outside every zone." in findings


def test_hot_spots_stop_at_the_river(place):
    meters = run_hotspots(*place).meters
    north, south = meters[meters.index >= "040"], meters[meters.index < "040"]
    assert (north["cluster"] == "hot spot").mean() > 0.8
    assert (south["cluster"] == "cold spot").mean() > 0.8
    assert south["around_kw"].max() < 2.6


def test_random_peaks_rarely_give_a_cluster_even_where_flats_share_one():
    sites = planted_city(300).meters
    meters = pd.concat([sites, sites.rename(index="{}b".format)])
    linked, rng = linked_sites(meters, []), np.random.default_rng(0)
    alarms = 0
    for _ in range(20):
        peaks = pd.Series(np.tile(rng.lognormal(0, 1.5, 300), 2), meters.index)
        peaks = pd.DataFrame({"peak_kw": peaks, "peak_score": peaks})
        alarms += (find_hotspots(peaks, *linked)["q_value"] <= 0.05).any()
    assert alarms <= 3


@pytest.mark.parametrize("run", [run_unusual, run_hotspots])
def test_too_little_to_compare_is_refused(place, run):
    table, zones = place
    with pytest.raises(InputError, match="Only"):
        run(table[table["meter_id"] < "005"], zones)
    with pytest.raises(InputError, match="a week or more"):
        run(table[table["timestamp"] < "2024-01-03"], zones)


def test_the_commands_write_their_layers(place, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    place[0].to_parquet("r.parquet")
    _, meters, river = town()
    gl.run_zones(place[0], meters, [river], method="euclidean", k=2).save("zones")
    points(EVENING_HOME, Zone=["mine"], fid=["x"]).to_parquet("a.parquet")
    for name, more in {"unusual": "", "hotspots": "", "addresses": "--addresses a.parquet"}.items():
        line = f"{name} r.parquet --zones zones --out {name} {more}"
        result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        layer = gpd.read_file(f"{name}/{name}.gpkg", layer=name)
        assert len(layer) == (1 if more else 80)
    assert layer["in_Zone"].tolist() == ["mine"]
    assert pd.read_parquet("addresses/expected_weeks.parquet")["kw"].sum() == pytest.approx(
        layer["week_kwh"].sum()
    )
