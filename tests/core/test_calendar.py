import pandas as pd
import pytest

from geoload import InputError
from geoload.core.calendar import days_off, region_note

WEEKDAYS = pd.bdate_range("2024-01-01", "2024-12-31", tz="Australia/Sydney")


@pytest.mark.parametrize(
    ("country", "holidays"),
    [
        ("GB", "01-01 03-29 04-01 05-06 05-27 08-26 12-25 12-26"),
        ("uk", "01-01 03-29 04-01 05-06 05-27 08-26 12-25 12-26"),
        ("GB-SCT", "01-01 01-02 03-29 05-06 05-27 08-05 12-02 12-25 12-26"),
        ("AU", "01-01 01-26 03-29 04-01 04-25 06-10 10-07 12-25 12-26"),
        ("CA", "01-01 02-19 03-29 05-20 07-01 09-02 10-14 12-25"),
        ("CH", "01-01 03-29 04-01 05-09 05-20 08-01 12-25 12-26"),
        ("DE", "01-01 03-29 04-01 05-01 05-09 05-20 05-30 10-03 11-01 12-25 12-26"),
        ("US", "01-01 01-15 02-19 05-27 06-19 07-04 09-02 10-14 11-11 11-28 12-25"),
    ],
)
def test_a_country_has_the_holidays_that_most_of_its_people_keep(country, holidays):
    assert " ".join(WEEKDAYS[days_off(WEEKDAYS, country)].strftime("%m-%d")) == holidays


def test_a_country_keeps_its_own_weekend():
    thursday_to_sunday = pd.date_range("2024-01-11", periods=4)
    assert days_off(thursday_to_sunday, "SA").tolist() == [False, True, True, False]


def test_the_regions_that_can_be_chosen_are_named():
    regions = "GB-ENG, GB-NIR, GB-SCT, GB-WLS"
    assert regions in region_note("gb")
    assert [region_note(country) for country in (None, "GB-ENG", "DK")] == [None] * 3
    for unknown in ("GB-LON", "England"):
        with pytest.raises(InputError, match=regions):
            days_off(WEEKDAYS, unknown)
