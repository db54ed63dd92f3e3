import numpy as np
import pandas as pd
import pytest

import geoload as gl
from geoload.core import blocks
from geoload.prepare import repair
from geoload.prepare.suspects import find_suspects
from tests.builders import home


@pytest.fixture
def street():
    """Twelve synthetic homes of one habit, from January to mid-April."""
    habit, rng = home(days=105, step="1h"), np.random.default_rng(0)
    return pd.DataFrame({f"m{n:02}": habit * rng.uniform(0.7, 1.3, len(habit)) for n in range(12)})


def suspects(kw):
    return find_suspects(gl.Readings.from_frame(kw))


def named(table):
    return list(zip(table["meter_id"], table["kind"], strict=True))


def spoilt(kw):
    kw["m00"] *= 80
    kw.loc["2024-02-01":"2024-02-10", "m01"] = 0.5
    kw.loc["2024-03-01":, "m02"] *= 10
    kw["m10"], kw["m11"] = kw["m03"], (kw["m03"] * 3).round(3)
    return kw


def test_planted_faults_are_named_with_their_figures_the_weightiest_first(street):
    table = suspects(spoilt(street))
    assert named(table) == [
        ("m00", "outsized"),
        ("m02", "jump"),
        ("m11", "duplicated"),
        ("m03", "duplicated"),
        ("m10", "duplicated"),
        ("m01", "stuck"),
    ]
    evidence = table.set_index("meter_id")["evidence"]
    assert "1 March 2024" in evidence["m02"]
    assert "3 times the size" in evidence["m11"]
    assert "0.5 kW in every hour for 10 days from 1 February 2024" in evidence["m01"]


def test_the_size_of_the_blocks_changes_nothing(street, monkeypatch):
    whole = suspects(spoilt(street))
    monkeypatch.setattr(blocks, "BLOCK_VALUES", len(street))
    pd.testing.assert_frame_equal(suspects(street), whole)


def test_holidays_seasons_gaps_and_idle_meters_are_no_suspects(street):
    street.loc["2024-03-25":, "m00"] = 0.08
    street.loc[:"2024-01-21", "m01"] *= 0.2
    street.loc["2024-02-01":"2024-03-10", "m02"] *= 0.1
    street["m03"] *= np.geomspace(5, 1, len(street))
    street.loc[(street.index < "2024-03-01") & (street.index.hour < 6), "m04"] += 9
    street.loc["2024-02-20":, "m05"] = np.nan
    street["m06"] *= 6
    street[["m07", "m08"]], street["m09"] = 0.0, np.nan
    assert suspects(street).empty
    assert list(suspects(street.iloc[:5, :1])) == ["meter_id", "kind", "evidence"]


def test_a_wrong_multiplier_is_found_within_a_week_or_two(street):
    street.loc["2024-04-05":, "m00"] /= 1000
    assert named(suspects(street)) == [("m00", "jump")]


def test_the_known_faults_of_gefcom_are_named(real_data):
    readings = gl.read_readings(real_data / "gefcom2012" / "readings.parquet", unit="kW")
    assert sorted(named(find_suspects(repair(readings).readings))) == [
        ("Z02", "duplicated"),
        ("Z03", "duplicated"),
        ("Z07", "duplicated"),
        ("Z10", "jump"),
    ]
