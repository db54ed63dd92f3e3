import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from geoload.core.errors import InputError
from geoload.core.readings import Readings, hour_of_week
from geoload.jobs.compare.workflow import run_compare
from geoload.jobs.confidence.bootstrap import agreement, resample_weeks
from geoload.jobs.confidence.workflow import run_confidence
from geoload.jobs.job_list import JOBS
from geoload.jobs.zones.workflow import run_zones
from geoload.prepare.typical import months_of
from geoload.spatial.matching import match_shapes
from tests.builders import town

QUICK = {"k": 2, "method": "euclidean"}


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    readings, meters, river = town()
    folder = tmp_path_factory.mktemp("first") / "zones"
    run_zones(readings, meters, [river], **QUICK).save(folder)
    return folder


def test_resampling_keeps_month_weekday_and_clock_time_across_a_clock_change():
    times = pd.date_range("2024-09-01", "2024-11-30 23:00", freq="h", tz="Europe/London")
    kw = pd.DataFrame(
        {"row": np.arange(len(times)), "slot": times.month * 168 + hour_of_week(times)}
    )
    readings = Readings.from_frame(kw.set_axis(times))
    drawn = resample_weeks(readings, months_of(times), np.random.default_rng(0)).to_frame()
    assert drawn["slot"].tolist() == kw["slot"].tolist()
    assert 0.4 < drawn["row"].nunique() / len(times) < 0.9


def test_agreement_equals_a_count_by_hand():
    meters = pd.DataFrame({"zone": [1, 1, 1, 2, 2, None], "type": 0}, dtype="Int64")
    renamed, moved = (
        meters.assign(zone=[7, 7, 7, 3, 3, 3]),
        meters.assign(zone=[2, 2, 1, 1, 1, None]),
    )
    by_meter, by_zone = agreement(meters, [renamed, moved])
    assert by_meter["confidence"].fillna(-1).tolist() == [1, 1, 0.5, 1, 1, -1]
    assert by_zone["overlap"].tolist() == pytest.approx([(1 + 2 / 3) / 2, 2 / 3])


def test_homes_that_switch_habits_are_unsure_and_steady_ones_sure_on_any_cores(monkeypatch):
    readings, meters, river = town()
    fickle = ["016", "017", "018", "019"]
    kw = readings.pivot(index="timestamp", columns="meter_id", values="kW")
    kw.loc["2024-01-15":, fickle] = kw.loc["2024-01-15":, ["020", "021", "022", "023"]].to_numpy()
    readings = Readings.from_frame(kw)
    zones = run_zones(readings, meters, [river], **QUICK).zones
    monkeypatch.setattr(pa, "cpu_count", lambda: 1)
    found = run_confidence(readings, zones, refits=10)
    assert found.meters.loc[fickle, "confidence"].mean() < 0.9
    assert (found.meters["confidence"].drop(fickle) == 1).all()
    monkeypatch.setattr(pa, "cpu_count", lambda: 3)
    assert run_confidence(readings, zones, refits=10).meters.equals(found.meters)


def test_confidence_job_writes_its_outputs_and_explains_unread_meters(first, tmp_path):
    readings = town()[0].query("meter_id != '000'")
    JOBS["confidence"].execute(readings=readings, zones=first, refits=2, out=tmp_path / "out")
    assert all((tmp_path / "out" / output.file).exists() for output in JOBS["confidence"].outputs)
    assert "000,matching,not in the readings" in (tmp_path / "out/excluded.csv").read_text()


def test_one_week_is_too_little_to_resample(first):
    with pytest.raises(InputError, match="two whole weeks"):
        run_confidence(town(days=10)[0], first)


def test_a_shape_without_a_like_one_stays_unpaired():
    pairs = match_shapes(pd.DataFrame(np.eye(5)[[0, 1]]), pd.DataFrame(np.eye(5)[[3, 4, 0]]))
    assert pairs[["before", "after"]].to_numpy().tolist() == [[0, 2]]


def test_a_result_does_not_differ_from_itself(first):
    found = run_compare(first, first)
    assert set(found.meters["change"]) == set(found.zones["change"]) == {"same"}


def test_planted_changes_are_found_despite_other_k_meters_and_crs(first, tmp_path):
    readings, meters, river = town(seed=1)
    kw = readings.pivot(index="timestamp", columns="meter_id", values="kW")
    moved, noon = ["016", "017", "018", "019"], [f"{n:03}" for n in range(60, 80)]
    kw[moved] = kw[["020", "021", "022", "023"]].to_numpy()
    kw[noon] = np.roll(kw[noon], 10, axis=0)
    meters = meters.replace({"meter_id": {"000": "new"}}).to_crs(4326)
    readings = Readings.from_frame(kw.rename(columns={"000": "new"}))
    run_zones(readings, meters, [river], k=3, method="euclidean").save(tmp_path / "later")

    found = run_compare(first, tmp_path / "later")
    changed = found.meters["change"][found.meters["change"] != "same"].to_dict()
    planted = dict.fromkeys(moved, "type and zone") | dict.fromkeys(noon, "type")
    assert changed == planted | {"000": "removed", "new": "added"}
    assert sorted(found.zones["change"]) == ["meters", "meters", "same", "type"]
    assert found.meters.geometry.x.between(8.9, 9.1).all()
    assert "1 new and 0 gone" in found.save(tmp_path / "out")[2]


def test_zones_without_a_partner_are_new_or_gone(first, tmp_path):
    readings, meters, river = town()
    run_zones(readings, meters[:40].to_crs(3857), [river], **QUICK).save(tmp_path / "south")
    for folders, word in [
        ((first, tmp_path / "south"), "gone"),
        ((tmp_path / "south", first), "new"),
    ]:
        zones = run_compare(*folders).zones.to_crs(32632)
        assert sorted(zones["change"]) == [word, word, "same", "same"]
        assert ((zones.centroid.y > 5_000_125) == (zones["change"] == word)).all()


def test_a_folder_that_is_no_result_is_refused(first, tmp_path):
    with pytest.raises(InputError, match="no geoload result folder"):
        run_compare(first, tmp_path)


def test_readings_from_which_no_refit_succeeds_are_refused_with_the_cause(first):
    with pytest.raises(InputError, match=r"No refit .* all readings are zero"):
        run_confidence(town()[0].assign(kW=0.0), first, refits=2)
