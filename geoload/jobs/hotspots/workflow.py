"""From daily peaks to their local clusters."""

from dataclasses import replace

import pandas as pd

from geoload.core import progress
from geoload.core.excluded import exclude, first_reasons
from geoload.core.findings import Finding
from geoload.jobs.customers import customers_of
from geoload.jobs.hotspots.daily_peaks import compare_peaks, daily_peaks
from geoload.jobs.hotspots.local_moran import find_hotspots
from geoload.jobs.hotspots.result import HotspotStudy
from geoload.jobs.hotspots.settings import HotspotSettings
from geoload.jobs.known_zones import KnownZones
from geoload.jobs.signatures import takes
from geoload.spatial.weights import linked_sites

NOWHERE = Finding("no_coordinates", "no coordinates")
GAPPY = Finding("no_whole_day", "no day is complete enough to show its peak")


@takes(HotspotSettings)
def run_hotspots(settings: HotspotSettings) -> HotspotStudy:
    """Find where high or low daily peaks lie together more than chance would put them.

    Returns
    -------
    HotspotStudy
        Its `meters` have a point per meter, with its usual daily `peak_kw`, its neighbours'
        `around_kw`, the `p_value`, the corrected `q_value` and the kind of `cluster`.

    References
    ----------
    Anselin (1995), Local Indicators of Spatial Association - LISA, *Geographical Analysis* 27.

    Benjamini and Hochberg (1995), Controlling the False Discovery Rate, *Journal of the Royal
    Statistical Society B* 57.

    Examples
    --------
    >>> from geoload import run_zones
    >>> from geoload.sample import sample_street
    >>> readings, meters = sample_street()
    >>> zones = run_zones(readings, meters, k=2, method="euclidean")
    >>> doubled_west = readings.to_frame() * ([2] * 20 + [1] * 20)
    >>> study = run_hotspots(readings.from_frame(doubled_west), zones)
    >>> study.meters["cluster"][["05", "34"]].tolist()
    ['hot spot', 'cold spot']
    """
    known = KnownZones.of(settings.zones)
    known.check_placed("hotspots")
    known, repaired = known.cleaned(settings, until=0.5)
    nowhere = known.meters.index[known.meters.geometry.isna()]
    customers = customers_of(repaired, known, exclude("map", nowhere, NOWHERE))
    with progress.stage("Comparing peaks", 0.7, 0.8):
        hourly = customers.repaired.readings.select(customers.readings.meter_ids)
        daily_kw = pd.concat(hourly.map(daily_peaks, "Finding daily peaks"))
        gappy = daily_kw.index[daily_kw.isna().all(axis=1)]
        peaks = compare_peaks(daily_kw.drop(gappy))
    left_out = exclude("cleaning", gappy, GAPPY)
    customers = replace(customers, excluded=first_reasons(customers.excluded, left_out))
    meters = known.meters.loc[peaks.index]
    with progress.stage("Testing for clusters", 0.8, 1):
        site, edges = linked_sites(meters, [known.barriers])
        clusters = find_hotspots(peaks, site, edges, settings.false_share)
    clusters.insert(0, "zone", meters["zone"])
    return HotspotStudy(settings, customers, customers.located(clusters))
