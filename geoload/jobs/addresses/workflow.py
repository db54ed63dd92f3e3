"""From readings and zones to the expected week of addresses without a smart meter."""

from geoload.core.excluded import exclude, first_reasons
from geoload.core.findings import Finding
from geoload.jobs.addresses.address_points import read_addresses
from geoload.jobs.addresses.expected_weeks import estimate_addresses
from geoload.jobs.addresses.result import AddressStudy
from geoload.jobs.addresses.settings import AddressSettings
from geoload.jobs.customers import customers_of
from geoload.jobs.known_zones import NO_ZONE, KnownZones
from geoload.jobs.signatures import takes

OUTSIZED = Finding("outsized", "too large to stand for an address")


@takes(AddressSettings)
def run_addresses(settings: AddressSettings) -> AddressStudy:
    """Give addresses without a smart meter their zone, likely type and expected week.

    The week blends the zone's meters with the nearest ones, and is scaled to any bill.

    Returns
    -------
    AddressStudy
        Its `estimates.table` has each address's `zone`, `type`, `week_kwh`, `peak_kw` and the
        `basis` of the estimate. `estimates.weeks_kw()` gives the 168 hours from Monday 00:00.

    Examples
    --------
    >>> from geoload import run_zones
    >>> from geoload.sample import sample_street
    >>> readings, meters = sample_street()
    >>> zones = run_zones(readings, meters, k=2, method="euclidean")
    >>> homes = meters.iloc[[0, 39]].assign(bill=[435, 870])
    >>> study = run_addresses(readings, zones, homes, bill_column="bill")
    >>> study.estimates.table["week_kwh"].round().tolist()
    [100.0, 200.0]
    """
    known = KnownZones.of(settings.zones)
    known.check_placed("addresses")
    points, bills_kwh, notes = read_addresses(
        settings.addresses, settings.bill_column, crs=settings.crs, encoding=settings.encoding
    )
    known, repaired = known.cleaned(settings, until=0.5)
    zoneless = exclude("zones", known.meters.index[known.meters["zone"].isna()], NO_ZONE)
    unwanted = first_reasons(zoneless, exclude("cleaning", repaired.outsized, OUTSIZED))
    customers = customers_of(repaired, known, unwanted)
    estimates = estimate_addresses(points.geometry, known, customers.weeks_kw, bills_kwh)
    return AddressStudy(settings, customers, points, estimates, notes)
