import pandas as pd

from geoload.report import Section, Table, render

HOSTILE = '<script>document.title = "run"</script>'


def test_users_text_stays_text():
    table = Table(pd.DataFrame({"id": [HOSTILE]}), {"id": (HOSTILE, "")})
    page = render(HOSTILE, [HOSTILE], [Section(HOSTILE, [HOSTILE, table])])
    assert "<script>" not in page
    assert page.count("&lt;script&gt;") == 8


def test_each_column_has_the_unit_that_fits_and_like_columns_share_one():
    rows = pd.DataFrame({"year": [13_923_565_248], "best": [900], "worst": [1500], "home": [0.4]})
    columns = {name: (f"{name}, kWh", ",.1f") for name in rows}
    page = render("", [], [Section("", [Table(rows, columns)])])
    for text in (
        "year, TWh",
        "13.9",
        "best, MWh",
        "0.900",
        "worst, MWh",
        "1.50",
        "home, kWh",
        "0.4",
    ):
        assert f">{text}<" in page
