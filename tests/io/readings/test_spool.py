import numpy as np
import pandas as pd
import pytest

from geoload.io.readings import spool
from geoload.io.readings.spool import FIELDS, Spool

HOUR = 3600 * 10**6


def table(rng, lost):
    """Thirty meters, of which one runs backwards and one changes its flags, in ids out of order."""
    rows = pd.DataFrame(0, range(30_000), [*FIELDS])
    rows["meter"], rows["time"] = rows.index // 1000, rows.index % 1000 * HOUR
    rows.loc[1000:1999, "time"] *= -1
    rows.loc[2500, "flags"] = rows.loc[2700:2999, "minutes"] = 2
    rows["value"] = rng.random(len(rows), np.float32)
    return rows[rng.random(len(rows)) >= lost]


def spooled(folder, rows):
    filled = Spool(folder)
    filled.codes(pd.Series([*map(str, range(30))]))
    for at in range(0, len(rows), 700):
        filled.add({name: cells.to_numpy() for name, cells in rows[at : at + 700].items()})
    return filled


@pytest.mark.parametrize("lost", [0, 0.002, 0.4])
@pytest.mark.parametrize("order", ["meter", "time", "value"])
def test_each_meters_rows_come_back_as_they_went_in(tmp_path, monkeypatch, lost, order):
    monkeypatch.setattr(spool, "SORTED_ROWS", 8000)
    monkeypatch.setattr(spool, "GROUP_ROWS", 3500)
    rows = table(np.random.default_rng(0), lost).sort_values(order, kind="stable")
    back = pd.concat(
        pd.DataFrame(series.rows()).assign(meter=lambda one, ids=ids: np.take(ids, one["meter"]))
        for ids, series in spooled(tmp_path, rows).groups()
    )
    expected, back = (
        one.astype({"meter": "str"}).sort_values("meter", kind="stable", ignore_index=True)
        for one in (rows, back)
    )
    pd.testing.assert_frame_equal(back[expected.columns], expected, check_dtype=False)
    assert not sum(path.stat().st_size for path in tmp_path.iterdir())


@pytest.mark.parametrize("order", ["meter", "time"])
def test_a_reading_waits_in_under_five_bytes(tmp_path, monkeypatch, order):
    monkeypatch.setattr(spool, "SORTED_ROWS", 8000)
    rows = table(np.random.default_rng(0), 0.01).sort_values(order, kind="stable")
    spooled(tmp_path, rows)
    assert 3 < sum(path.stat().st_size for path in tmp_path.iterdir()) / len(rows) < 5
