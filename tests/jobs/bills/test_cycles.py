import numpy as np
import pandas as pd
import pytest

from geoload.core.errors import InputError
from geoload.jobs.bills.bill_tables import read_bills
from geoload.jobs.bills.screening import screen


def dated(dates, kwh):
    return pd.DataFrame({"customer": "a", "date": dates, "kWh": kwh})


def ten_a_day(ends, first="2024-01-01"):
    """Bills of a customer who uses 10 kWh a day, each up to the midnight before its end."""
    edges = pd.DatetimeIndex([first, *ends])
    table = pd.DataFrame({"customer": "a", "from": edges[:-1], "to": edges[1:]})
    return table.assign(kWh=10 * (table["to"] - table["from"]).dt.days)


def assert_ten_a_day(kwh, first, last, missing=()):
    months = pd.period_range(first, last, freq="M")
    truth = {str(month): 10 * month.days_in_month for month in months if str(month) not in missing}
    assert kwh.dropna().to_dict() == pytest.approx(truth)


QUARTERS = ten_a_day(["2024-04-01", "2024-07-01", "2024-10-01", "2025-01-01"])
ONE_DAY = pd.Timedelta(days=1)


def test_drifting_bills_are_shared_by_their_days():
    kwh = read_bills(dated(["2024-01-28", "2024-03-01", "2024-03-29"], [310, 660, 140])).kwh
    truth = {"2024-01": 27 * 10 + 4 * 20, "2024-02": 29 * 20, "2024-03": 31 * 5}
    assert kwh.loc["a"].to_dict() == pytest.approx(truth)


@pytest.mark.parametrize(
    "table",
    [
        QUARTERS,
        QUARTERS.assign(to=QUARTERS["to"] - ONE_DAY),
        QUARTERS.assign(
            **{c: (QUARTERS[c] - pd.Timestamp("1899-12-30")).dt.days for c in ("from", "to")}
        ),
        dated(["1/1/2024 to 31/3/2024", "1/4/2024 to 31/12/2024"], [910, 2750]),
        ten_a_day(["2024-03-01", "2025-01-01"]).assign(
            **{"from": ["2024-01", "2024-03"], "to": ["2024-02", "2024-12"]}
        ),
        dated(["2024-03", "2024-04", "2024-12"], [910, 300, 2450]).assign(months=[3, 1, 8]),
        QUARTERS.assign(**{"from": QUARTERS["from"].drop(2)}),
        QUARTERS.drop(columns="from"),
        QUARTERS.drop(columns="to"),
        dated(QUARTERS["to"], QUARTERS["kWh"]),
        dated(QUARTERS["to"] - ONE_DAY, QUARTERS["kWh"]),
        dated(["2024-03", "2024-06", "2024-09", "2024-12"], QUARTERS["kWh"]),
        dated([f"2024-Q{n}" for n in "1234"], QUARTERS["kWh"]),
        pd.DataFrame([["a", 1820, 1840]], columns=["id", "Jan-Jun 2024", "Jul-Dec 2024"]),
        pd.DataFrame([["a", *QUARTERS["kWh"]]], columns=["id", *(f"Q{n} 2024" for n in "1234")]),
    ],
)
def test_long_bills_give_each_month_its_days(table):
    assert_ten_a_day(read_bills(table, unit="kWh").kwh.loc["a"], "2024-01", "2024-12")


def test_a_bill_with_three_dates_is_no_header_of_months(tmp_path):
    table = QUARTERS.assign(issued=QUARTERS["to"] + pd.offsets.MonthEnd(2))
    table.to_csv(tmp_path / "bills.csv", index=False)
    assert_ten_a_day(read_bills(tmp_path / "bills.csv").kwh.loc["a"], "2024-01", "2024-12")


def test_the_dates_of_a_contract_are_no_bills_period():
    table = dated(QUARTERS["to"], QUARTERS["kWh"]).assign(start="2024-01-01", end="2024-12-31")
    assert_ten_a_day(read_bills(table, time_column="date").kwh.loc["a"], "2024-01", "2024-12")


