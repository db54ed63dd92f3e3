import geopandas as gpd
import pandas as pd
import pytest
import shapely

import geoload as gl

CITIES = {
    "west-london": ("waterways.geojson", {"unit": "Wh", "timezone": "Europe/London"}),
    "sydney": ("water.geojson", {"unit": "MW", "timezone": "Australia/Sydney"}),
}


@pytest.mark.parametrize("city", CITIES)
def test_a_real_citys_saved_zones_are_sound(real_data, tmp_path, city):
    folder, (water, options) = real_data / city, CITIES[city]
    inputs = folder / "readings.parquet", folder / "locations.csv", folder / water
    gl.run_zones(*inputs, stamp="end", **options).save(tmp_path / "out")
    zones, meters, links = (
        gpd.read_file(tmp_path / "out/zones.gpkg", layer=name)
        for name in ("zones", "meters", "links")
    )
    every = set(pd.read_parquet(inputs[0], columns=["meter_id"])["meter_id"].unique())
    every |= set(pd.read_csv(inputs[1])["meter_id"])
    zoned, excluded = meters.dropna(subset="zone"), pd.read_csv(tmp_path / "out/excluded.csv")
    assert sorted([*zoned["meter_id"], *excluded["meter_id"]]) == sorted(every)
    assert len(zoned) >= 0.7 * len(every)

    assert zones.is_valid.all()
    areas = shapely.area(zones.geometry.array).sum()
    assert zones.union_all().area == pytest.approx(areas, rel=1e-9)
    assert zoned.within(zones.set_index("zone").geometry[zoned["zone"]], align=False).all()
    barrier = gpd.read_file(inputs[2]).make_valid().union_all()
    assert not links.intersects(barrier).any()
    assert not zones.intersects(barrier).any()
