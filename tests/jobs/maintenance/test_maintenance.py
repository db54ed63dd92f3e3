import pytest

import geoload as gl
from tests.builders import town


@pytest.fixture(scope="module")
def zones():
    return gl.run_zones(*town(), k=2).zones


def test_a_zone_that_lacks_readings_does_not_look_cheaper(zones):
    table = town()[0]
    windows = gl.run_maintenance(table[table["meter_id"] > "009"], zones, duration=2).windows
    assert windows["energy_kwh"].tolist() == pytest.approx([20 * 0.3 * 2] * len(windows), rel=0.12)


def test_days_that_were_never_read_are_not_recommended(zones):
    with pytest.raises(gl.InputError, match="Give a week or more"):
        gl.run_maintenance(town(days=3)[0], zones, days="weekend")