@pytest.mark.parametrize("how", ["dates", "days"])
def test_a_stated_period_holds_however_uneven(how, tmp_path):
    table = ten_a_day(["2024-01-20", "2024-04-11", "2024-05-02", "2024-06-01", "2024-10-01"])
    if how == "days":
        table = dated(table["to"], table["kWh"]).assign(billing_days=table["kWh"] // 10)
    table.drop(index=3).to_csv(tmp_path / "bills.csv", index=False, date_format="%d/%m/%Y")
    kwh = read_bills(tmp_path / "bills.csv").kwh.loc["a"]
    assert_ten_a_day(kwh, "2024-01", "2024-09", missing=["2024-05"])


@pytest.mark.parametrize("blank", [np.nan, 0])
@pytest.mark.parametrize("wide", [True, False])
def test_each_customer_has_a_cycle_and_a_skipped_bill_stays_missing(wide, blank):
    months = pd.period_range("2024-01", "2024-12", freq="M")
    use = pd.Series(10.0 * months.days_in_month, months.astype(str))
    every = {n: use.rolling(n).sum().iloc[n - 1 :: n] for n in (2, 3)}
    bills = {
        "monthly": use.drop(["2024-03", "2024-05", "2024-06"]),
        "two": every[2].drop("2024-06"),
        "three": every[3],
        "slowed": pd.concat([use[:6], every[2][3:]]),
    }
    table = pd.DataFrame(bills).sort_index().fillna(blank).T.reset_index(names="customer")
    table = table if wide else table.melt("customer", var_name="month", value_name="kWh")
    kwh = read_bills(table, unit="kWh").kwh.replace(0, np.nan)
    for name, missing in {
        "monthly": ["2024-03", "2024-05", "2024-06"],
        "two": ["2024-05", "2024-06"],
        "three": [],
        "slowed": [],
    }.items():
        assert_ten_a_day(kwh.loc[name], "2024-01", "2024-12", missing)


def test_a_bill_reaches_back_to_december_where_months_have_no_year():
    table = pd.DataFrame([["a", 910, 920, 920, 910]], columns=["id", "Feb", "May", "Aug", "Nov"])
    kwh = read_bills(table, unit="kWh").kwh.loc["a"]
    assert (kwh["month-12"], kwh.sum()) == pytest.approx((310, 3660))


def test_a_reissued_bill_is_not_added_to_the_first():
    dates = ["2024-01-31", "2024-02-29", "2024-03-31", "2024-04-02", "2024-04-30", "2024-05-31"]
    kwh = read_bills(dated(dates, [310, 290, 310, 315, 280, 310])).kwh.loc["a"]
    assert_ten_a_day(kwh, "2024-01", "2024-05", missing=["2024-03"])


def test_sharing_hides_no_minimum_bill_no_credit_and_no_register():
    dates = pd.date_range("2024-01-15", periods=7, freq=pd.DateOffset(months=2))
    credit = dated(dates, [700, 650, -5, 720, 690, 710, 640]).assign(customer="b")
    bills = read_bills(pd.concat([dated(dates, 30), credit]))
    why = screen(bills.kwh, unshared=bills.billed).excluded.set_index("meter_id")["reason"]
    assert "minimum" in why["a"]
    assert "negative" in why["b"]
    with pytest.raises(InputError, match="--cumulative"):
        read_bills(dated(dates, 90_000 + 600 * np.arange(7)))


def test_columns_1_to_12_are_months(tmp_path):
    path = tmp_path / "bills.csv"
    path.write_text("customer,1,2,3,4,5,6,7,8,9,10,11,12\na,90,80,70,60,5,4,3,4,5,60,70,99\n")
    kwh = read_bills(path, unit="kWh").kwh.loc["a"]
    assert (kwh["month-01"], kwh["month-12"], len(kwh)) == (90, 99, 12)


@pytest.mark.parametrize("step", ["MS", "D", "QS"])
def test_dated_registers_give_calendar_months(step):
    dates = pd.date_range("2024-01-01", "2024-04-01", freq=step)
    table = dated(dates, 123456.789 + 10 * (dates - dates[0]).days)
    kwh = read_bills(table, cumulative=True).kwh.loc["a"].to_dict()
    assert kwh == pytest.approx({"2024-01": 310, "2024-02": 290, "2024-03": 310})


@pytest.mark.parametrize("wide", [True, False])
def test_a_monthly_register_survives_a_glitch_and_a_swap(wide):
    months = [f"2024-{month:02}" for month in range(1, 10)]
    table = dated(months, [500, 600, 0, 850, 1000, 1120, 30, 140, 270])
    table = table.pivot(index="customer", columns="date", values="kWh") if wide else table
    kwh = read_bills(table, unit="kWh", cumulative=True).kwh.loc["a"].reindex(months)
    np.testing.assert_allclose(kwh, [np.nan, 100, np.nan, np.nan, 150, 120, np.nan, 110, 130])


def test_plain_bills_are_not_differenced():
    table = dated(pd.date_range("2024-01-01", periods=12, freq="MS"), [100, 120] * 6)
    with pytest.raises(InputError, match="Drop --cumulative"):
        read_bills(table, cumulative=True)
