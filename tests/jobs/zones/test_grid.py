"""The grid's options from files to a result folder, and back into a backtest."""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from geoload.core.errors import InputError
from geoload.jobs.known_zones import KnownZones
from geoload.jobs.zones.workflow import run_zones
from tests.builders import town

OPTIONS = {"k": 2, "method": "euclidean"}


def test_a_backtest_redraws_a_saved_result_on_its_grid_from_earlier_load(tmp_path):
    readings, meters, river = town()
    readings.loc[readings["timestamp"] >= "2024-01-22", "kW"] *= 1.8
    meters["feeder"] = np.where(meters.index < 40, "01", "02")
    meters.loc[0, "feeder"] = None
    lines = [[(499_990, y), (500_310, y)] for y in 5_000_000 + np.array([20, 80, 170, 230])]
    gpd.GeoSeries(shapely.linestrings(lines), crs=32632).to_file(tmp_path / "cables.gpkg")
    grid = {"within": "feeder", "network": tmp_path / "cables.gpkg", "max_peak_kw": 30}
    study = run_zones(readings, meters, [river], compare_rules=True, **grid, **OPTIONS)
    study.save(tmp_path / "out")
    assert study.zones.zones["peak_kw"].max() <= 30
    assert len(pd.read_csv(tmp_path / "out" / "rules.csv")) == 6

    earlier = study.repaired.readings.between(end=pd.Timestamp("2024-01-22"))
    then = run_zones(earlier, meters, [river], **grid, **OPTIONS).zones
    assert len(then.zones) < len(study.zones.zones)
    for source in (study.zones, tmp_path / "out"):
        redrawn = KnownZones.of(source).redrawn(replace(study.repaired, readings=earlier))
        assert redrawn["zone"].to_dict() == then.meters["zone"].to_dict()


def test_a_missing_column_is_named_before_the_readings_are_read():
    with pytest.raises(InputError, match='no column "feeder"'):
        run_zones("absent.csv", town(7)[1], within="feeder")


def test_a_finding_about_a_barrier_names_its_file(tmp_path):
    readings, meters, river = town(7)
    river.iloc[:0].to_file(tmp_path / "canal.gpkg")
    notes = run_zones(readings, meters, [river, tmp_path / "canal.gpkg"], **OPTIONS).zones.notes
    assert "Barrier layer 2 (canal.gpkg) is empty." in notes
