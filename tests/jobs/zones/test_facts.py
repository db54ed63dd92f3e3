import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

import geoload as gl
from tests.builders import town


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """The town with larger homes on the north bank: its hourly kW, its zones and its folder."""
    table, meters, river = town()
    table.loc[table["meter_id"] >= "060", "kW"] *= 3
    meters["Connected"] = ["9,2"] * 79 + [""]
    out = tmp_path_factory.mktemp("facts") / "out"
    options = {"k": 2, "connected_column": "connected", "model": "last-week", "test_weeks": 0}
    gl.run(table, meters, river, **options).save(out)
    zone = gpd.read_file(out / "zones.gpkg", layer="meters").set_index("meter_id")["zone"]
    return table.pivot(index="timestamp", columns="meter_id", values="kW"), zone, out


def test_zone_facts_equal_direct_sums(saved):
    kw, zone, out = saved
    for row in gpd.read_file(out / "zones.gpkg", layer="zones").itertuples():
        own = kw[zone.index[zone == row.zone]].to_numpy()
        load, city = own.sum(axis=1), kw.to_numpy().sum(axis=1)
        by_hand = {
            "energy_kwh": own.sum(),
            "peak_kw": load.max(),
            "load_fact": load.mean() / load.max(),
            "diversity": own.max(axis=0).sum() / load.max(),
            "kw_meter": own.mean(),
            "peak_share": load[city.argmax()] / city.max(),
            "top_share": own.sum(axis=0).max() / own.sum(),
            "demand_f": load.max() / (20 * 9.2),
            "demand_fc": row.peak_p50 / (20 * 9.2),
        }
        assert {name: getattr(row, name) for name in by_hand} == pytest.approx(by_hand, rel=1e-4)
        assert row.peak_p50 == pytest.approx(load[-168:].max(), rel=0.05)
        assert pd.Timestamp(row.peak_time) == kw.index[load.argmax()]
        assert (row.save_rank == 1) == (zone["070"] == row.zone)


def test_strata_keep_large_and_small_homes_of_a_type_apart(saved):
    kw, zone, out = saved
    strata = pd.read_csv(out / "strata.csv")
    area = strata[strata["zone"].isna()]
    # The homes use about 375 kWh a month, and the larger ones three times that.
    assert sorted(zip(area["band"], area["meters"], strict=True)) == [
        ("1,000 kWh or more", 20),
        ("130 to 500 kWh", 20),
        ("130 to 500 kWh", 40),
    ]
    tuesday = kw[(kw.index.day_of_week == 1) & (kw.index.hour == 3)].iloc[:, 60:]
    (found,) = strata.loc[strata["zone"] == zone["070"], "Tue 03"]
    assert found == pytest.approx(np.mean(tuesday.to_numpy()), abs=1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"connected_column": "fuse"}, "--connected-column"), ({"bands_kwh": "500 130"}, "rising")],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(gl.InputError, match=message):
        gl.run_zones(*town(days=7), k=2, **options)
