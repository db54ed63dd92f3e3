"""From readings and zones to the expected week of addresses without a smart meter."""

import pandas as pd

from geoload.core.excluded import exclude, first_reasons
from geoload.jobs.addresses.address_points import read_addresses
from geoload.jobs.addresses.expected_weeks import estimate_addresses
from geoload.jobs.addresses.result import AddressStudy
from geoload.jobs.addresses.settings import AddressSettings
from geoload.jobs.customers import customers_of, load_for_zones
from geoload.jobs.known_zones import KnownZones
from geoload.jobs.signatures import takes


@takes(AddressSettings)
def run_addresses(settings: AddressSettings) -> AddressStudy:
    """Do what `geoload addresses` does. Inputs are paths or objects; options are the command's."""
    known = KnownZones.of(settings.zones)
    points, bills_kwh, notes = read_addresses(
        settings.addresses, settings.bill_column, crs=settings.crs, encoding=settings.encoding
    )
    known, repaired = load_for_zones(settings, known)
    zoneless = known.meters.index[known.meters["zone"].isna()]
    unwanted = first_reasons(
        exclude("zones", pd.Series("in no zone", zoneless)),
        exclude("cleaning", pd.Series("too large to stand for an address", repaired.outsized)),
    )
    customers = customers_of(repaired, known, unwanted)
    estimates = estimate_addresses(
        points.geometry, known.areas, known.meters, customers.weeks_kw, bills_kwh
    )
    return AddressStudy(settings, customers, points, estimates, notes)
